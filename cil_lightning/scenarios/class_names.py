"""Refuses a delivery whose classes may not be those that its user means."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sized
from pathlib import Path
from unicodedata import normalize

import numpy as np

from cil_lightning.common.errors import UserError, is_text, shortlist
from cil_lightning.config.settings import Dataset, Settings
from cil_lightning.data.readers.discovery import Layout
from cil_lightning.data.readers.split_names import split_words, tokens
from cil_lightning.scenarios.delivery import Delivery
from cil_lightning.scenarios.ledger import Role, places_in

# What a split's name may hold besides its word.
FILLERS = {"set", "sets", "split", "data", "dataset", "image", "images", "img", "imgs"}
# What a table shows where it has no value.
PLACEHOLDER = re.compile(r"-1|n/a|#[A-Z/0]+[!?]")


def is_meant_as_new(name: str, options: Dataset) -> bool:
    return options.new_classes == "all" or name in options.new_classes


def refuse_undecodable(delivery: Delivery) -> None:
    faulty = {name: rows for name, rows in delivery.rows.items() if not is_text(name)}
    if paths := [ascii(delivery.paths[rows[0]] if len(rows) else name) for name, rows in faulty.items()]:
        raise UserError(
            f"The class folders of these images have names that are not UTF-8: {shortlist(paths)}. Rename them."
        )


def refuse_placeholders(delivery: Delivery, known: Collection[str], options: Dataset) -> None:
    for name, rows in delivery.rows.items():
        if PLACEHOLDER.fullmatch(name) and len(rows) and name not in known and not is_meant_as_new(name, options):
            raise UserError(
                f"{delivery.paths[rows[0]]} is labelled '{name}', which names no class. Mend or remove its row."
            )


def respellings(rows: Mapping[str, Sized], known: Collection[str], options: Dataset) -> dict[str, str]:
    """A word that a table has in two cases is one class: the known one, or else as most rows spell it."""
    spellings = defaultdict(list)
    for name in dict.fromkeys([*known, *sorted(rows, key=lambda name: (-len(rows[name]), name.swapcase()))]):
        # A and a, or Cm and CM, are as likely to be two.
        if sum(map(str.isalpha, name)) >= 3 and (name in known or not is_meant_as_new(name, options)):
            spellings[name.casefold()].append(name)
    return {
        name: first
        for first, *others in spellings.values()
        if not any(other in known for other in others)
        for name in others
    }


def refuse_lookalikes(names: Collection[str], known: Collection[str], options: Dataset) -> None:
    """`known` has former names too."""
    spellings = defaultdict(list)
    for name in dict.fromkeys([*known, *sorted(names, key=lambda name: (is_meant_as_new(name, options), name))]):
        # A sign, or what parts two numbers, makes another name.
        spellings[re.sub(r"(?<=\D)[\s_-]+|[\s_-]+(?=\D|$)", "", normalize("NFKC", name).casefold())].append(name)
    alike = {
        name: first
        for first, *others in spellings.values()
        for name in others
        if name not in known and not is_meant_as_new(name, options)
    }
    if alike:
        listed = "[{}]".format(",".join(f'"{name}"' for name in alike)) if len(alike) <= 10 else "all"
        raise UserError(
            f"These classes differ only in case or spacing: {shortlist(f'{a} beside {b}' for a, b in alike.items())}. "
            f"If they are one class, spell them alike. If not, add 'dataset.new_classes={listed}'."
        )


def refuse_missing_table(layout: Layout, settings: Settings) -> None:
    """An extension inherits its parent's columns, and may come in class folders all the same."""
    options = settings.dataset
    asked = not settings.inherited or "dataset.label_column" in settings.origin.overridden
    reads_tables = (options.format, options.layout) == ("folder", "auto")
    if asked and options.label_column and reads_tables and not layout.manifests.from_columns:
        raise UserError(
            f"No CSV, TSV or JSON Lines file in {options.root} lists its pictures with a column "
            f"'{options.label_column}'. Point dataset.root at the folder that has the table, or drop that key."
        )


def refuse_class_as_split(layout: Layout, options: Dataset, known: Collection[str], new: Collection[str]) -> None:
    """Only a delivery can be a single class, whose folder may then pass for a split."""
    if layout.test or not layout.train.source.endswith("/") or all(name in known for name in new):
        return
    folder = Path(layout.train.source)
    for name in filter(split_words, folder.parts):
        if name in known or any(token not in FILLERS and not split_words(token) for token in tokens(name)):
            raise UserError(
                f"{name}/ could be one class, or a split with the classes {shortlist(sorted(new))}. If it is a class, "
                f"add dataset.layout=classes. If it is a split, set dataset.root={Path(options.root or '', folder)}."
            )


def refuse_conflicts(delivery: Delivery) -> None:
    rows = np.flatnonzero(delivery.roles != Role.UNUSED)
    checksums, labels = (delivery.entries[column] for column in ("checksum", "label"))
    firsts = rows[places_in(checksums[rows], checksums[rows])]
    if len(pairs := np.column_stack([firsts, rows])[labels[firsts] != labels[rows]]):
        lines = "".join(f"\n  {delivery.paths[one]} = {delivery.paths[other]}" for one, other in pairs.tolist())
        raise UserError(f"These pictures are in two classes:{lines}\nKeep each in one.")
