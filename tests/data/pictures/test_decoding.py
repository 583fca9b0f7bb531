import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from cil_lightning.common.errors import UserError
from cil_lightning.data.pictures.decoding import Decoder
from tests.data.layouts import assert_clean, lay_out, load
from tests.support import picture

RGB = Image.fromarray(picture(0, 0))
GREY = RGB.convert("L")
PALETTE = RGB.quantize(64)
DEEP = np.asarray(GREY).astype("u2") * 257


@pytest.mark.parametrize(
    ("saved", "suffix", "options", "clean"),
    [
        (RGB, "BMP", {}, RGB),
        (RGB, "webp", {"lossless": True}, RGB),
        (RGB.convert("RGBA"), "png", {}, RGB),
        (RGB.convert("CMYK"), "tiff", {}, RGB),
        (GREY, "png", {}, GREY),
        (GREY.convert("LA"), "png", {}, GREY),
        (PALETTE, "png", {}, PALETTE),
        (Image.fromarray(DEEP), "png", {}, GREY),
        (Image.fromarray(DEEP.astype(">u2")), "tif", {}, GREY),
        (Image.fromarray(np.asarray(GREY, "f4") / 255), "tif", {}, GREY),
        (Image.new("RGBA", (8, 8), (9, 9, 9, 0)), "png", {}, Image.new("RGB", (8, 8), "white")),
    ],
)
def test_any_saved_form_gives_the_clean_pixels(tmp_path, saved, suffix, options, clean):
    saved.save(file := tmp_path / f"é x.{suffix}", **options)
    np.testing.assert_array_equal(Decoder(8).decode(file), clean.convert("RGB"))


@pytest.mark.parametrize("suffix", ["png", "tiff", "webp"])
def test_exif_rotation_is_applied_once(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    RGB.transpose(Image.Transpose.ROTATE_90).save(file := tmp_path / f"a.{suffix}", exif=exif, lossless=True)
    np.testing.assert_array_equal(Decoder(8).decode(file), RGB)


def test_other_shapes_are_cropped_or_stretched():
    wide = np.zeros((8, 24, 3), "u1")
    wide[:, 8:16] = 200
    assert (Decoder(8).decode(wide) == 200).all()
    assert Decoder(8, "stretch").decode(wide)[0, [0, 4], 0].tolist() == pytest.approx([0, 200], abs=15)


def test_a_huge_picture_is_refused_from_its_header(tmp_path):
    RGB.save(file := tmp_path / "a.png")
    content = bytearray(file.read_bytes())
    content[16:24] = struct.pack(">II", 60_000, 60_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    assert "past the limit of 500 megapixels" in next(Decoder(8).decode_all([bytes(content)]))


def with_an_odd_tag(file, image, turn):
    """Its ResolutionUnit is a negative whole number, which Pillow reads and cannot write."""
    tags = struct.pack("<HHIHH", 0x0112, 3, 1, turn, 0) + struct.pack("<HHIi", 0x0128, 9, 1, -1)
    image.save(file, exif=b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(4))


@pytest.mark.parametrize("turn", range(1, 9))
def test_a_picture_is_turned_as_pillow_turns_it_whatever_its_other_tags(tmp_path, turn):
    (exif := Image.Exif())[0x0112] = turn
    RGB.save(tmp_path / "clean.png", exif=exif)
    with_an_odd_tag(tmp_path / "odd.png", RGB, turn)
    with Image.open(tmp_path / "clean.png") as clean:
        np.testing.assert_array_equal(Decoder(8).decode(tmp_path / "odd.png"), ImageOps.exif_transpose(clean))


def test_a_large_colour_profile_is_passed_over(tmp_path):
    RGB.save(file := tmp_path / "a.png", icc_profile=bytes(3 * 2**20))
    np.testing.assert_array_equal(Decoder(8).decode(file), RGB)


def test_an_iphones_photograph_is_read_upright(tmp_path):
    upright = RGB.resize((64, 48), Image.Resampling.BICUBIC)
    (exif := Image.Exif())[0x0112] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(file := tmp_path / "IMG_1.HEIC", exif=exif.tobytes(), quality=95)
    assert np.abs(Decoder(16).decode(file).astype(int) - Decoder(16).decode(upright)).mean() < 4


def test_a_jpegs_draft_is_nearly_the_whole_and_leaves_a_callers_image_alone(tmp_path):
    RGB.resize((1280, 960), Image.Resampling.BICUBIC).save(file := tmp_path / "a.jpg", quality=95)
    whole, draft = (Decoder(32, jpeg_draft=flag).decode(file).astype(int) for flag in (False, True))
    assert 0 < np.abs(whole - draft).mean() < 1.5
    with Image.open(file) as opened:
        np.testing.assert_array_equal(Decoder(32, jpeg_draft=True).decode(opened), whole)
        np.testing.assert_array_equal(ImageOps.fit(opened, (32, 32), Image.Resampling.BICUBIC), whole)


def test_a_drawing_that_the_background_would_hide_is_refused_until_that_changes(tmp_path):
    for _, _, path in lay_out(tmp_path, "{split}/{name}/{file}"):
        with Image.open(tmp_path / path) as opened:
            ink = np.asarray(opened)[..., 0]
        Image.fromarray(np.dstack([np.full((8, 8, 3), 255, "u1"), ink])).save(tmp_path / path)
    with pytest.raises(UserError, match=r"00\.png: it is white on a transparent ground.*dataset\.background=grey"):
        load(tmp_path)
    np.testing.assert_array_equal(load(tmp_path, "dataset.background=black").test[-1].pixels()[-1, ..., 1], ink)


def test_a_stored_run_goes_on_without_what_it_could_not_read(tmp_path):
    lay_out(root := tmp_path / "data", "{split}/{name}/{file}")
    Image.fromarray(picture(5, 0, 16)).save(root / "train/bus/a.heic")
    Image.fromarray(picture(6, 0)).save(root / "train/bus/b.png", icc_profile=bytes(3 * 2**20))
    with_an_odd_tag(root / "train/bus/c.png", Image.fromarray(picture(7, 0)), 6)
    assert sum(map(len, load(root, "dataset.skip_unreadable=true").train)) == 9 + 3
    assert_clean(load(root, "dataset.skip_unreadable=true", "+dataset.layout_version=2"))
