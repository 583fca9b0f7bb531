"""What plugins can do to training, against the arithmetic written out."""

import csv
from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import cil_lightning
from cil_lightning import Group, Stage
from cil_lightning.learner.hook_names import unused_hook_lines
from cil_lightning.plugins import PLUGINS
from tests.processes import finish, start
from tests.support import assert_same_run, inputs_of, refusal, stored_tensors

pytestmark = pytest.mark.slow

SGD = ("train.optimizer=sgd", "train.lr=0.1", "train.momentum=0", "train.weight_decay=0", "train.drops=[]")
PLAIN = ("method=finetune", "+backbone._target_=tests.own_parts.Small", "trainer.gradient_clip_val=null", *SGD)


def test_groups_have_their_own_rate_decay_warm_up_and_clipping(run, scripted):
    seen = []

    def watched(task):
        small = task.network.backbones[0]
        return [task.network.head.weight, small.second.weight, small.second.bias, small.first[0].weight]

    def plan(plugin, task, plan):
        head, second, bias, first = watched(task)
        plan.groups += [Group([head], lr=0.5, weight_decay=0.1), Group([second], warmup=0.5), Group([bias], clip=1e-3)]
        plan.groups += [Group(first, lr=0)]

    def before_update(plugin, step):
        seen.append([(one.clone(), None if one.grad is None else one.grad.clone()) for one in watched(step.task)])

    def after_step(plugin, step):
        head, second, bias, first = seen[-1]
        expected = [
            head[0] - 0.5 * (head[1] + 0.1 * head[0]),
            second[0] - 0.1 * min(1, len(seen) / 3) * second[1],  # Half of six steps.
            bias[0] - 0.1 * 1e-3 * bias[1] / bias[1].norm(),
            first[0],
        ]
        torch.testing.assert_close([one.detach() for one in watched(step.task)], expected, rtol=1e-5, atol=1e-7)

    run(*PLAIN, "split.max_tasks=1", scripted(plan=plan, before_update=before_update, after_step=after_step))
    assert len(seen) == 6 and seen[0][3][1] is None


def test_a_later_stage_has_its_own_images_schedule_and_teacher(run, scripted):
    seen = []

    def begin_task(plugin, task):
        plugin.other = task.network.copy()

    def plan(plugin, task, plan):
        schedule = replace(task.schedule, epochs=1, batch_size=2)
        plan.later_stages.append(Stage(plan.images.first_per_class(2), schedule, name="two", teacher=plugin.other))

    def loss(plugin, step):
        if step.stage.name == "two":
            torch.testing.assert_close(step.teacher_features, plugin.other.eval().features(step.batch.images))
            assert not torch.allclose(step.teacher_features, step.features)
        seen.append((step.stage.name, step.batch.size))
        return {}

    run(*PLAIN, "split.max_tasks=1", scripted(begin_task=begin_task, plan=plan, loss=loss))
    assert seen == [("", 12)] * 6 + [("two", 2)] * 3


@pytest.mark.parametrize("method", ["finetune", "pass"])
def test_masked_classes_leave_the_cross_entropy_with_all_their_views(run, method):
    learner = run.learner(f"method={method}", "++method.plugins.new_classes_only={}", tasks=2)
    step, terms = learner.losses(learner.task.plan, inputs_of(learner.task.new_images[:5]))
    old = 3 * learner.network.head.views
    torch.testing.assert_close(terms["cross_entropy"], F.cross_entropy(step.outputs[:, old:], step.batch.labels - old))


def test_a_replaced_loss_is_still_weighed_and_skips_padding(run, scripted):
    def loss(plugin, step):
        step.replace_cross_entropy(lambda outputs, labels: F.multi_margin_loss(outputs, labels, reduction="none"))
        step.weigh_cross_entropy(3)
        return {}

    learner = run.learner("method=finetune", scripted(loss=loss))
    inputs = inputs_of(learner.task.new_images[:3], torch.tensor([1.0, 1, 0]))
    step, terms = learner.losses(learner.task.plan, inputs)
    torch.testing.assert_close(terms["cross_entropy"], 3 * F.multi_margin_loss(step.outputs[:2], inputs.labels[:2]))


def test_looking_at_the_features_without_gradients_first_changes_nothing(run, scripted):
    @torch.no_grad()
    def loss(plugin, step):
        step.log("length", step.logits.norm())
        return {}

    watched = cil_lightning.load(run("method=finetune", scripted(loss=loss)))
    torch.testing.assert_close(
        watched.network.head.weight, stored_tensors(run("method=finetune"))["/network/head.weight"]
    )


def test_plugins_log_scalars(run, scripted):
    def loss(plugin, step):
        step.log("classes", torch.tensor(step.task.classes))
        return {}

    folder = run("method=finetune", scripted(loss=loss, end_task=lambda _, task: task.log("new", task.new_classes)))
    rows = list(csv.DictReader((folder / "logs/version_0/metrics.csv").read_text().splitlines()))
    assert [float(row["train/classes"]) for row in rows if row["train/classes"]] == [3, 5, 6]
    assert [float(row["plugin/new"]) for row in rows if row["plugin/new"]] == [3, 2, 1]
    assert all(row["train/loss"] == row["train/cross_entropy"] for row in rows)


@pytest.mark.parametrize(
    ("method", "kept"), [("replay", False), ("der", False), ("fecam", False), ("fcs_gaussian", False), ("lwf", True)]
)
def test_the_teacher_is_copied_only_for_a_part_that_uses_it(run, method, kept):
    assert (run.learner(f"method={method}", tasks=2).task.kept_teacher is not None) == kept


def test_a_frozen_backbone_leaves_the_head_and_other_plugins_training(run, scripted):
    def begin_task(plugin, task):
        if not task.index:
            task.network.attach("mixer", nn.Linear(12, 12))

    overrides = (*PLAIN, "+method.plugins.frozen_backbone={}", scripted(begin_task=begin_task))
    first, last = stored_tensors(run(*overrides, "split.max_tasks=1")), stored_tensors(run(*overrides))
    weights = [key for key in first if key.startswith("/network") and "correction" not in key]
    moved = {key for key in weights if not torch.equal(first[key], last[key])}
    assert moved == {f"/network/{one}.{name}" for one in ("head", "extensions.mixer") for name in ("weight", "bias")}
    assert not torch.equal(first["/network/head.weight"], last["/network/head.weight"][:3])


def test_a_frozen_module_keeps_its_running_statistics(run, scripted):
    def begin_task(plugin, task):
        plugin.norm = nn.BatchNorm2d(3)

    def loss(plugin, step):
        plugin.norm(step.batch.images)
        return {}

    own = scripted(begin_task=begin_task, plan=lambda plugin, _, plan: plan.frozen.append(plugin.norm), loss=loss)
    stored = stored_tensors(run(*PLAIN, "split.max_tasks=1", own))
    assert stored["/plugins/scripted/tensors/norm.running_var"].tolist() == [1] * 3


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"after_task": lambda *_: None, "loss": lambda *_: {}}, "Did you mean `end_task`"),
        ({"losses": lambda *_: None}, "Did you mean `loss`"),
        ({"observe": lambda *_: None}, "does nothing"),
    ],
)
def test_a_plugin_that_would_fail_unseen_is_warned_of_once(run, scripted, capsys, members, words):
    run(*PLAIN, "train.epochs=1", scripted(**members))
    assert capsys.readouterr().err.count(words) == 1


def test_the_plugins_that_ship_draw_no_such_warning():
    assert not list(unused_hook_lines({name: kind.__new__(kind) for name, kind in PLUGINS.items()}))


def test_replay_on_a_frozen_backbone_learns_its_new_classes():
    overrides = ("method=replay", "+method.plugins.frozen_backbone={}", "train.epochs=8", "split.increment=5")
    assert cil_lightning.run(*overrides).results["classifiers"]["head"]["new_accuracy"][-1] > 80


def test_passes_after_a_task_give_two_ranks_what_they_give_one(run, tmp_path):
    overrides = (*PLAIN, "+method.plugins.after._target_=tests.own_parts.AfterTask", "split.max_tasks=1")
    overrides += ("trainer.sync_batchnorm=true", "dataset.augment.pad=0", "dataset.augment.flip=false")
    one = run(*overrides)
    finish(start("cil_lightning", *run.arguments(*overrides, "trainer.devices=2"), f"output_dir={tmp_path / 'two'}"))
    assert_same_run(tmp_path / "two", one, rtol=1e-4, atol=1e-5)

    stored, predictor = stored_tensors(one), cil_lightning.load(one, trust_code=True)
    images, head = run.learner(*overrides).task.new_images, predictor.network.head.requires_grad_(True)
    features = predictor.network.plain_features(images.pixels().permute(0, 3, 1, 2) / 255)
    (gradient,) = torch.autograd.grad(F.cross_entropy(head(features), images.labels), head.weight)
    torch.testing.assert_close(stored["/plugins/after/tensors/gradient"], gradient)
    weight = torch.zeros(1, 12, requires_grad=True)
    for _ in range(5):
        weight = weight - 0.1 * torch.autograd.grad(F.mse_loss(features @ weight[0], images.labels.float()), weight)[0]
    torch.testing.assert_close(stored["/plugins/after/tensors/line.weight"], weight)


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"plan": lambda _, task, plan: plan.groups.append(Group(nn.Linear(1, 1).parameters()))}, "nothing owns"),
        ({"loss": lambda _, step: step.replace_cross_entropy(F.cross_entropy) or {}}, "one value a row"),
        ({"loss": lambda _, step: step.replace_cross_entropy(None) or {}}, "none gave another term"),
        ({"loss": lambda _, step: step.mask_classes(torch.ones(2) > 0)}, "each of the 3 classes"),
        ({"loss": lambda _, step: step.shift_logits(torch.ones(2))}, "a number for each of the 3 classes"),
        ({"loss": lambda _, step: step.maps["second"]}, "task.watch('second')"),
        ({"loss": lambda _, step: step.teacher_logits}, "in the first task"),
        ({"plan": lambda _, task, plan: task.task_sizes}, "Trait.TASK_SIZES"),
        ({"plan": lambda _, task, plan: task.earlier_images}, "Trait.OLD_DATA"),
        ({"loss": lambda _, step: step.logits.sum()}, "dict of named terms"),
        ({"__init__": lambda _: None}, "super().__init__()"),
        ({"needs": ("memroy",)}, "Did you mean 'memory'"),
    ],
)
def test_a_plugins_mistake_is_named(run, scripted, members, words):
    assert words in refusal(run, *PLAIN, scripted(**members))
