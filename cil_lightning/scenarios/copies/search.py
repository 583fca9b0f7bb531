"""Finds the pictures that are resized, recompressed or slightly moved copies of one another."""

from collections.abc import Iterator
from statistics import median_low

import numpy as np

from cil_lightning.scenarios.copies.sketches import (
    KEY,
    LAYOUT,
    MIRROR,
    SKETCH_BYTES,
    TEXTURE,
    directions,
    moved_layouts,
    sketches_of,
)

__all__ = ["SKETCH_BYTES", "near_pairs", "reach_of", "sketches_of"]

# The textures of one class are about 0.5 apart in photographs, 0.35 in written digits, and less from a fixed camera.
SPREADS, REACHES = (0, 0.35, 0.48), (0, 0.13, 0.35)
# The rest of a class is GAP times as far as the last copy, which may be at STRAGGLERS times the reach.
GAP, STRAGGLERS = 1.6, 1.4
BLENDED = 6
# A picture is compared with those of the most similar keys, and with some that stand for the rest of its class.
CANDIDATES, BYSTANDERS = 24, 16
SAMPLED_CLASSES, SAMPLED_PICTURES = 200, 64


def reach_of(sketches: np.ndarray, labels: np.ndarray) -> float:
    """How far apart near copies may be: less where the pictures of a typical class all look alike."""
    known = np.flatnonzero(sketches.any(1))
    by_class = known[np.argsort(labels[known])]
    classes = [rows for rows in np.split(by_class, np.unique(labels[by_class], return_index=True)[1]) if len(rows) > 1]
    mean_stds = [_spread(sketches[classes[index]]) for index in _spaced(len(classes), SAMPLED_CLASSES)]
    return float(np.interp(median_low(mean_stds), SPREADS, REACHES)) if mean_stds else REACHES[-1]


def near_pairs(pixels: np.ndarray, rows: np.ndarray, sketches: np.ndarray, reach: float) -> np.ndarray:
    """Pairs (i, j) where pixels[rows[i]] is a near copy of the picture behind sketches[j], all of one class.

    Among very many copies of one picture, only enough pairs are given to connect them.
    """

    known = np.flatnonzero(sketches.any(1))
    if not len(known):
        return np.empty((0, 2), int)
    _, firsts, kinds = np.unique(_as_bytes(sketches[known]), return_index=True, return_inverse=True)
    pairs = np.array(list(_matches(pixels, rows, sketches[known[firsts]], reach)), int).reshape(-1, 2)
    # Equal sketches are searched as one, and each is then tied to one picture that found it.
    finders = np.full(len(firsts), -1)
    finders[pairs[:, 1]] = pairs[:, 0]
    pairs[:, 1] = known[firsts[pairs[:, 1]]]
    return np.unique(np.vstack([pairs, np.column_stack([finders[kinds], known])[finders[kinds] >= 0]]), axis=0)


def _matches(pixels: np.ndarray, rows: np.ndarray, sketches: np.ndarray, reach: float) -> Iterator[tuple[int, int]]:
    from scipy.spatial import KDTree

    own, layouts, keys = sketches_of(pixels, rows), directions(sketches, LAYOUT), directions(sketches, KEY)
    # The tree is quick in this many dimensions only along the principal axes, and only if it may approximate.
    axes = np.linalg.eigh(np.cov(keys.T, bias=True))[1]
    tree, bystanders = KDTree(keys @ axes), _spaced(len(sketches), BYSTANDERS)
    asking, count = np.flatnonzero(own.any(1)).tolist(), CANDIDATES
    while asking:
        crowded: dict[int, int] = {}
        nearest = tree.query(directions(own[asking], KEY) @ axes, min(count, len(sketches)), eps=3)[1]
        for index, similar in zip(asking, nearest, strict=True):
            candidates = np.union1d(similar, bystanders)
            found = candidates[_stand_out(_distances(pixels[rows[index]], layouts[candidates]), reach)].tolist()
            yield from ((index, other) for other in found)
            if count < min(2 * len(found), len(sketches)):
                crowded.setdefault(found[0], index)
        # A crowd of copies may hide more of them, so one of its pictures looks further.
        asking, count = list(crowded.values()), 4 * count


def _distances(picture: np.ndarray, layouts: np.ndarray) -> np.ndarray:
    """The sine of the angle from each layout, or its mirror image, to the picture at its best alignment."""
    moved, targets = moved_layouts(picture), np.vstack([layouts, layouts * MIRROR])
    cosines = targets @ moved.T
    explained = cosines.max(1).clip(0) ** 2
    # A blend of the best few alignments stands for the shifts and zooms between them.
    close = np.flatnonzero(explained > 0.6)
    best = np.argpartition(cosines[close], -BLENDED)[:, -BLENDED:]
    basis, along = moved[best].astype("f8"), cosines[close[:, None], best, None]
    blend = np.linalg.solve(basis @ basis.swapaxes(1, 2) + 1e-4 * np.eye(BLENDED), along)
    explained[close] = (blend * along).sum((1, 2))
    return np.sqrt(1 - explained.reshape(2, -1).max(0).clip(max=1))


def _stand_out(distances: np.ndarray, reach: float) -> np.ndarray:
    """Copies lie within reach, and a gap parts them from the rest. Lookalikes shade into the rest, and would chain."""
    ranked = np.sort(distances)
    before_gap = ranked[(np.append(ranked[1:], np.inf) > GAP * ranked) & (ranked < STRAGGLERS * reach)]
    return (distances < reach) & (distances <= before_gap.max(initial=-1))


def _spread(sketches: np.ndarray) -> float:
    from scipy.spatial.distance import pdist

    sample = np.argsort(_as_bytes(sketches))[_spaced(len(sketches), SAMPLED_PICTURES)]
    return float(np.median(pdist(directions(sketches[sample], TEXTURE))))


def _as_bytes(sketches: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(sketches).view(f"V{SKETCH_BYTES}").ravel()


def _spaced(count: int, most: int) -> np.ndarray:
    return np.arange(0, count, count // most + 1)
