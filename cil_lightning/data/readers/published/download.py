"""Fetches and unpacks an archive, once, however many processes ask for it."""

import hashlib
import shutil
import tempfile
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from filelock import FileLock
from tqdm import tqdm

from cil_lightning.common.errors import UserError


def download(url: str, md5: str | None, folder: Path) -> None:
    """Unpack the archive's folder of the same name as `folder`, which appears whole or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        if folder.exists():
            return
        archive = Path(scratch, url.rpartition("/")[2])
        cure = f"Fetch it yourself and unpack it as {folder}, or point dataset.root at your copy."
        try:
            _fetch(url, archive)
        except (OSError, HTTPException, ValueError) as error:
            raise UserError(f"{folder} is missing and {url} could not be downloaded ({error}). {cure}") from None
        with archive.open("rb") as stream:
            found = hashlib.file_digest(stream, "md5").hexdigest()
        if md5 and found != md5:
            raise UserError(f"The download of {url} has the checksum {found}, not {md5}. {cure}")
        if archive.suffix == ".zip":
            shutil.unpack_archive(archive, scratch)
        else:
            shutil.unpack_archive(archive, scratch, filter="data")
        Path(scratch, folder.name).rename(folder)


def _fetch(url: str, target: Path) -> None:
    with urlopen(url, timeout=30) as response, target.open("wb") as file:
        size = int(response.headers.get("Content-Length", 0)) or None
        with tqdm.wrapattr(response, "read", total=size, desc=f"Downloading {target.name}") as stream:
            shutil.copyfileobj(stream, file)
