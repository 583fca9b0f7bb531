"""Grey pictures of more than 8 bits."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

import cil_lightning
from cil_lightning.common.errors import UserError
from cil_lightning.data.pictures.bit_depth import GreyScale
from cil_lightning.data.pictures.decoding import Decoder
from cil_lightning.scenarios.building import build_scenario
from tests.support import picture, results, settings_of

SIZE = 40


def levels(label, number):
    """From 30 to 220."""
    return np.kron(picture(label, number)[..., 0].clip(30, 220), np.ones((5, 5), "i8"))


def write(root, deepen):
    for split, numbers in (("train", range(8)), ("test", range(8, 11))):
        for label in range(3):
            (root / split / str(label)).mkdir(parents=True)
            for number in numbers:
                Image.fromarray(deepen(levels(label, number))).save(root / split / str(label) / f"{number}.tif")
    return root


def first_test_image(root, *overrides):
    options = (
        "dataset=custom",
        "method=finetune",
        f"dataset.image_size={SIZE}",
        f"dataset.root={root}",
        "split.order=null",
    )
    return build_scenario(settings_of(*options, *overrides)).test[0].pixels()[1, ..., 0].numpy()


def with_hot_pixel(values):
    values[0, 0] = 65535
    return values.astype("u2")


@pytest.mark.parametrize(
    "deepen",
    [
        lambda values: values.astype("u2"),
        lambda values: (values * 16).astype("u2"),
        lambda values: (values * 257).astype("u2"),
        lambda values: values.astype("f4"),
        lambda values: (values / 255).astype("f4"),
        with_hot_pixel,
    ],
)
def test_a_deeper_copy_gives_the_8_bit_pixels(tmp_path, deepen):
    np.testing.assert_array_equal(first_test_image(write(tmp_path, deepen))[1:], levels(0, 8)[1:])


@pytest.mark.parametrize(
    "deepen", [lambda values: (values + 30000).astype("u2"), lambda values: (values - 1000).astype("i4")]
)
def test_a_narrow_or_signed_band_is_stretched(tmp_path, deepen):
    expected = np.floor((levels(0, 8) - 30) * 256 / 190).clip(0, 255)
    np.testing.assert_array_equal(first_test_image(write(tmp_path, deepen)), expected)


def test_the_user_may_set_the_scale(tmp_path):
    root = write(tmp_path, lambda values: values.astype("u2"))
    np.testing.assert_array_equal(first_test_image(root, "dataset.grey_range=[0,512]"), levels(0, 8) // 2)


def test_predict_uses_the_runs_scale_whatever_it_is_shown(run, tmp_path):
    plain = run("method=wa", f"dataset.root={write(tmp_path / 'plain', lambda values: values.astype('u1'))}")
    deep = run("method=wa", f"dataset.root={write(tmp_path / 'deep', lambda values: (values * 16).astype('u2'))}")
    assert results(deep)["classifiers"] == results(plain)["classifiers"]
    dim = levels(0, 8) // 16
    shown = Image.fromarray((dim * 16).astype("u2"))
    assert list(cil_lightning.load(deep).predict(shown)) == list(
        cil_lightning.load(plain).predict(Image.fromarray(dim.astype("u1")))
    )
    with pytest.raises(UserError, match="no scale"):
        list(cil_lightning.load(plain).predict(shown))


def test_16_bit_colour_that_would_turn_black_is_refused():
    def png(level):
        def chunk(kind, content):
            return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

        header, row = struct.pack(">IIBBBBB", 1, 1, 16, 2, 0, 0, 0), b"\0" + struct.pack(">3H", *[level] * 3)
        return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(row)) + chunk(b"IEND", b"")

    dark, bright = Decoder(1).decode_all([png(220), png(220 * 257)])
    assert "would turn black" in dark and bright.tolist() == [[[220] * 3]]


def test_pictures_of_another_depth_than_the_scales_are_refused():
    levels = np.random.default_rng(0).integers(0, 4096, (8, 8)).astype("u2")
    with pytest.raises(ValueError, match="far above the run's white of 4096"):
        GreyScale((0, 4096)).to_8_bits(Image.fromarray(levels * 16))
    (greys := GreyScale((0, 65536))).to_8_bits(Image.fromarray(levels))
    with pytest.raises(UserError, match="nearly black"):
        greys.refuse_darkness()
    greys.to_8_bits(Image.fromarray(levels * 16))
    greys.refuse_darkness()
