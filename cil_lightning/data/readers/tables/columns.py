"""Tells which column of a table names the pictures, and which gives the splits."""

from cil_lightning.common.errors import UserError, shortlist, suggest
from cil_lightning.data.readers.labels import LABEL_COLUMNS
from cil_lightning.data.readers.split_names import SCORING, TRAINING, split_word, tokens
from cil_lightning.data.readers.tables.matching import SAMPLE, PictureIndex
from cil_lightning.data.readers.tables.text_files import FILE_NAME, TextTable, plain

# Each in order of preference.
PATH_COLUMNS = (
    *("file_name", "filename", "file", "path", "file_path", "filepath"),
    *("image_path", "image", "img", "image_id", "image_name", "id"),
)
CLASS_COLUMNS = (*LABEL_COLUMNS, "class_name", "category", "target")
SPLIT_COLUMNS = ("split", "set", "subset", "partition", "is_valid")
COUNTERS = ("", "index", "unnamed:_0")  # as pandas writes them
FLAGS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}


def column_called(table: TextTable, chosen: str | None, usual: tuple[str, ...] = ()) -> str | None:
    present = {plain(column): column for column in table.columns}
    return next((present[name] for name in ([plain(chosen)] if chosen else usual) if name in present), None)


def path_column(table: TextTable, chosen: str | None, index: PictureIndex) -> str | None:
    """The chosen one, or else the one whose cells name pictures. Numbers may do so by chance."""
    samples = {name: table.texts(name)[:SAMPLE] for name in table.columns if plain(name) not in COUNTERS}
    naming = [name for name, cells in samples.items() if _name_pictures(cells, index)]
    if chosen:
        if naming and not column_called(table, chosen):
            raise UserError(f"{table.file} has no column '{chosen}'. {suggest(chosen, naming)}")
        return column_called(table, chosen)
    usual = column_called(table, None, PATH_COLUMNS)
    worded = [name for name in naming if not all(map(str.isdecimal, samples[name]))]
    if usual in worded or not index.searching or (not worded and usual not in naming):
        return usual
    if len(worded) == 1:
        return worded[0]
    if worded or any(
        list(map(index.namesakes, samples[one])) != list(map(index.namesakes, samples[naming[0]])) for one in naming
    ):
        raise UserError(
            f"The columns {shortlist(naming)} of {table.file} name pictures. Set dataset.image_column to one."
        )
    return usual


def _name_pictures(cells: list[str], index: PictureIndex) -> bool:
    return 2 * sum(bool(FILE_NAME.fullmatch(one) or index.namesakes(one)) for one in {*cells}) > len(cells)


def split_column(table: TextTable, candidates: list[str]) -> str | None:
    """One of the usual names, or else the one candidate that holds only splits."""
    if usual := column_called(table, None, SPLIT_COLUMNS):
        return usual
    words = {name: set(map(split_word, {*splits_in(table, name)} - {""})) for name in candidates}
    found = [name for name, own in words.items() if None not in own and own & {*TRAINING} and own & {*SCORING}]
    if len(found) > 1:
        raise UserError(f"The columns {shortlist(found)} of {table.file} each give splits. Call the right one 'split'.")
    return found[0] if found else None


def splits_in(table: TextTable, column: str) -> list[str]:
    """A column such as `is_test` or `train` holds flags. One called `valid` may mean something else."""
    cells, word = table.texts(column), split_word(column)
    if not word or not ("is" in tokens(column) or word in ("train", "test")):
        return cells
    meaning = {True: word, False: "test" if word in TRAINING else "train"}
    return [meaning[FLAGS[cell.lower()]] if cell.lower() in FLAGS else cell for cell in cells]
