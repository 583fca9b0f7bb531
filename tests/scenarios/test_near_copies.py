import io

import numpy as np
import pytest
from PIL import Image
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cil_lightning.data.pictures.decoding import Decoder
from cil_lightning.scenarios.copies.search import SKETCH_BYTES, near_pairs, reach_of, sketches_of
from tests.scenarios.scenes import scene
from tests.support import picture


def noisy(pixels, sigma, seed=0):
    return np.random.default_rng(seed).normal(pixels, sigma).clip(0, 255).astype("u1")


def jpeg(image):
    image.save(file := io.BytesIO(), "jpeg", quality=50)
    return file.getvalue()


def sketched(pictures):
    return sketches_of(np.asarray(pictures), np.arange(len(pictures)))


def groups_of(pictures):
    """For each picture, the first of its group."""
    pictures, count = np.asarray(pictures), len(pictures)
    sketches = sketched(pictures)
    pairs = near_pairs(pictures, np.arange(count), sketches, reach_of(sketches, np.zeros(count, int)))
    groups = connected_components(coo_array((np.ones(len(pairs)), pairs.T), (count, count)), directed=False)[1]
    return np.unique(groups, return_index=True)[1][groups].tolist()


CHANGES = {
    "halved": lambda image: image.resize((image.width // 2,) * 2),
    "enlarged": lambda image: image.resize((100, 100)),
    "recompressed": jpeg,
    "brighter": lambda image: image.point(lambda value: 0.9 * value + 40),
    "noisy": lambda image: noisy(image, 5),
    "mirrored": lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "rolled": lambda image: np.roll(image, (image.width // 8, -image.width // 16), (0, 1)),
    "padded": lambda image: image.rotate(0, translate=(2, -2)),
    "cropped": lambda image: image.crop((0, 0, 0.9 * image.width, 0.9 * image.width)),
    "turned": lambda image: image.rotate(2, Image.Resampling.BICUBIC),
}


@pytest.mark.parametrize("size", [32, 64])
@pytest.mark.parametrize("kind", CHANGES)
def test_a_copy_finds_the_sketch_of_its_original_and_no_other(kind, size):
    originals = [scene(seed, size) for seed in range(30)]
    copies = np.array([Decoder(size).decode(CHANGES[kind](Image.fromarray(one))) for one in originals[:8]])
    sketches = sketched(originals)
    pairs = near_pairs(copies, np.array([7, 2, 5, 0]), sketches, reach_of(sketches, np.zeros(30, int)))
    assert pairs.tolist() == [[0, 7], [1, 2], [2, 5], [3, 0]]


def test_each_burst_is_one_group():
    shifts = np.random.default_rng(0).integers(-2, 3, (60, 2))
    frames = [noisy(np.roll(scene(index // 10), shift, (0, 1)), 4, index) for index, shift in enumerate(shifts)]
    assert groups_of(frames) == [index // 10 * 10 for index in range(60)]


def square(index, jitter, sigma):
    ground = np.full((32, 32, 3), 60)
    ground[12:20, 12:20] = 220
    return noisy(np.roll(ground, np.random.default_rng(index).integers(-jitter, jitter + 1, 2), (0, 1)), sigma, index)


LOOKALIKES = {
    "small pattern": lambda index, sigma: picture(0, index, 8, sigma),
    "pattern": lambda index, sigma: picture(0, index, 32, sigma),
    "fixed camera": lambda index, sigma: noisy(scene(0), sigma, index),
    "flat colour": lambda index, sigma: noisy(np.full((8, 8, 3), (200, 90, 40)), sigma, index),
    "jittered square": lambda index, sigma: square(index, 2, sigma),
    "roaming square": lambda index, sigma: square(index, 12, sigma),
}


@pytest.mark.parametrize("sigma", [2, 20, 90])
@pytest.mark.parametrize("kind", LOOKALIKES)
def test_pictures_of_a_class_that_all_look_alike_stay_apart(kind, sigma):
    assert groups_of([LOOKALIKES[kind](index, sigma) for index in range(40)]) == list(range(40))


@pytest.mark.parametrize("sigma", [0, 3])
def test_a_crowd_of_copies_is_connected_by_few_pairs(sigma):
    crowd = [noisy(np.roll(scene(0), index % 2 * 3, 0), sigma, index) for index in range(150)]
    pictures = np.array(crowd + [scene(seed) for seed in range(1, 21)])
    pairs = near_pairs(pictures, np.arange(170), sketched(pictures), 0.3)
    groups = connected_components(coo_array((np.ones(len(pairs)), pairs.T)), directed=False)[1]
    assert groups.tolist() == [0] * 150 + list(range(1, 21))
    assert len(pairs) < 50 * 150
    assert near_pairs(pictures, np.array([0]), sketched(pictures), 0.3)[:, 1].tolist() == list(range(150))


def test_the_reach_ignores_order_and_unknown_sketches():
    sketches = sketched([picture(index % 3, index) for index in range(240)])
    labels, order = np.arange(240) % 3, np.random.default_rng(0).permutation(480)
    padded = np.vstack([sketches, np.zeros_like(sketches)])
    assert 0 < reach_of(sketches, labels) == reach_of(padded[order], np.tile(labels, 2)[order]) < 0.3


def test_featureless_pictures_and_unknown_sketches_match_nothing():
    pictures = np.array([np.full((32, 32, 3), 77, "u1"), scene(0)])
    sketches = sketched(pictures)
    assert sketches.shape == (2, SKETCH_BYTES) and sketches.dtype == np.uint8
    assert sketches.any(1).tolist() == [False, True]
    assert near_pairs(pictures, np.arange(2), sketches, 0.3).tolist() == [[1, 1]]
    assert not sketched([picture(0, 0, size=1)]).any()


def test_empty_inputs_give_no_pairs():
    pictures, none = np.array([scene(0)]), np.arange(0)
    reach = reach_of(sketches_of(pictures, none), none)
    assert near_pairs(pictures, none, sketched(pictures), reach).shape == (0, 2)
    assert near_pairs(pictures, np.arange(1), sketches_of(pictures, none), reach).shape == (0, 2)
