"""imbalanced-learn's samplers, made to hold for classes of any size. They draw from NumPy's global generator."""

from itertools import chain, zip_longest

import numpy as np
from imblearn import over_sampling, under_sampling

Labelled = tuple[np.ndarray, np.ndarray]


def draw_rows(labels: np.ndarray, more: bool, strategy: str = "all") -> np.ndarray:
    """Rows that bring the classes which `strategy` names to the largest count, or every class to the smallest."""
    sampler = (
        over_sampling.RandomOverSampler(sampling_strategy=strategy) if more else under_sampling.RandomUnderSampler()
    )
    return sampler.fit_resample(np.arange(len(labels))[:, None], labels)[0][:, 0]


def near_miss(points: np.ndarray, labels: np.ndarray, version: int, neighbours: int) -> np.ndarray:
    """Rows to keep. The smallest classes tie, so they take turns to choose, instead of the first choosing alone."""
    counts = np.bincount(labels)
    least = int(counts.min())
    neighbours = min(neighbours, least)
    kept = list(np.flatnonzero(counts[labels] == least))
    for larger in np.flatnonzero(counts > least):
        rankings = []
        for smallest in np.flatnonzero(counts == least):
            rows = np.flatnonzero((labels == smallest) | (labels == larger))
            sampler = under_sampling.NearMiss(version=version, n_neighbors=neighbours, n_neighbors_ver3=neighbours)
            sampler.fit_resample(points[rows], labels[rows])
            chosen = rows[sampler.sample_indices_]
            rankings.append(chosen[labels[chosen] == larger])
        in_turns = dict.fromkeys(row for row in chain(*zip_longest(*rankings)) if row is not None)
        kept += list(in_turns)[:least]
    return np.array(kept)


def synthesise(
    sampler: str, points: np.ndarray, labels: np.ndarray, neighbours: int, strategy: str = "all"
) -> Labelled:
    """The `minority` strategy fills one class only: the first of the smallest, as in imbalanced-learn."""
    if sampler == "kmeans":
        return under_sampling.ClusterCentroids(voting="soft").fit_resample(points, labels)
    counts = np.bincount(labels)
    short = counts < counts.max()
    if strategy == "minority":
        short &= np.arange(len(counts)) == counts.argmin()
    parts = [(points, labels)]
    for label in np.flatnonzero(short).tolist():
        made = _fill(points, labels, label, int(counts.max()), neighbours, adaptive=sampler == "adasyn")
        parts.append((made, np.full(len(made), label)))
    filled = np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])
    if sampler == "smote_tomek":
        return _clean(under_sampling.TomekLinks(sampling_strategy="all"), *filled)
    if sampler == "smote_enn":
        nearest = min(3, len(filled[1]) - 1)
        return _clean(under_sampling.EditedNearestNeighbours(sampling_strategy="all", n_neighbors=nearest), *filled)
    return filled


def _fill(
    points: np.ndarray, labels: np.ndarray, label: int, target: int, neighbours: int, adaptive: bool
) -> np.ndarray:
    """New points of one class. Each class is filled by itself, so a tiny one does not cut the others' neighbours."""
    members = labels == label
    neighbours = min(neighbours, int(members.sum()) - 1)
    if not neighbours:
        return points[members].repeat(target - 1, axis=0)
    if adaptive:
        try:
            adasyn = over_sampling.ADASYN(sampling_strategy={label: target}, n_neighbors=neighbours)
            return adasyn.fit_resample(points, labels)[0][len(points) :].copy()
        except (RuntimeError, ValueError):
            pass  # No neighbour is of another class, or every share rounds to 0: plain SMOTE is the limit.
    # SMOTE reads only the class itself, but insists on a second one.
    members[np.flatnonzero(~members)[0]] = True
    smote = over_sampling.SMOTE(sampling_strategy={label: target}, k_neighbors=neighbours)
    return smote.fit_resample(points[members], labels[members])[0][members.sum() :]


def _clean(cleaner: under_sampling.TomekLinks, points: np.ndarray, labels: np.ndarray) -> Labelled:
    """A class that cleaning would wipe out is left whole."""
    cleaner.fit_resample(points, labels)
    kept = ~np.isin(labels, labels[cleaner.sample_indices_])
    kept[cleaner.sample_indices_] = True
    return points[kept], labels[kept]
