"""What a plugin can ask of a step and of the run's memory."""

from pathlib import Path

import pytest
import torch

from cil_lightning import Trait
from tests.support import inputs_of, refusal, results, stored_state


def steps_of(run, scripted, *overrides):
    steps = []
    learner = run.learner("method=finetune", scripted(loss=lambda plugin, step: steps.append(step) or {}), *overrides)
    learner.losses(learner.task.plan, inputs_of(learner.task.new_images[8:20]))
    return steps[0], steps[0].view()


def test_a_second_view_shows_the_same_images_augmented_anew(run, scripted):
    step, view = steps_of(run, scripted)
    assert torch.equal(view.batch.ids, step.batch.ids) and torch.equal(view.batch.labels, step.batch.labels)
    assert not torch.equal(view.batch.images, step.batch.images) and view.features.requires_grad
    step, view = steps_of(run, scripted, "dataset.augment.pad=0", "dataset.augment.flip=false")
    assert torch.equal(view.batch.images, step.batch.images)


def test_a_second_view_is_not_transformed(run, scripted):
    step, view = steps_of(run, scripted, "+method.plugins.rotations={}")
    assert len(step.features) == 48 and torch.equal(view.batch.labels, step.batch.labels[::4])


def test_reading_a_value_that_is_not_stored_yet_says_so(run, scripted):
    early = scripted(needs=(Trait.MEMORY,), loss=lambda plugin, step: {"early": step.batch.stored["logits"].sum()})
    assert "'logits' in batch.stored" in refusal(run, "method=replay", early)


def test_nearest_means_from_memory_are_those_of_the_reservoirs_images(run, scripted):
    seen = []

    def end_task(plugin, task):
        images = task.reservoir.images
        seen.append((images.labels, images.pixels(), task.features(images)))

    options = ("method=derpp", "memory.size=40", "+classifiers.nearest_mean={from_memory:true}")
    state = stored_state(run(*options, scripted(end_task=end_task)))
    labels, pixels, features = seen[-1]
    assert torch.equal(pixels, state["reservoir"]["pixels"][:40])
    unit = torch.nn.functional.normalize
    means = torch.stack([unit(features[labels == label]).mean(0) for label in range(6)])
    torch.testing.assert_close(unit(state["classifiers"]["nearest_mean"]["means"].float()), unit(means))


@pytest.mark.parametrize("listed", ["", "classifiers: {nearest_mean: {}}"])
def test_a_methods_file_may_name_its_headline(run, listed):
    Path("mine/method").mkdir(parents=True)
    lines = ["# @package _global_", "method: {name: mine, plugins: {}}", "headline: nearest_mean", listed]
    Path("mine/method/mine.yaml").write_text("\n".join(lines))
    assert results(run("--config-dir=mine", "method=mine", "train.epochs=1"))["headline"] == "nearest_mean"
