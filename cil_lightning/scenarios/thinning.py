"""Takes training images away: down to a long tail, or to those that published lists name."""

import re
from collections import defaultdict
from pathlib import Path, PurePosixPath

import numpy as np

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.common.seeds import derive_seed
from cil_lightning.config.settings import SplitSettings
from cil_lightning.scenarios.delivery import Delivery
from cil_lightning.scenarios.ledger import Role
from cil_lightning.scenarios.sides import keep_shots

# Of each task, counted from 1: its file, and the rows that it lists.
Lists = dict[int, tuple[Path, np.ndarray]]


def keep_long_tail(delivery: Delivery, names: list[str], split: SplitSettings, seed: int) -> None:
    """The class of rank i among C keeps ⌊n · imbalance^(i / (C − 1))⌋ images, where the largest has n."""
    assert split.imbalance is not None
    ranks = np.arange(len(names))
    if split.tail == "shuffled":
        ranks = np.random.RandomState(derive_seed(seed, "tail")).permutation(ranks)
    most = max(len(delivery.of(name, Role.TRAINED)) for name in names)
    for name, rank in zip(names, ranks, strict=True):
        keep_shots(
            delivery, [name], max(1, int(most * split.imbalance ** (rank / max(len(names) - 1, 1)) + 1e-9)), None
        )


def read_lists(folder: Path, delivery: Delivery) -> Lists:
    """A line is a row of the training split, from 0, or the path of a picture in its class's folder."""
    files = {int(found[1]): one for one in folder.glob("*") if (found := re.fullmatch(r"session_(\d+)\.txt", one.name))}
    if not files:
        raise UserError(f"split.lists={folder} holds no session_2.txt and the like. Name the folder that does.")
    by_name = defaultdict(list)
    for row, path in enumerate(delivery.paths[: delivery.training_rows]):
        by_name[Path(path).name].append(row)
    return {task: (file, _rows_in(file, delivery, by_name)) for task, file in files.items()}


def keep_listed(delivery: Delivery, lists: Lists, classes: list[list[str]]) -> None:
    """Every task after the first needs a list, with images of just its classes."""
    names = np.empty(len(delivery.entries), object)
    for name, rows in delivery.rows.items():
        names[rows] = name
    for task, own in enumerate(classes, 1):
        if task not in lists:
            if task > 1:
                raise UserError(f"split.lists has no session_{task}.txt. Check split.base and split.increment.")
            continue
        file, rows = lists[task]
        if set(names[rows]) != set(own):
            raise UserError(
                f"{file} lists images of {shortlist(sorted(set(map(str, names[rows]))))}, but task {task} has "
                f"{shortlist(own)}. The published lists need split.order=null with their own split.base and "
                "split.increment, and count the rows of the official archive, not those of a shuffled copy."
            )
        delivery.roles[np.setdiff1d(delivery.of_classes(own, Role.TRAINED), rows)] = Role.UNUSED


def _rows_in(file: Path, delivery: Delivery, by_name: dict[str, list[int]]) -> np.ndarray:
    rows = []
    for number, line in enumerate(file.read_text(encoding="utf-8-sig", errors="replace").splitlines(), 1):
        if not (text := line.strip().replace("\\", "/")):
            continue
        path = PurePosixPath(text)
        found = [int(text)] if re.fullmatch("[0-9]{1,12}", text) else by_name[path.name]
        found = (
            found
            if len(found) < 2
            else [row for row in found if Path(delivery.paths[row]).parent.name == path.parent.name]
        )
        if len(found) != 1 or found[0] >= delivery.training_rows:
            raise UserError(f"{file}, line {number}: {text!r:.80} is not one of the training images.")
        rows += found
    return np.array(rows, np.int64)
