"""The `parquet` format: Hugging Face's layout, with encoded images in one column and labels in another."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from cil_lightning.data.listing import SPLIT_NAMES, Listing, SplitName, clean_name
from cil_lightning.data.pictures import Picture, is_litter
from cil_lightning.errors import UserError, suggest
from cil_lightning.settings import Dataset

IMAGE_COLUMNS = ("img", "image")
LABEL_COLUMNS = ("fine_label", "label", "labels", "class")


def read_parquet(root: Path, split: SplitName, options: Dataset) -> Listing | None:
    files = _files_of(root, split)
    if not files:
        if split == "train":
            raise UserError(f"{root} holds no training files. Expected train*.parquet, and test*.parquet if any.")
        return None
    classes, names = [], []
    for file in files:
        try:
            _column(file, "image", options.image_column, IMAGE_COLUMNS)
            labels = _class_names(file, _column(file, "label", options.label_column, LABEL_COLUMNS))
        except pa.ArrowException as error:
            raise UserError(f"{file} is not a readable Parquet file: {error}") from None
        classes += labels
        names += [f"{file}, row {row}" for row in range(len(labels))]

    def pictures() -> Iterator[Picture]:
        for file in files:
            column = _column(file, "image", options.image_column, IMAGE_COLUMNS)
            # By default the whole column would be read into memory first.
            reader = pq.ParquetFile(file, pre_buffer=False, buffer_size=2**20)
            for batch in reader.iter_batches(256, columns=[column]):
                for cell in batch[column].to_pylist():
                    content = (cell.get("bytes") or cell.get("path")) if isinstance(cell, dict) else cell
                    yield file.parent / content if isinstance(content, str) else content or b""

    return Listing(classes, names, files, pictures)


def _files_of(root: Path, split: SplitName) -> list[Path]:
    if root.is_file():
        return [root] if split == "train" else []
    words = {
        file: set(re.split(r"[^a-z]+", str(file.relative_to(root)).lower()))
        for file in sorted(root.rglob("*.parquet"))
        if file.is_file() and not any(map(is_litter, file.relative_to(root).parts))
    }
    for name in SPLIT_NAMES[split]:
        if files := [file for file in words if name in words[file]]:
            return files
    unsplit = not any(found & {*SPLIT_NAMES["train"], *SPLIT_NAMES["test"]} for found in words.values())
    return list(words) if unsplit and split == "train" else []


def _column(file: Path, role: str, chosen: str | None, usual: tuple[str, ...]) -> str:
    present = pq.read_schema(file).names
    for name in [chosen] if chosen else usual:
        if name in present:
            return name
    raise UserError(f"{file} has no {role} column. Set dataset.{role}_column. {suggest(chosen or '', present)}")


def _class_names(file: Path, column: str) -> list[str]:
    table = pq.read_table(file, columns=[column])
    described = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    names = described.get("info", {}).get("features", {}).get(column, {}).get("names")
    classes = []
    for row, label in enumerate(table[column].to_pylist()):
        if label is None or label == -1 or (names and label not in range(len(names))):
            raise UserError(f"{file}, row {row} has no valid label ({label}). Label it, or move the file away.")
        classes.append(clean_name(str(names[label] if names else label)))
    return classes
