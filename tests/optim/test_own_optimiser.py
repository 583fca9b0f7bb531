"""A user's optimiser, scheduler and transform; `train.steps`; and the state that is carried across tasks."""

import math

import pytest
import torch
from lightning.pytorch import Callback

import cil_lightning
from tests import contract
from tests.support import assert_same_run, command, refusal

RMSPROP = "+train.optimizer._target_=torch.optim.RMSprop"
PLAIN = (
    "method=finetune",
    "backbone=mlp",
    "backbone.widths=[8]",
    "adapt=false",
    "train.lr=0.01",
    "train.first.lr=null",
)
PLAIN += (
    "train.weight_decay=0",
    "train.first.weight_decay=null",
    "train.first.drops=null",
    "train.first.paper_epochs=null",
)
seen = []


class Watcher(Callback):
    def on_train_batch_start(self, trainer, module, *_):
        self.rate = float(trainer.optimizers[0].param_groups[0]["lr"])

    def on_train_batch_end(self, trainer, module, *_):
        optimizer = trainer.optimizers[0]
        steps = {int(state["step"]) for state in optimizer.state.values() if "step" in state}
        seen.append((module.learner.task_index, self.rate, steps))
        assert self.rate == float(optimizer.param_groups[0]["lr"])


MEDDLING = {
    "rate": lambda trainer, _: trainer.optimizers[0].param_groups[0].update(lr=0.5),
    "in_place": lambda trainer, _: trainer.optimizers[0].param_groups[0]["lr"].mul_(2),
    "optimizer": lambda trainer, module: setattr(trainer, "optimizers", [torch.optim.SGD(module.parameters())]),
}


@pytest.fixture
def watched(run):
    def watch(*overrides):
        seen.clear()
        arguments = [
            one for one in run.arguments(*PLAIN, *overrides) if one != "train.epochs=2" or "steps" not in str(overrides)
        ]
        command(*arguments, f"+callbacks.watch._target_={__name__}.Watcher", f"output_dir=run{len(overrides)}")
        return seen

    return watch


def test_a_users_optimiser_takes_the_steps_that_the_built_in_one_takes(run):
    own = run(*PLAIN, "+train.optimizer._target_=torch.optim.SGD", "+train.optimizer.momentum=0.5")
    assert_same_run(own, run(*PLAIN, "train.optimizer=sgd", "train.momentum=0.5"), rtol=1e-4, atol=1e-5)


def test_a_users_scheduler_sets_the_rate_over_each_task(watched):
    found = watched(
        "+train.scheduler._target_=torch.optim.lr_scheduler.CosineAnnealingLR", "train.scheduler_interval=step"
    )
    wanted = [0.01 * (1 + math.cos(math.pi * step / steps)) / 2 for steps in (6, 4, 2) for step in range(steps)]
    assert [rate for _, rate, _ in found] == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("preset", "overrides", "updates"),
    [
        ("{steps: 5, epochs: 0, first_epochs: 3}", ["method=fecam"], [5, 0, 0]),
        ("{epochs: 0}", ["train.steps=5"], [5, 5, 5]),
        ("{steps: 5}", ["trainer.fast_dev_run=true"], [1, 1, 1]),
    ],
)
def test_steps_combine_with_a_presets_epochs_and_with_a_trial(run, tmp_path, preset, overrides, updates):
    (tmp_path / "own/experiment").mkdir(parents=True)
    (tmp_path / "own/experiment/own.yaml").write_text(f"# @package _global_\ntrain: {preset}\n")
    arguments = [one for one in run.arguments(*PLAIN, *overrides) if one != "train.epochs=2"]
    seen.clear()
    watch = f"+callbacks.watch._target_={__name__}.Watcher"
    command("--config-dir", str(tmp_path / "own"), "experiment=own", *arguments, watch, "output_dir=run")
    assert [sum(index == task for index, *_ in seen) for task in range(3)] == updates


@pytest.mark.parametrize("accumulated", [1, 2])
def test_each_task_takes_just_its_steps_and_the_rate_drops_at_its_share_of_them(watched, accumulated):
    found = watched(
        "train.steps=10",
        "train.paper_epochs=5",
        "train.drops=[4]",
        "train.optimizer=adam",
        f"trainer.accumulate_grad_batches={accumulated}",
    )
    for task in range(3):
        rates = {max(steps): rate for index, rate, steps in reversed(found) if index == task and steps}
        assert [rates[step] for step in range(1, 11)] == pytest.approx([0.01] * 8 + [0.001] * 2) and len(rates) == 10


def test_the_optimisers_state_is_carried_across_tasks_only_if_asked(watched):
    assert [steps for *_, steps in watched("train.optimizer=adam")] == [
        {n + 1} for count in (6, 4, 2) for n in range(count)
    ]
    assert [steps for *_, steps in watched("train.optimizer=adam", "train.carry_state=true")] == [
        {n + 1} for n in range(12)
    ]


def test_all_of_them_together_resume_exactly_and_say_why_they_are_not_captured(run, capsys):
    overrides = (
        *PLAIN,
        RMSPROP,
        "+train.optimizer.momentum=0.9",
        "train.carry_state=true",
        "train.scheduler_interval=step",
    )
    overrides += ("+train.scheduler={_target_:torch.optim.lr_scheduler.OneCycleLR,max_lr:0.01}",)
    overrides += ("+dataset.augment._target_=torchvision.transforms.v2.GaussianNoise",)
    unbroken, replays = contract.captured(run, *overrides)
    assert not replays and capsys.readouterr().err.count("runs eagerly, which is slower, because your own") == 1
    contract.check_resumes(run, unbroken, *overrides)


def test_carried_state_survives_a_capture_and_a_shared_first_task(run):
    overrides = (*PLAIN, "train.optimizer=adam", "train.carry_state=true")
    contract.check_replays(run, eager := run(*overrides), *overrides)
    assert_same_run(run(*overrides, f"first_task={eager}"), eager)


def test_a_transform_is_drawn_for_each_image_and_never_in_testing(run, scripted):
    shown, still = [], ("dataset.augment.pad=0", "dataset.augment.flip=false", "train.epochs=1", "split.max_tasks=1")

    def after_step(_, step):
        changed = (step.batch.images * 255).round() != step.batch.pixels.permute(0, 3, 1, 2)
        shown.append(changed.flatten(1).any(1).float().mean())

    flip = "+dataset.augment._target_=torchvision.transforms.v2.RandomVerticalFlip"
    run(*PLAIN, *still, flip, scripted(after_step=after_step))
    assert len(shown) == 3 and all(0 < share < 1 for share in shown)
    first, second = (cil_lightning.load(run.last).features(run.data / "test") for _ in range(2))
    assert torch.equal(first, second)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["+train.optimizer._target_=torch.optim.LBFGS", *PLAIN[6:8]], "without a closure"),
        ([RMSPROP, "+train.optimizer.lr=0.1"], "Set train.lr in place of"),
        ([RMSPROP, "+train.optimizer.alfa=0.1"], "alpha"),
        (["+train.optimizer._target_=torch.optim.Rprop"], "has no weight decay"),
        (["+train.scheduler._target_=torch.optim.lr_scheduler.ReduceLROnPlateau"], "step without an argument"),
        (["+dataset.augment={_target_:torchvision.transforms.v2.RandomCrop,size:4}"], "not torch.float32 of (3, 4, 4)"),
        (
            ["+dataset.augment={_target_:torchvision.transforms.v2.Normalize,mean:[0.5],std:[0.2]}"],
            "Leave out any Normalize",
        ),
        (["train.steps=5"], "takes the place of the epochs"),
    ],
)
def test_a_part_that_cannot_work_is_refused_at_start_up(run, overrides, message):
    assert message in refusal(run, "method=replay", "backbone=mlp", *overrides) and not run.last.exists()


@pytest.mark.parametrize(
    ("hook", "what", "message"),
    [
        ("on_train_start", "rate", "Set train.lr"),
        ("on_train_batch_start", "in_place", "Set train.lr"),
        ("on_before_optimizer_step", "rate", "Set train.lr"),
        ("setup", "optimizer", "+train.optimizer._target_"),
        ("on_train_epoch_end", "optimizer", "+train.optimizer._target_"),
    ],
)
def test_a_callback_that_changes_the_optimiser_is_refused_with_the_key_to_use(run, monkeypatch, hook, what, message):
    monkeypatch.setattr(
        Watcher, hook, lambda self, trainer, module, *_, **__: MEDDLING[what](trainer, module), raising=False
    )
    assert message in refusal(run, *PLAIN, f"+callbacks.meddle._target_={__name__}.Watcher")


def test_weights_that_have_decayed_to_subnormal_numbers_become_zero_and_no_other_changes(run, scripted):
    def plan(_, task, plan):
        task.network.head.weight[0, :2] = torch.tensor([1e-40, 1e-30])

    still = scripted(plan=plan, before_update=lambda _, step: step.network.head.weight.grad.zero_())
    arguments = [
        one for one in run.arguments(*PLAIN, still, "train.steps=100", "split.max_tasks=1") if one != "train.epochs=2"
    ]
    command(*arguments, "output_dir=run")
    assert torch.equal(cil_lightning.load("run").network.head.weight[0, :2], torch.tensor([0, 1e-30]))
