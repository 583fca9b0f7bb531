"""Finds the pictures below a folder, among other files, junk and our own outputs."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from more_itertools import chunked
from PIL import Image

from cil_lightning.common.errors import notice, shortlist
from cil_lightning.common.files import UNDER_WAY
from cil_lightning.common.written import REGISTER
from cil_lightning.data.pictures.decoding import SUFFIXES
from cil_lightning.data.pictures.own_outputs import is_run, outputs_in

# What operating systems and file servers keep on a drive, in lower case.
JUNK_FOLDERS = {
    *("__macosx", "__pycache__", "$recycle.bin", "system volume information", "found.000", "lost+found", "lost.dir"),
    *("@eadir", "@recycle", "#recycle", "#snapshot"),
}


def is_junk(name: str) -> bool:
    return name.startswith(".") or name.lower() in JUNK_FOLDERS


def is_picture(file: Path) -> bool:
    return file.suffix.lower() in SUFFIXES


def has_picture_content(file: Path) -> bool:
    """Only our own formats are tried: Pillow also claims videos, HDF5 and PostScript."""
    formats = [name for suffix, name in Image.registered_extensions().items() if suffix in SUFFIXES]
    try:
        with Image.open(file, formats=list(dict.fromkeys(formats))):
            return True
    except Exception:  # Pillow's readers raise many types on what only begins like a picture.
        return False


def find_pictures(folder: Path) -> Iterator[Path]:
    return filter(is_picture, find_files(folder))


def pictures_to_predict(folder: Path, skipped: list[Path] | None = None) -> Iterator[Path]:
    """Pictures of any name. All else is appended to `skipped`, or without that, counted in a notice."""
    others = [] if skipped is None else skipped
    for file in find_files(folder, others.append):
        # A link that leads nowhere is reported as unreadable, but a pipe would never end.
        readable = file.is_file() or not file.exists()
        if readable and (is_picture(file) or has_picture_content(file)):
            yield file
        else:
            others.append(file)
    if others and skipped is None:
        names = shortlist(repr(str(path.relative_to(folder)) + "/" * path.is_dir()) for path in others)
        notice(f"Skipped {len(others):,} in {folder}, as not pictures, hidden, or written by cil_lightning: {names}.")


def find_files(
    folder: Path, pass_over: Callable[[Path], None] = lambda _: None, _above: tuple[str, ...] = ()
) -> Iterator[Path]:
    """Every file and dangling link below a folder, in bounded memory: names are sorted 10,000 at a time.

    `pass_over` is told of the junk and of our own outputs, which are left out.
    """
    real = os.path.realpath(folder)
    if real in _above:
        return
    is_output = outputs_in(folder)
    with os.scandir(folder) as entries:
        for chunk in chunked(entries, 10_000):
            for entry in sorted(chunk, key=lambda entry: entry.name):
                if entry.name.startswith((REGISTER, UNDER_WAY)):
                    continue
                path, is_folder = Path(entry.path), os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
                if is_junk(entry.name) or (is_run(path) if is_folder else is_output(entry.name)):
                    pass_over(path)
                elif is_folder:
                    yield from find_files(path, pass_over, (*_above, real))
                else:
                    yield path
