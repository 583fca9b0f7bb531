"""A frozen pretrained backbone's features are computed once, for all runs, and never for another network."""

import shutil
from pathlib import Path

import pytest
import torch
from PIL import Image

from cil_lightning.features import extractor
from cil_lightning.features.probes import probe_images
from cil_lightning.nets.backbones import small
from cil_lightning.nets.network import Network
from tests.processes import finish, start
from tests.support import assert_same_run, picture, results, stored_state

pytestmark = pytest.mark.slow

FROZEN = ("method=simplecil", "backbone.weights=weights.pt", "cache_dir=cache", "backbone=lenet")
IMAGES = 63 + 12
PROBE = probe_images(8)[0]


@pytest.fixture(autouse=True)
def computed(monkeypatch):
    """A function that gives the number of images embedded since its last call."""
    torch.save(small.lenet(8, True, False).state_dict(), "weights.pt")
    counts, read = [], Network.plain_features

    def counting(network, images, *turns):
        counts.append(0 if torch.equal(images[0], PROBE) else len(images))
        return read(network, images, *turns)

    monkeypatch.setattr(Network, "plain_features", counting)
    return lambda: sum(counts.pop() for _ in list(counts))


def test_other_methods_seeds_and_orders_compute_nothing(run, computed):
    first = run(*FROZEN)
    assert computed() == IMAGES
    assert_same_run(run(*FROZEN), first)
    run("method=fcs_gaussian", "train.epochs=0", *FROZEN[1:], "seed=3", "split.order=7", "split.validation=0.2")
    assert computed() == 0


def test_other_weights_preprocessing_and_pixels_are_computed(run, computed):
    run(*FROZEN), computed()
    run(*FROZEN, "dataset.mean=[0,0,0]")
    assert computed() == IMAGES
    shutil.copytree(run.data, "changed")
    Image.fromarray(picture(0, 99)).save("changed/train/class0/000.png")
    run(*FROZEN, "dataset.root=changed")
    assert computed() == 1
    torch.save(small.lenet(8, True, False).state_dict(), "weights.pt")
    run(*FROZEN)
    assert computed() == IMAGES


def test_features_in_bfloat16_are_close_to_the_exact_ones_and_kept_apart(run, computed):
    def kept(*overrides):
        return stored_state(run(*FROZEN, *overrides))["classifiers"]["nearest_mean"]["means"], computed()

    (exact, _), (half, count) = kept(), kept("feature_precision=bfloat16")
    assert count == IMAGES and 1e-5 < (half - exact).abs().max() < 2e-2
    again, count = kept()
    assert count == 0 and torch.equal(again, exact)


def test_features_that_a_run_trains_or_changes_are_not_kept(run, scripted):
    def begin_task(plugin, task):
        if not task.index:
            task.network.attach("squashed", torch.nn.Tanh())

    run("method=fecam", *FROZEN[1:])
    run(*FROZEN, scripted(begin_task=begin_task))
    assert not Path("cache/features").exists()


def test_a_stopped_pass_goes_on_and_a_damaged_file_is_computed_again(run, computed, monkeypatch):
    unbroken = run(*FROZEN[:2], "cache_dir=other")
    computed()
    with monkeypatch.context() as patch:
        calls, unit = iter(range(2)), extractor.to_unit_range
        patch.setattr(extractor, "inference_batch_size", lambda *_: 8)
        patch.setattr(extractor, "to_unit_range", lambda pixels: (next(calls), unit(pixels))[1])
        with pytest.raises(StopIteration):
            run(*FROZEN)
    assert computed() == 16
    (file,) = Path("cache/features").rglob("*.rows")
    run(*FROZEN)
    assert computed() == IMAGES - 16
    file.write_bytes(file.read_bytes()[:-4] + b"1234")
    assert_same_run(run(*FROZEN), unbroken, rtol=1e-5, atol=1e-6)
    assert computed() == 16


@pytest.mark.thorough
def test_two_ranks_and_another_run_fill_it_at_once(run, computed):
    other = start("cil_lightning", *run.arguments(*FROZEN, "trainer.devices=2", "output_dir=two"))
    one = run(*FROZEN)
    finish(other)
    assert results("two")["classifiers"] == results(one)["classifiers"]
    computed(), run(*FROZEN)
    assert computed() == 0
