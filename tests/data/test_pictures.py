import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from cil_lightning.data.pictures import decode, decode_all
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
    np.testing.assert_array_equal(decode(file, 8, "crop"), clean.convert("RGB"))


@pytest.mark.parametrize("suffix", ["png", "tiff", "webp"])
def test_exif_rotation_is_applied_once(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    RGB.transpose(Image.Transpose.ROTATE_90).save(file := tmp_path / f"a.{suffix}", exif=exif, lossless=True)
    np.testing.assert_array_equal(decode(file, 8, "crop"), RGB)


def test_other_shapes_are_cropped_or_stretched():
    wide = np.zeros((8, 24, 3), "u1")
    wide[:, 8:16] = 200
    assert (decode(wide, 8, "crop") == 200).all()
    assert decode(wide, 8, "stretch")[0, [0, 4], 0].tolist() == pytest.approx([0, 200], abs=15)


def test_a_huge_picture_is_refused_from_its_header(tmp_path):
    RGB.save(file := tmp_path / "a.png")
    content = bytearray(file.read_bytes())
    content[16:24] = struct.pack(">II", 60_000, 60_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    assert "past the limit of 500 megapixels" in next(decode_all([bytes(content)], 8, "crop"))
