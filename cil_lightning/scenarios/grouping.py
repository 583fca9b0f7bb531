"""Joins pictures into groups of copies and near copies, with those of earlier deliveries."""

from collections.abc import Iterator

import numpy as np

from cil_lightning.data.images import Images
from cil_lightning.scenarios.copies.search import SKETCH_BYTES, near_pairs, reach_of, sketches_of
from cil_lightning.scenarios.ledger import Ledger, Role


def sketched(images: Images) -> np.ndarray:
    sketches = np.zeros((len(images), SKETCH_BYTES), np.uint8)
    for pixels, rows, places in images.by_array():
        sketches[places] = sketches_of(pixels, rows)
    return sketches


def find_copies(images: Images, sketches: np.ndarray, ledger: Ledger) -> np.ndarray:
    """Pairs of a checksum and the lowest in its group, where that is another. Labels are the ledger's, or higher."""
    ledger, own = ledger[ledger["role"] != Role.FORGOTTEN], images.unsigned_checksums()
    checksums, labels = np.append(own, ledger["checksum"]), np.append(images.labels.numpy(), ledger["label"])
    sketches, links = np.vstack([sketches, ledger["sketch"]]), [np.column_stack([ledger["checksum"], ledger["group"]])]
    reach, order = reach_of(sketches, labels), labels.argsort(kind="stable")

    def pairs_among(members: np.ndarray) -> Iterator[np.ndarray]:
        asking = members[members < len(own)]
        for pixels, rows, places in images[asking].by_array():
            ours, theirs = near_pairs(pixels, rows, sketches[members], reach).T
            yield np.column_stack([asking[places[ours]], members[theirs]])

    # Only its own class shows whether a picture's likeness to another of that class stands out.
    classes = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    links += [checksums[pairs] for members in classes for pairs in pairs_among(members)]
    links += [checksums[pairs[labels[pairs[:, 0]] != labels[pairs[:, 1]]]] for pairs in pairs_among(order)]
    return _groups(np.vstack(links))


def groups_of_several_classes(ledger: Ledger) -> np.ndarray:
    groups, classes = np.unique(
        np.unique(ledger[ledger["label"] >= 0][["group", "label"]])["group"], return_counts=True
    )
    return groups[classes > 1]


def copies_in(ledger: Ledger, pixels: np.ndarray, checksums: np.ndarray) -> np.ndarray:
    """Which entries are one of those pictures, or a near copy of one, in whatever class."""
    found = np.isin(ledger["checksum"], checksums)
    # The ledger's own have been grouped already.
    strangers = np.flatnonzero(~np.isin(checksums, ledger["checksum"]))
    found[near_pairs(pixels, strangers, ledger["sketch"], reach_of(ledger["sketch"], ledger["label"]))[:, 1]] = True
    return np.isin(ledger["group"], ledger["group"][found])


def _groups(links: np.ndarray) -> np.ndarray:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    checksums, ends = np.unique(links[links[:, 0] != links[:, 1]], return_inverse=True)
    graph = coo_array((np.ones(len(ends)), tuple(ends.reshape(-1, 2).T)), shape=(len(checksums),) * 2)
    components = connected_components(graph, directed=False)[1]
    lowest = checksums[np.unique(components, return_index=True)[1]][components]
    return np.column_stack([checksums, lowest])[checksums != lowest]
