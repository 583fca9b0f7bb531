"""A user's backbone, head, classifier and adapter are the same in training, the teacher, prediction and export."""

import shutil
import sys
from pathlib import Path
from unittest import mock

import pytest
import torch
from torch import nn

import cil_lightning
from cil_lightning import UserError
from cil_lightning.cli.commands import export, predict
from cil_lightning.learner import plugin_checks
from tests import contract, own_parts
from tests.support import command, refusal, results, stopped

pytestmark = pytest.mark.slow

SMALL = "+backbone._target_=tests.own_parts.Small"


def adapter(declared):
    return f"+method.plugins.adapter={{_target_:tests.own_parts.Adapter,declared:{declared}}}"


def test_every_part_can_come_from_outside(run):
    overrides = (
        *("method=replay", SMALL, "+backbone.width=7", "+head._target_=tests.own_parts.Distances", adapter(True)),
        *("+classifiers.spheres={_target_:tests.own_parts.Spheres,floor:0.1}", "headline=spheres"),
        *("+memory.selection._target_=tests.own_parts.Brightest", "+head.sharpness=2"),
    )
    folder = run(*overrides)
    network = cil_lightning.load(folder, trust_code=True).network
    assert network.head.weight.shape == (6, 7) and network.head.sharpness.item() == pytest.approx(2, abs=0.1)
    contract.check_predicts_what_it_scored(run, folder)
    contract.check_resumes(run, folder, *overrides)
    contract.check_replays(run, folder, *overrides)
    contract.check_exports(folder)


@pytest.mark.parametrize("kind", ["cosine", "proxies"])
def test_a_cosine_head_ignores_the_length_of_features_and_weights(run, kind):
    folder = run("method=replay", f"head.kind={kind}")
    contract.check_predicts_what_it_scored(run, folder)
    head, features = cil_lightning.load(folder).network.head, torch.rand(3, 1024)
    before = head(features)
    head.weight.mul_(torch.rand(len(head.weight), 1) + 0.5)
    torch.testing.assert_close(head(5 * features), before)


def test_an_adapter_is_predicted_with_or_refused(run):
    overrides = ("method=replay", "backbone=resnet32", "train.epochs=1", adapter(True))
    layer = ("+method.plugins.adapter.layer=1", "+method.plugins.adapter.channels=16")
    folder = run(*overrides, *layer)
    for action, target in ((predict.main, run.data / "test"), (export.main, "run.onnx")):
        assert "--trust-code" in refusal(action, [str(folder), str(target)])
    assert not Path("run.onnx").exists()
    contract.check_predicts_what_it_scored(run, folder)
    contract.check_exports(folder)


def test_a_plugin_that_only_shapes_training_needs_no_trust(run, scripted):
    folder = run("method=replay", scripted(loss=lambda _, step: {"small": step.features.square().mean()}))
    images = torch.rand(2, 3, 8, 8)
    assert torch.equal(cil_lightning.load(folder)(images), cil_lightning.load(folder, trust_code=True)(images))


def test_the_teacher_keeps_the_adapter_as_it_was(run):
    learner, images = run.learner("method=finetune", SMALL, adapter(True), tasks=2), torch.rand(2, 3, 8, 8)
    before = learner.network.features(images)
    with torch.no_grad():
        for layer in (one for one in learner.modules() if isinstance(one, own_parts.Residual)):
            layer.mix.weight.add_(1)
    assert torch.equal(learner.task.teacher.features(images), before)
    assert not torch.allclose(learner.network.features(images), before)


@pytest.mark.parametrize("step", [2, 8])
def test_code_that_has_changed_is_refused_and_nothing_is_lost(run, monkeypatch, step):
    overrides = ("method=replay", SMALL, adapter(True))
    unbroken, folder = run(*overrides), stopped(run, *overrides, step=step)
    with monkeypatch.context() as changed:
        changed.setattr(own_parts.Residual, "forward", lambda self, maps: maps + self.mix(maps))
        assert "not the one that the run stored" in refusal(command, f"resume={folder}", "trust_code=true")
        with pytest.raises(UserError, match="not the one that the run stored"):
            cil_lightning.load(unbroken, trust_code=True)
    command(f"resume={folder}", "trust_code=true")
    assert results(folder)["classifiers"] == results(unbroken)["classifiers"]


def test_a_run_finds_code_that_has_moved(run, monkeypatch):
    Path("mine").mkdir()
    Path("mine/moved_net.py").write_text("from torch import nn\ndef build():\n    return nn.Conv2d(3, 5, 3)\n")
    monkeypatch.syspath_prepend("nowhere")  # Restores the path afterwards.
    folder = run("--config-dir=mine", "method=replay", "+backbone._target_=moved_net.build")
    shutil.move("mine", "theirs")
    monkeypatch.delitem(sys.modules, "moved_net")
    with pytest.raises(UserError, match="cannot be imported"):
        cil_lightning.load(folder, trust_code=True)
    assert cil_lightning.load(folder, trust_code=True, config_dir="theirs").network.width == 5


@pytest.mark.parametrize("kept_in", ["parameter", "attribute", "closure"])
def test_cached_features_follow_a_plugins_prompt(run, scripted, kept_in):
    hidden = torch.zeros(())

    def begin_task(plugin, task):
        plugin.prompt = nn.Parameter(torch.zeros(())) if kept_in == "parameter" else torch.zeros(())
        shift = nn.Identity()
        shift.forward = lambda features: features + plugin.prompt + hidden
        task.network.attach("shift", shift)

    learner = run.learner("method=finetune", scripted(begin_task=begin_task))
    task = learner.task
    before = task.features(task.new_images)
    (hidden if kept_in == "closure" else learner.plugins["scripted"].prompt.data).add_(1)
    fresh = task.features(task.new_images[:])
    assert torch.equal(task.features(task.new_images), fresh) and not torch.allclose(fresh, before)


def test_maps_come_from_the_one_pass_and_carry_gradients(run, scripted):
    passes, seen = [], {}

    def begin_task(plugin, task):
        task.watch("first.1", "second")

    def loss(plugin, step):
        passes.clear()
        with step.network.layer("second").register_forward_hook(lambda *_: passes.append(1)):
            seen.update(step.maps, features=step.features, passes=len(passes))
        return {}

    run("method=finetune", SMALL, "split.max_tasks=1", scripted(begin_task=begin_task, loss=loss))
    torch.testing.assert_close(seen["second"].mean((2, 3)), seen["features"])
    # The in-place ReLU that follows has not reached the copy.
    assert seen["passes"] == 1 and seen["first.1"].requires_grad and seen["first.1"].min() < 0


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        (["+backbone._target_=torch.rand"], "could not be built"),
        (["+backbone._target_=collections.Counter"], "not a torch module"),
        (["+backbone._target_=torch.nn.Flatten", "+backbone.start_dim=2"], "N×d features"),
        (["+backbone={_target_:torch.nn.Linear,in_features:5,out_features:2}"], "does not take images of 8"),
        ([SMALL, "+backbone.widht=3"], "Did you mean 'width'"),
        ([SMALL, "backbone.pretrained=true"], "no parameter 'pretrained'"),
        (["head.kind=cosin"], "Did you mean 'cosine'"),
        (["+head._target_=torch.nn.Linear"], "not a subclass of cil_lightning.Head"),
        (["method=wa", "head.kind=cosine"], "cosine head"),
        (["+classifiers.own._target_=tests.own_parts.Missing"], "cannot be imported"),
        (["method=podnet", "method.plugins.pooled_distillation.layers=[nowhere]"], "no layer 'nowhere'"),
        (["method=l2p", "backbone=lenet"], "transformer"),
    ],
)
def test_a_part_that_cannot_work_is_refused_before_anything_is_written(run, overrides, words):
    assert words in refusal(run, *overrides) and not run.last.exists()


def test_the_network_cannot_be_changed_where_reopening_would_miss_it(run, scripted):
    late = scripted(end_task=lambda _, task: task.network.attach("late", nn.Identity()))
    assert "begin_task" in refusal(run, "method=finetune", late)


def test_a_bare_hook_is_refused_before_any_step(run):
    assert "network.attach" in refusal(run, "method=finetune", SMALL, adapter(False))
    assert not (run.last / "first_task.pt").exists()


def test_a_backbone_whose_own_hook_would_give_the_teacher_its_weights_is_refused(run):
    hooked = "+backbone._target_=tests.own_parts.hooked_small"
    assert "would share" in refusal(run, "method=lwf", hooked)
    assert results(run("method=finetune", hooked))["status"] == "finished"


def test_a_run_stored_with_a_bare_hook_predicts_and_goes_on_once_that_is_attached(run, monkeypatch):
    overrides = ("method=replay", SMALL, adapter(False))
    with mock.patch.object(plugin_checks, "bare_hooks", return_value=set()):  # as a release, which took them
        finished = run(*overrides, "split.max_tasks=1")
        folder = stopped(run, *overrides, step=5)
    unbroken, images = run("method=replay", SMALL, adapter(True)), torch.rand(2, 3, 8, 8)
    first = run("method=replay", SMALL, adapter(True), "split.max_tasks=1")
    assert torch.equal(*(cil_lightning.load(one, trust_code=True)(images) for one in (finished, first)))
    begin_task = own_parts.Adapter.begin_task

    def attaching(plugin, task):
        plugin.declared = True
        begin_task(plugin, task)

    monkeypatch.setattr(own_parts.Adapter, "begin_task", attaching)
    command(f"resume={folder}", "trust_code=true")
    assert results(folder)["classifiers"] == results(unbroken)["classifiers"]


@pytest.mark.parametrize("hook", ["plan", "end_task"])
def test_a_module_that_is_made_too_late_is_refused(run, scripted, hook):
    late = scripted(**{hook: lambda plugin, task, *_: setattr(plugin, "old", task.network.copy())})
    assert "scripted.old was made after `begin_task`" in refusal(run, "method=finetune", late)


def test_a_pair_in_place_of_a_stage_is_refused(run, scripted):
    pair = scripted(plan=lambda _, task, plan: plan.later_stages.append((plan.images, task.schedule)))
    assert "Stage(images, schedule)" in refusal(run, "method=finetune", pair)
