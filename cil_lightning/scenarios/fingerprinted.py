"""Finds the test images of stored tasks that recorded only one fingerprint of them all."""

from collections.abc import Iterator

import numpy as np

from cil_lightning.common.seeds import derive_seed
from cil_lightning.config.settings import Dataset, Inherited
from cil_lightning.scenarios.class_incremental import cut
from cil_lightning.scenarios.delivery import NO_ROWS, Delivery, fingerprint_of
from cil_lightning.scenarios.former_names import present_name
from cil_lightning.scenarios.ledger import Ledger, Role, entries
from cil_lightning.scenarios.old_images import OldImages
from cil_lightning.scenarios.sides import drawn

# Stands for a class's test images while they are not found.
UNKNOWN_CHECKSUM = 0


def with_fingerprinted_tasks(
    ledger: Ledger, history: list[Inherited], known: list[str], delivery: Delivery, old: OldImages
) -> Ledger:
    """`delivery` is as it was found."""
    ledger, task = ledger[ledger["checksum"] != UNKNOWN_CHECKSUM], -1
    for step, inherited in enumerate(history):
        for index, names in enumerate(cut(inherited.class_names, inherited.task_sizes)):
            task, scored = task + 1, ledger[ledger["role"] == Role.SCORED]
            if inherited.test_checksums or not inherited.test_fingerprints or task in scored["task"]:
                continue
            more, found = [] if index else inherited.revisited, None
            for split in _test_splits(delivery, inherited.dataset, old):
                each = {name: split.get(name, NO_ROWS) for name in more + names}
                each |= {name: each[name][~np.isin(each[name], scored["checksum"])] for name in more}
                if fingerprint_of(each) == inherited.test_fingerprints[index]:
                    found = each
                    break
            forgotten = ledger["checksum"][ledger["role"] == Role.FORGOTTEN]
            for name in more + names:
                if (now := present_name(name, history[step:])) is not None:
                    checksums = [UNKNOWN_CHECKSUM] if found is None else found[name][~np.isin(found[name], forgotten)]
                    ledger = np.append(ledger, entries(checksums, label=known.index(now), role=Role.SCORED, task=task))
    return ledger


def _test_splits(delivery: Delivery, options: Dataset, old: OldImages) -> Iterator[dict[str, np.ndarray]]:
    """The checksums of each class."""
    yield delivery.checksums_of(delivery.rows, Role.SCORED)
    if found := old.read(options):
        data, is_test = found
        yield {
            name: data.checksums[
                rows if is_test else rows[drawn(rows, derive_seed("test", name), options.test_fraction)]
            ]
            for name, rows in data.rows.items()
        }
