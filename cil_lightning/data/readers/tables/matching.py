"""Finds the picture that each row of a table names."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import takewhile
from pathlib import Path

from cil_lightning.data.listing import clean_name
from cil_lightning.data.readers.split_names import SCORING, TRAINING, same_split, split_word
from cil_lightning.data.readers.tables.text_files import FILE_NAME

SAMPLE = 1000  # of a table's rows, on which the readings are tried
Reading = Callable[[str], list[Path]]  # from a path as it was written, the pictures that it could mean


class PictureIndex:
    """All of a table's paths are read in one way: the strictest of those that find the most pictures."""

    def __init__(self, root: Path, pictures: list[Path], searching: bool = True) -> None:
        """Without `searching`, columns must have their usual names, and paths start from a likely folder."""
        self.root, self.pictures, self.searching = root, pictures, searching
        self._by_tail = cache(self._index)

    def match(self, file: Path, written: Sequence[str], split: str | None = None) -> list[list[Path]]:
        """For each row, its picture; or none, or several."""
        paths = [clean_name(path).replace("\\", "/") for path in written]
        sample = list(dict.fromkeys(paths[:: max(len(paths) // SAMPLE, 1)]))
        ranked = []
        for reading in self._readings(file, paths, split):
            found = list(map(reading, sample))
            ranked.append((len({one[0] for one in found if len(one) == 1}), sum(map(bool, found)), reading))
            if ranked[-1][0] == len(sample):
                break
        return list(map(max(ranked, key=lambda one: one[:2])[2], paths))

    def namesakes(self, path: str) -> list[Path]:
        """The pictures with that file name, in any folder."""
        return self._by_tail(1).get(re.split(r"[/\\]", clean_name(path))[-1].casefold(), [])

    def _readings(self, file: Path, paths: list[str], split: str | None) -> Iterator[Reading]:
        near = [file.parent, self.root, *([file.parent.parent] if file.parent != self.root else [])]
        folders = [path for path in sorted(file.parent.iterdir()) if split_word(path.name) and path.is_dir()]
        words = [split or "", split_word(file.stem) or "train"]
        own = [folder for word in words for folder in folders if same_split(split_word(folder.name), word)]
        for start in dict.fromkeys([*own, *near, *(folder / "images" for folder in near)]):
            yield partial(self._from, start)
        if self.searching:
            # The folders that all the paths begin with may be those of another machine.
            parents = map(_parts, {path.rpartition("/")[0] for path in paths if "/" in path})
            shared = list(takewhile(lambda names: len({*names}) == 1, zip(*parents, strict=False)))
            for dropped in range(len(shared) + 1):
                for folder in dict.fromkeys([*own, file.parent, self.root]):
                    yield partial(self._below, folder, dropped, (split or split_word(file.stem)) in TRAINING)

    def _from(self, start: Path, path: str) -> list[Path]:
        whole = os.path.normpath(os.path.join(start, path))
        found = _closest(self._by_tail(0).get(clean_name(whole).casefold(), []), path, self.searching)
        # A table may also name a picture outside the root.
        return found or [Path(whole)] * bool(FILE_NAME.fullmatch(path) and os.path.isfile(whole))

    def _below(self, folder: Path, dropped: int, training: bool, path: str) -> list[Path]:
        if not (tail := _parts(path)[dropped:]):
            return []
        found = [
            picture
            for picture in self._by_tail(len(tail)).get("/".join(tail).casefold(), [])
            if picture.is_relative_to(folder)
            and not (training and split_word(picture.relative_to(folder).parts[0]) in SCORING)
        ]
        return _closest(found, "/".join(tail), True)

    def _index(self, depth: int) -> dict[str, list[Path]]:
        """The pictures by the last parts of their paths (0 is all), in lower case, with and without the suffix."""
        index = defaultdict(list)
        for picture in self.pictures:
            key = clean_name("/".join(picture.parts[-depth:]) if depth else os.path.normpath(picture)).casefold()
            index[key].append(picture)
            index[key.rpartition(".")[0]].append(picture)
        return index


def _parts(path: str) -> list[str]:
    return [part for part in path.split("/") if part not in ("", ".")]


def _closest(pictures: list[Path], path: str, in_any_case: bool) -> list[Path]:
    """The candidates whose names are spelled just as the path is, or else all of them."""
    if len(pictures) < 2 and in_any_case:
        return pictures
    tail = os.path.normpath(path).lstrip("./")
    for spelled in (str, lambda picture: str(picture.with_suffix(""))):
        if exact := [picture for picture in pictures if clean_name(spelled(picture)).endswith(tail)]:
            return exact
    return pictures if in_any_case else []
