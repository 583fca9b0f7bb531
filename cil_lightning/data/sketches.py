"""Describes a picture in a few bytes that resizing, recompression, brightness and noise hardly change.

A sketch has two parts. The layout is the coarse detail of the picture's middle, and tells pictures apart once they are
aligned. The spectrum says how much detail there is of each size and direction, wherever it lies.
Runs store sketches, so a change to what they mean needs a migration.
"""

import numpy as np
from PIL import Image

SIDE, MARGIN, WAVES = 32, 4, 9
LAYOUT_BYTES, SPECTRUM_BYTES = WAVES**2, 36
SKETCH_BYTES = LAYOUT_BYTES + SPECTRUM_BYTES
SMALLEST_SIDE, FAINTEST_DETAIL = 8, 0.5
SHIFTS, ZOOMS = np.arange(-MARGIN, MARGIN + 1), (0.9, 0.95, 1, 1.05, 1.11)


def _waves(shift: float, zoom: float) -> np.ndarray:
    place = (np.arange(SIDE) + 0.5 - SIDE / 2 - shift) / (zoom * (SIDE - 2 * MARGIN)) + 0.5
    window = np.sin(np.pi * place.clip(0, 1))
    waves = np.cos(np.pi * np.arange(WAVES)[:, None] * place) * window
    waves[1:] -= np.outer(waves[1:].sum(1), window / window.sum())
    return waves.astype("f4")


_CENTRED = _waves(0, 1)
_MOVED = np.array([np.concatenate([_waves(shift, zoom) for shift in SHIFTS]) for zoom in ZOOMS])
_WEIGHTS = np.hypot(*np.indices((WAVES, WAVES))).astype("f4").ravel()
MIRROR = np.tile((-1) ** np.arange(WAVES), WAVES).astype("f4")


def sketches_of(pixels: np.ndarray, rows: np.ndarray) -> np.ndarray:
    sketches = np.zeros((len(rows), SKETCH_BYTES), "i1")
    for start in range(0, len(rows) if pixels.shape[1] >= SMALLEST_SIDE else 0, 256):
        greys = np.array([thumbnail(pixels[row]) for row in rows[start : start + 256]])
        layouts = (_CENTRED @ greys @ _CENTRED.T).reshape(len(greys), -1) * _WEIGHTS
        parts = [127 * part / np.abs(part).max(1, keepdims=True).clip(1e-9) for part in (layouts, _spectra(greys))]
        detailed = greys[:, MARGIN:-MARGIN, MARGIN:-MARGIN].std((1, 2)) > FAINTEST_DETAIL
        sketches[start : start + 256] = np.hstack(parts).round() * detailed[:, None]
    return sketches.view("u1")


def _spectra(greys: np.ndarray) -> np.ndarray:
    middle = greys[:, 2:-2, 2:-2]
    power = np.abs(np.fft.rfft2(middle)[:, :, :6]) ** 2
    folded = power[:, :6] + power[:, -np.arange(6)]
    return (np.sqrt(folded) * np.hypot(*np.indices((6, 6)))).reshape(len(greys), -1)


def thumbnail(picture: np.ndarray) -> np.ndarray:
    grey = np.asarray(Image.fromarray(picture).convert("F").resize((SIDE, SIDE), Image.Resampling.BILINEAR))
    return grey - grey.mean()


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors)).clip(1e-9)[..., None]


def layouts_in(sketches: np.ndarray) -> np.ndarray:
    return unit(sketches[:, :LAYOUT_BYTES].view("i1").astype("f4"))


def spectra_in(sketches: np.ndarray) -> np.ndarray:
    return unit(sketches[:, LAYOUT_BYTES:].view("i1").astype("f4"))


def moved_layouts(picture: np.ndarray) -> np.ndarray:
    grid = (_MOVED @ thumbnail(picture) @ _MOVED.transpose(0, 2, 1)).reshape(-1, len(SHIFTS), WAVES, len(SHIFTS), WAVES)
    return unit(grid.transpose(0, 1, 3, 2, 4).reshape(-1, LAYOUT_BYTES) * _WEIGHTS)
