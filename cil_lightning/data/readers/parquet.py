"""The `parquet` format: Hugging Face's layout, with encoded images in one column and labels in another."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from cil_lightning.common.errors import UserError, shortlist, suggest
from cil_lightning.config.settings import Dataset
from cil_lightning.data.listing import FoundSplit, Listing
from cil_lightning.data.pictures.decoding import Picture
from cil_lightning.data.readers.labels import LABEL_COLUMNS, all_unlabelled, class_name, distinct, domain_name
from cil_lightning.data.readers.split_names import SCORING, TRAINING, split_word, split_words

IMAGE_COLUMNS = ("img", "image")
# From a file's labels and the names that its schema gives to indices, the class of each row.
Naming = Callable[[Path, list[Any], list[str] | None], list[str]]


def read_parquet(root: Path, files: list[Path], options: Dataset) -> list[FoundSplit]:
    parts = []
    for word, members in ({"train": files} if root.is_file() else _by_split(root, files)).items():
        source = shortlist(
            (file.relative_to(root.parent if root.is_file() else root).as_posix() for file in members), 3
        )
        unlabelled = word in SCORING and all(_has_no_labels(file, options) for file in members)
        parts.append(
            FoundSplit(word, source, members, None if unlabelled else list_rows(members, options, _class_names))
        )
    return parts


def list_rows(files: list[Path], options: Dataset, naming: Naming) -> Listing:
    classes, names, domains, sources = [], [], [], list(files)
    for file in files:
        with _readable(file):
            sources += _named_files(file, _column(file, "image", options.image_column, IMAGE_COLUMNS))
            labels = naming(file, *_labels(file, _column(file, "label", options.label_column, LABEL_COLUMNS)))
            if options.domain_column:
                values, known = _labels(file, _column(file, "domain", options.domain_column, ()))
                domains += [domain_name(one, f"{file}, row {row}", known) for row, one in enumerate(values)]
        classes += labels
        names += [f"{file}, row {row}" for row in range(len(labels))]

    def pictures() -> Iterator[Picture]:
        for file in files:
            with _readable(file):
                column = _column(file, "image", options.image_column, IMAGE_COLUMNS)
                # By default the whole column would be read into memory first.
                reader = pq.ParquetFile(file, pre_buffer=False, buffer_size=2**20)
                for batch in reader.iter_batches(256, columns=[column]):
                    for cell in batch[column].to_pylist():
                        content = (cell.get("bytes") or cell.get("path")) if isinstance(cell, dict) else cell
                        yield file.parent / content if isinstance(content, str) else content or b""

    return Listing(classes, names, sources, pictures, domains)


def _by_split(root: Path, files: list[Path]) -> dict[str, list[Path]]:
    """A folder that holds all the files tells none from another, and counts only if no name below it does."""
    if not files:
        return {}
    shared = Path(os.path.commonpath([file.parent for file in files]))
    groups = defaultdict(list)
    for file in files:
        words = [word for name in file.relative_to(shared).parts if (word := split_word(name))]
        if len({word in TRAINING for word in words}) > 1 or (not words and len(split_words(file.name)) > 1):
            raise UserError(f"The path {file} names more than one split. Rename it or its folder.")
        groups[words[-1] if words else ""].append(file)
    if set(groups) == {""}:
        above = [word for name in shared.relative_to(root).parts if (word := split_word(name))]
        return {above[-1] if above else "train": files}
    return {word: members for word, members in groups.items() if word}


@contextmanager
def _readable(file: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{file} is not a readable Parquet file: {error}") from None


def _column(file: Path, role: str, chosen: str | None, usual: tuple[str, ...]) -> str:
    present = pq.read_schema(file).names
    for name in [chosen] if chosen else usual:
        if name in present:
            return name
    raise UserError(f"{file} has no {role} column. Set dataset.{role}_column. {suggest(chosen or '', present)}")


def _has_no_labels(file: Path, options: Dataset) -> bool:
    with _readable(file):
        present = pq.read_schema(file).names
        if not {*present} & {options.label_column, *LABEL_COLUMNS}:
            return True
        return all_unlabelled(_labels(file, _column(file, "label", options.label_column, LABEL_COLUMNS))[0])


def _named_files(file: Path, column: str) -> list[Path]:
    """The pictures that cells point at instead of holding them."""
    kind = pq.read_schema(file).field(column).type
    if pa.types.is_struct(kind) and "path" in kind.names:
        column, kind = f"{column}.path", kind.field("path").type
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if "string" not in str(kind) or pa.types.is_nested(kind):
        return []
    paths = pq.ParquetFile(file).read([column]).flatten().column(0).drop_null().to_pylist()
    return [file.parent / path for path in paths]


def _labels(file: Path, column: str) -> tuple[list[Any], list[str] | None]:
    table = pq.ParquetFile(file).read([column])
    described = json.loads((pq.read_schema(file).metadata or {}).get(b"huggingface", "{}"))
    return table[column].to_pylist(), described.get("info", {}).get("features", {}).get(column, {}).get("names")


def _class_names(file: Path, labels: list[Any], names: list[str] | None) -> list[str]:
    names = distinct(names or [])
    return [class_name(label, f"{file}, row {row}", names) for row, label in enumerate(labels)]
