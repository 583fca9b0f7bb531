"""Decides which images are trained on and which are scored, so that no picture is both."""

from collections.abc import Iterable

import numpy as np

from cil_lightning.common.seeds import derive_seed
from cil_lightning.common.text import counted
from cil_lightning.scenarios.delivery import Delivery
from cil_lightning.scenarios.ledger import Ledger, Role, having, places_in

MOST_HELD_OUT = 50  # of a class, for calibration


def recognise(delivery: Delivery, ledger: Ledger) -> tuple[np.ndarray, list[str]]:
    """Pictures of the ledger are skipped, or keep their role under a new label. Returns which images have one."""
    new, places = delivery.entries, places_in(ledger["checksum"], delivery.entries["checksum"])
    rows = np.flatnonzero((places >= 0) & (delivery.roles != Role.UNUSED))
    before = ledger[places[rows]]
    moved = (before["label"] != new["label"][rows]) & (before["role"] != Role.FORGOTTEN)
    delivery.roles[rows] = np.where(moved, before["role"], Role.UNUSED)
    skipped = np.bincount(before["role"][~moved], minlength=len(Role))
    notices = _notices(
        (skipped[Role.TRAINED], "Skipped {} that the run has already learned."),
        (skipped[Role.SCORED] + skipped[Role.HELD_OUT], "Skipped {} that earlier tasks have set aside."),
        (skipped[Role.FORGOTTEN], "Skipped {} that the run was told to forget."),
        (int(moved.sum()), "Another label replaces the old one of {}."),
    )
    return np.isin(np.arange(len(new)), rows[moved]), notices


def skip_known(delivery: Delivery, ledger: Ledger) -> None:
    """Where splits stay as they are, only what came before under the same label is left out."""
    keys = delivery.entries["checksum"] + delivery.entries["label"].astype(np.uint64)
    known = ledger["checksum"] + ledger["label"].astype(np.uint64)
    learned = np.isin(keys, known[ledger["role"] == Role.TRAINED]) & (delivery.roles == Role.TRAINED)
    delivery.roles[learned | np.isin(keys, known[ledger["role"] == Role.SCORED])] = Role.UNUSED


def separate_copies(delivery: Delivery, ledger: Ledger) -> tuple[np.ndarray, list[str]]:
    """A group stays on the side that it first had. Returns which of the ledger's scored entries must go."""
    new = delivery.entries

    def shares_group(rows: Ledger, others: Ledger, *roles: Role) -> np.ndarray:
        return np.isin(rows["group"], others["group"][np.isin(others["role"], roles)])

    leaked = having(ledger, Role.SCORED) & shares_group(ledger, ledger, Role.TRAINED)
    aside = (new["role"] == Role.TRAINED) & shares_group(
        new, ledger[~leaked & (ledger["label"] >= 0)], Role.SCORED, Role.HELD_OUT
    )
    delivery.roles[aside] = Role.UNUSED
    seen = shares_group(new, ledger, Role.TRAINED, Role.HELD_OUT) | shares_group(new, new, Role.TRAINED)
    delivery.roles[flattering := seen & (new["role"] == Role.SCORED)] = Role.UNUSED
    return leaked, _notices(
        (aside.sum(), "Not trained on: {}, of which earlier tasks have set aside a copy or near copy."),
        (
            flattering.sum() + leaked.sum(),
            "Not scored: {} of the test split, with a copy or near copy among the training images.",
        ),
    )


def drawn(groups: np.ndarray, seed: int, share: float) -> np.ndarray:
    """Which images are held out, by whole groups. One group stays at least, and one is given if it can be."""
    _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
    count = min(max(1, round(share * len(firsts))), len(firsts) - 1)
    return np.isin(members, np.random.RandomState(seed).permutation(firsts.argsort())[:count])


def hold_out(delivery: Delivery, names: Iterable[str], share: float, purpose: str, free: np.ndarray) -> None:
    """A stratified split of the `free` images, which no run's seed changes."""
    for name in names:
        rows, seed = delivery.of(name, Role.TRAINED), derive_seed(purpose, name)
        rows = rows[free[rows]]
        delivery.roles[rows[drawn(delivery.entries["group"][rows], seed, share)]] = Role.SCORED
        delivery.entries["seed"][rows], delivery.entries["share"][rows] = seed, share


def hold_out_for_calibration(delivery: Delivery, share: float, free: np.ndarray) -> None:
    """Hold out images of each class by their checksums, so that no seed and no class order changes them."""
    for name in delivery.rows:
        rows = delivery.of(name, Role.TRAINED)
        own = delivery.entries[rows := rows[free[rows]]]
        groups = own["group"][own["checksum"].astype(np.int64).argsort(kind="stable")]
        groups = groups[np.sort(np.unique(groups, return_index=True)[1])]
        chosen = groups[: min(int(len(groups) * share + 1e-9), MOST_HELD_OUT)]
        delivery.roles[rows[np.isin(own["group"], chosen)]] = Role.HELD_OUT


def keep_shots(delivery: Delivery, names: Iterable[str], count: int, seed: int | None) -> None:
    for name in names:
        rows = delivery.of(name, Role.TRAINED)
        delivery.roles[np.random.RandomState(derive_seed(seed, "shots", name)).permutation(rows)[count:]] = Role.UNUSED
        delivery.entries["share"][delivery.rows[name]] = 0  # The draw cannot be repeated without the others.


def _notices(*messages: tuple[int, str]) -> list[str]:
    return [text.format(counted(count, "image")) for count, text in messages if count]
