"""What one row of a table says of one picture."""

from dataclasses import dataclass
from pathlib import Path

from cil_lightning.common.errors import shortlist
from cil_lightning.data.readers.tables.matching import PictureIndex


@dataclass
class Entry:
    """The picture, label and split that one row gives."""

    file: Path
    place: str  # in the file, such as "line 3"
    written: str  # the path
    label: object = None  # None where the file gives none
    split: str | None = None  # as written
    pictures: tuple[Path, ...] = ()  # that it could mean
    domain: str | None = None  # as written

    @property
    def where(self) -> str:
        return f"{self.file}, {self.place}"

    @property
    def is_labelled(self) -> bool:
        return self.label not in (None, "")

    @property
    def is_found(self) -> bool:
        return len(self.pictures) == 1

    @property
    def picture(self) -> Path:
        """Where a missing one would lie."""
        return self.pictures[0] if self.is_found else self.file.parent / self.written.replace("\\", "/")

    def fault(self, index: PictureIndex) -> str:
        """Why its picture is not found."""
        start = f"{self.where} names {self.written!r}, which matches"
        if self.pictures:
            return f"{start} several pictures: {shortlist(self.pictures, 3)}. Write its folder and suffix too."
        if namesakes := index.namesakes(self.picture.stem):
            return f"{start} no picture, although there is {shortlist(namesakes, 1)}."
        others = f"has others, such as {shortlist(index.pictures[:1])}" if index.pictures else "has none"
        return f"{start} no picture. {index.root} {others}."
