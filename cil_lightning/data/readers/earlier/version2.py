"""What runs with `dataset.layout_version` 2 or less passed over. Only they use it, to go on with the same images."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from PIL import ImageOps

from cil_lightning.common.errors import UserError
from cil_lightning.config.settings import Dataset
from cil_lightning.data.pictures.decoding import Picture, open_picture
from cil_lightning.data.readers.split_names import is_made_of
from cil_lightning.data.readers.tables.columns import PATH_COLUMNS
from cil_lightning.data.readers.tables.label_table import LabelTable
from cil_lightning.data.readers.tables.manifests import Manifests, read_manifests
from cil_lightning.data.readers.tables.matching import PictureIndex
from cil_lightning.data.readers.tables.text_files import numbered_lines, plain, read_text

NAME_TOKENS = {"annotations", "data", "files", "images", "labels", "list", "metadata", "set", "split"}
LARGEST_PNG_CHUNK = 2**20


def manifests_then(root: Path, pictures: list[Path], others: list[Path], options: Dataset) -> Manifests:
    """Tables of the usual names, or else lists, if their paths are whole. Such a run's fingerprint guards the rest."""
    index = PictureIndex(root, pictures, searching=False)
    if any(file.name == "image_class_labels.txt" for file in others):
        return read_manifests(index, others, options)
    named = [file for file in others if is_made_of(file.stem, NAME_TOKENS)]
    for suffixes in ((".csv", ".tsv", ".jsonl"), (".txt",)):
        files = [file for file in named if file.suffix.lower() in suffixes and _finds_pictures(file, index, options)]
        with suppress(UserError):
            if (found := read_manifests(index, files, options)).parts:
                return found
    return Manifests()


def _finds_pictures(file: Path, index: PictureIndex, options: Dataset) -> bool:
    with suppress(UserError):
        table = LabelTable(file, index, options)
        known = options.image_column or plain(table.path_column or "") in PATH_COLUMNS
        return bool(known) and _had_its_header(table) and table.finds_pictures
    return False


def _had_its_header(table: LabelTable) -> bool:
    """A .txt file had none, and a CSV's was its first line."""
    if (suffix := table.file.suffix.lower()) in (".txt", ".jsonl"):
        return table.has_header == (suffix == ".jsonl")
    first = next((line for _, line in numbered_lines(read_text(table.file)) if not line.startswith("sep=")), "")
    return table.has_header and table.path_column in (cell.strip('" ') for cell in re.split("[,;\t]", first))


def skips_as_then(options: Dataset) -> bool:
    return options.layout_version <= 2 and options.skip_unreadable


def readable_then(pictures: Iterable[Picture], options: Dataset) -> Iterator[Picture]:
    """The pictures, with those made unreadable that such a run skipped as unreadable."""
    skipping = skips_as_then(options)
    return (b"" if skipping and isinstance(one, Path | bytes) and not _was_readable(one) else one for one in pictures)


def _was_readable(picture: Path | bytes) -> bool:
    with suppress(Exception), open_picture(picture) as image:
        ImageOps.exif_transpose(image)
        largest = max((len(value) for value in image.info.values() if isinstance(value, str | bytes)), default=0)
        return image.format != "HEIF" and not (image.format == "PNG" and largest > LARGEST_PNG_CHUNK)
    return False
