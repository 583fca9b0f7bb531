"""Finds the pictures that are resized, recompressed or slightly moved copies of one another."""

import numpy as np

from cil_lightning.data.sketches import MIRROR, SKETCH_BYTES, layouts_in, moved_layouts, sketches_of, spectra_in

__all__ = ["SKETCH_BYTES", "near_pairs", "reach_of", "sketches_of"]

LONGEST_REACH, CANDIDATES = 0.3, 32


def reach_of(sketches: np.ndarray, labels: np.ndarray) -> float:
    from scipy.spatial.distance import pdist

    known = sketches.any(1)
    spreads = []
    for label in np.unique(labels[known])[:200]:
        own = np.unique(sketches[known & (labels == label)], axis=0)
        if len(own) > 1:
            spreads.append(np.median(pdist(spectra_in(own[:: len(own) // 64 + 1]))))
    return min(LONGEST_REACH, 0.5 * float(np.median(spreads))) if spreads else LONGEST_REACH


def near_pairs(pixels: np.ndarray, rows: np.ndarray, sketches: np.ndarray, reach: float) -> np.ndarray:
    from scipy.spatial import KDTree

    known, own = np.flatnonzero(sketches.any(1)), sketches_of(pixels, rows)
    pairs = [np.empty((0, 2), int)]
    if not len(known):
        return pairs[0]
    layouts, tree = layouts_in(sketches[known]), KDTree(spectra_in(sketches[known]))
    asking, count = np.flatnonzero(own.any(1)), CANDIDATES
    while len(asking):
        crowded: dict[int, int] = {}
        nearest = tree.query(spectra_in(own[asking]), min(count, len(known)), eps=2)[1].reshape(len(asking), -1)
        for index, candidates in zip(asking, nearest, strict=True):
            both = np.vstack([layouts[candidates], layouts[candidates] * MIRROR])
            cosines = (moved_layouts(pixels[rows[index]]) @ both.T).max(0).reshape(2, -1).max(0)
            found = known[candidates[2 - 2 * cosines < reach**2]]
            pairs.append(np.column_stack([np.full(len(found), index), found]))
            if 2 * len(found) > count and count < len(known):
                crowded.setdefault(found.min(), index)
        asking, count = np.array(list(crowded.values()), int), 4 * count
    return np.concatenate(pairs)
