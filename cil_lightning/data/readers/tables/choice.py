"""Decides which files give a data set's labels and splits. One that could is used or refused, never passed over."""

from glob import glob
from pathlib import Path

from cil_lightning.common.errors import UserError, shortlist, suggest
from cil_lightning.config.settings import Dataset
from cil_lightning.data.readers.split_names import SCORING, is_made_of, split_word, without_split
from cil_lightning.data.readers.tables.label_table import BY_FOLDERS, NONE_FOUND, LabelTable
from cil_lightning.data.readers.tables.matching import PictureIndex
from cil_lightning.data.readers.tables.text_files import TABLE_SUFFIXES
from cil_lightning.data.readers.tables.unread import UnreadTables, agreements, is_sidecar, name_a_column

# A manifest's name consists of these and a split's word, unlike test_predictions.csv.
NAME_TOKENS = {
    *("annotation", "annotations", "data", "files", "ground", "images"),
    *("label", "labels", "list", "metadata", "partition", "set", "split", "splits", "truth"),
}
ROBOFLOWS = "_classes.csv"  # Without the underscore, it would be a list of the classes.


def is_manifest_name(file: Path) -> bool:
    return file.name == ROBOFLOWS or is_made_of(file.stem, NAME_TOKENS)


def choose_tables(files: list[Path], index: PictureIndex, options: Dataset) -> list[LabelTable]:
    readable = [file for file in files if file.suffix.lower() in TABLE_SUFFIXES and not is_sidecar(file, index)]
    wanted = _named(options.tables, index.root) if options.tables else list(filter(is_manifest_name, readable))
    tables = [LabelTable(file, index, options) for file in wanted]
    chosen = [table for table in tables if _is_about_pictures(table, index, bool(options.tables))]
    by_column = any(table.has_labels for table in chosen if table.has_header or not options.label_column)
    if (options.label_column or options.image_column) and not (by_column or options.tables):
        chosen += _with_named_columns(sorted({*readable} - {*wanted}), index, options)
    if not any(table.has_labels for table in chosen):
        for table in chosen:
            _refuse_unread_labels(table, options.label_column)
    rest = sorted({*files} - {*wanted, *(table.file for table in chosen)})
    if rest and options.is_vetted and not options.tables:
        _ask_about_the_rest(rest, chosen, index, options)
    return chosen if any(table.has_labels or table.has_splits for table in chosen) else []


def _named(patterns: list[str], root: Path) -> list[Path]:
    names = {one: [one] if (root / one).is_file() else glob(one, root_dir=root, recursive=True) for one in patterns}
    found = {one: [root / name for name in sorted(own)] for one, own in names.items()}
    if missing := [one for one, files in found.items() if not files or not all(map(Path.is_file, files))]:
        raise UserError(f"{root} has no file {shortlist(missing)}. Mend dataset.tables, or set it to null.")
    return list(dict.fromkeys(file for files in found.values() for file in files))


def _ask_about_the_rest(files: list[Path], chosen: list[LabelTable], index: PictureIndex, options: Dataset) -> None:
    folders = {
        name for folder in {one.parent for one in index.pictures} for name in folder.relative_to(index.root).parts
    }
    has_splits = any(table.has_splits for table in chosen) or any(split_word(name) in SCORING for name in folders)
    has_labels = any(table.has_labels for table in chosen) or any(
        file.suffix == ".cls" and is_sidecar(file, index) for file in files
    )
    if not (has_labels and has_splits):
        unread = UnreadTables(files, index, options)
        if not has_labels:
            unread.refuse_labels(chosen, list(filter(is_manifest_name, files)))
        if not has_splits:
            unread.refuse_splits(chosen)


def _is_about_pictures(table: LabelTable, index: PictureIndex, is_named: bool) -> bool:
    """False for a file that can be no more than notes, or the names of the classes."""
    if not len(table):
        raise UserError(f"{table.file} has no rows. Restore it. {BY_FOLDERS}")
    named = table.first_file_name()
    if not (is_named or named or table.has_splits or _has_recurring_values(table)):
        found = sum(entry.is_found for entry in table.entries)
        # The numbers of a list of classes may happen to be those of pictures, but not of most of them.
        numbered = all(entry.written.isdecimal() for entry in table.entries) and 2 * found < len(index.pictures)
        return 2 * found > len(table) and not numbered
    if table.entries:
        return True
    sign = f"{named}, and " if named else ""
    raise UserError(
        f"In {table.file}, {sign}no column ({shortlist(table.columns)}) is known to name the pictures of {index.root}. "
        f"Set dataset.image_column to the one that should. {BY_FOLDERS}"
    )


def _has_recurring_values(table: LabelTable) -> bool:
    return any(2 * len({*cells} - {""}) <= sum(map(bool, cells)) for cells in table.spare_columns().values())


def _refuse_unread_labels(table: LabelTable, wanted: str | None) -> None:
    """The folders are about to become the classes, so the table must be known to hold no others."""
    if wanted and table.has_header:
        raise UserError(f"{table.file} has no labels in a column '{wanted}'. {suggest(wanted, table.columns)}")
    if not table.finds_pictures and split_word(table.file.stem) not in SCORING:
        raise UserError(f"{table.entries[0].fault(table.index)} {NONE_FOUND}")
    if table.has_header and table.label_column and split_word(table.file.stem) not in SCORING:
        raise UserError(f"The column '{table.label_column}' of {table.file} is empty. Fill it in. {BY_FOLDERS}")
    if doubtful := [name for name, agreement in agreements(table) if agreement < 1]:
        raise UserError(
            f"{table.file} lists pictures, and may hold their labels. If so, {name_a_column(doubtful)} {BY_FOLDERS}"
        )


def _with_named_columns(files: list[Path], index: PictureIndex, options: Dataset) -> list[LabelTable]:
    tables, faults = [], []
    for file in files:
        try:
            table = LabelTable(file, index, options)
            tables += [table] * bool(table.has_header and table.entries)
        except UserError as fault:
            faults += [fault] * (file.suffix.lower() != ".txt")
    labelled = [table for table in tables if table.has_labels]
    if faults and not labelled:
        raise faults[0]
    if len({without_split(table.file.stem) for table in labelled}) > 1:
        raise UserError(
            f"{shortlist(table.file for table in labelled)} each have those columns. Name the files to read in "
            "dataset.tables, which takes patterns too."
        )
    return labelled or [table for table in tables if table.finds_pictures]
