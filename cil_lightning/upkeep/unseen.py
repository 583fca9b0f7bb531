"""Tells the images that a run has learned, and their near copies, from those that it has never seen."""

from pathlib import Path

import numpy as np

from cil_lightning.config.settings import Dataset
from cil_lightning.data.images import Images
from cil_lightning.scenarios.grouping import find_copies, sketched
from cil_lightning.scenarios.ledger import Ledger, Past, Role
from cil_lightning.scenarios.old_images import OldImages


def learned_among(images: Images, ledger: Ledger, sources: list[Dataset], cache: Path) -> tuple[np.ndarray, np.ndarray]:
    """Whether each was learned, and its group of copies. `sources` are the run's data sets, the newest last."""
    checksums, ledger = images.unsigned_checksums(), ledger.copy()
    trained = np.isin(ledger["role"], [Role.TRAINED, Role.FORGOTTEN])  # The weights may remember those.
    if sources[-1].benchmark:  # Its published test set stays whole.
        tested = np.isin(checksums, ledger["checksum"][ledger["role"] == Role.SCORED])
        return np.isin(checksums, ledger["checksum"][trained]) & ~tested, checksums
    if not sources[-1].near_copies:
        return np.isin(checksums, ledger["checksum"][trained]), checksums
    both = Images.joined([images, OldImages(images, None, sources, cache).sketch(ledger)])
    past = Past(ledger, find_copies(both, sketched(both), ledger))
    groups = past.groups_of(checksums)
    return np.isin(groups, past.groups_of(ledger["checksum"][trained])), groups
