"""One network's features on disk, by each image's pixels. Files are only ever added, so runs need no lock."""

import hashlib
import time
import uuid
from contextlib import suppress
from pathlib import Path

import numpy as np

from cil_lightning.common.errors import notice
from cil_lightning.common.files import atomic_file

FEATURE_CACHE_VERSION = 1
SECONDS_BETWEEN_WRITES = 10


def key_of(content: bytes | np.ndarray) -> bytes:
    return hashlib.sha256(content).digest()[:16]  # type: ignore[arg-type]


def remove_cached_features(folder: Path, checksums: np.ndarray) -> int:
    """Deletes each network's files that hold one of those images, whose key begins with its checksum."""
    removed = 0
    for file in folder.glob("*/*.rows"):
        with suppress(FileNotFoundError, PermissionError):
            content = file.read_bytes()
            # A row's width is not known here, but it is a multiple of four bytes.
            words = np.ndarray(max(len(content) // 4 - 1, 0), ">u8", content, strides=4)
            if np.isin(words, checksums).any():
                file.unlink()
                removed += 1
    return removed


class FeatureCache:
    """A file holds rows of a key and its features. Its name begins with a digest, so a damaged one is passed over."""

    def __init__(self, folder: Path, width: int) -> None:
        self._folder, self._row = folder, np.dtype([("key", "V16"), ("features", "<f4", (width,))])
        self._rows: dict[bytes, np.ndarray] = {}
        self._unwritten: list[bytes] = []
        self._files: set[Path] = set()
        self._written_at, self._writable = time.monotonic(), True

    def get(self, key: bytes) -> np.ndarray | None:
        return self._rows.get(key)

    def add(self, keys: list[bytes], features: np.ndarray) -> None:
        self._rows.update(zip(keys, features, strict=True))
        self._unwritten += keys
        if time.monotonic() - self._written_at > SECONDS_BETWEEN_WRITES:
            self.write()
            self.read()

    def read(self) -> None:
        """Take in what other runs have added."""
        for file in sorted(set(self._folder.glob("*.rows")) - self._files):
            self._files.add(file)
            with suppress(OSError):
                if file.name.startswith(key_of(content := file.read_bytes()).hex()):
                    rows = np.frombuffer(content, self._row)
                    self._rows.update(zip(rows["key"].tolist(), rows["features"], strict=True))

    def write(self) -> None:
        keys, self._unwritten, self._written_at = self._unwritten, [], time.monotonic()
        if not (keys and self._writable):
            return
        content = np.array([(key, self._rows[key]) for key in keys], self._row).tobytes()
        self._files.add(file := self._folder / f"{key_of(content).hex()}-{uuid.uuid4().hex[:8]}.rows")
        try:
            for folder in (self._folder.parent, self._folder):
                folder.mkdir(0o700, parents=True, exist_ok=True)
            with atomic_file(file, private=True) as stream:
                stream.write(content)
        except OSError as error:
            self._writable = False
            notice(f"The features are not kept for later runs: {error}.")
