"""Names in any script for figures: in an installed font that has their letters, or else as a number with a key."""

import re
from contextlib import suppress
from functools import cache

import matplotlib
from matplotlib import font_manager
from matplotlib.font_manager import FontProperties
from matplotlib.ft2font import FT2Font

from cil_lightning.common.errors import notice
from cil_lightning.common.text import visible
from cil_lightning.reporting.grids import Grid, csv_file
from cil_lightning.reporting.output_folder import OutputFolder

KEY_FILE = "figure_names.csv"
# These claim characters that they draw as boxes or blanks, or only in colour, which matplotlib cannot.
STAND_INS = re.compile(r"last ?resort|blank|notdef|color", re.IGNORECASE)


class Lettering:
    """It adds to matplotlib's `font.family`, so it belongs within an `rc_context`."""

    def __init__(self) -> None:
        self.marks: dict[str, str] = {}  # by the text that each stands for
        self._drawable = {character for family in matplotlib.rcParams["font.family"] for character in _drawn_by(family)}

    def legible(self, text: str) -> str:
        text = visible(text)
        while (missing := set(text) - self._drawable) and (family := _best_family(frozenset(missing))):
            matplotlib.rcParams["font.family"] = [*matplotlib.rcParams["font.family"], family]
            self._drawable |= _drawn_by(family)
        if not missing:
            return text
        word = f"[{re.escape(''.join(missing))}]+"
        return re.sub(f"{word}([ \u200c\u200d]+{word})*", lambda found: self._mark(found[0]), text)

    def write_key(self, folder: OutputFolder) -> Grid | None:
        if not self.marks:
            return None
        rows = [(mark, text) for text, mark in self.marks.items()]
        file = folder.write(KEY_FILE, csv_file([("mark", "text"), *rows]))
        notice(
            f"No installed font has the letters of some names, so the figures show numbers, which {file} explains. "
            "To see the names, install a font for their script, such as Noto Sans, and repeat the command."
        )
        return Grid.plain("Names that the figures show as numbers", ["In the figures", "Text"], rows)

    def _mark(self, text: str) -> str:
        return self.marks.setdefault(text, f"«{len(self.marks) + 1}»")


@cache
def _best_family(characters: frozenset[str]) -> str | None:
    """The first font that has them all, or else the one that has most."""
    best, most = None, 0
    for family, (file, face) in _installed().items():
        if (count := len(characters & _characters(file, face))) > most and characters & _drawn_by(family):
            best, most = family, count
        if most == len(characters):
            break
    return best


@cache
def _installed() -> dict[str, tuple[str, int]]:
    """The file and face of each family's regular font, those without serifs first."""
    manager = font_manager.fontManager
    # matplotlib's stored list lacks the fonts that were installed after its first use.
    for file in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}):
        with suppress(OSError, RuntimeError, ValueError):
            manager.addfont(file)
    regular = [font for font in manager.ttflist if font.style == "normal" and font.weight in (400, "normal")]
    regular.sort(key=lambda font: ("Sans" not in font.name, font.name))
    return {font.name: (font.fname, font.index) for font in regular if not STAND_INS.search(font.name)}


def _drawn_by(family: str) -> frozenset[str]:
    font = font_manager.findfont(FontProperties(family=[family]))
    return _characters(font.path, font.face_index)


@cache
def _characters(file: str, face: int) -> frozenset[str]:
    try:
        return frozenset(map(chr, FT2Font(file, face_index=face).get_charmap()))
    except (OSError, RuntimeError):  # It was removed since matplotlib listed it.
        return frozenset()
