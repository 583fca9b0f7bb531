"""How figures look and are saved."""

import io
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from unicodedata import east_asian_width

import matplotlib
from matplotlib.figure import Figure
from matplotlib.text import Text

from cil_lightning.reporting.figures.lettering import Lettering
from cil_lightning.reporting.output_folder import OutputFolder

# Okabe and Ito's palette for colour-blind readers. Markers and dashes repeat it for print in grey.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
MARKERS = "os^Dv<>PXph*"
DASHES = ("-", "--", "-.", ":")

_lettering: ContextVar[Lettering | None] = ContextVar("lettering", default=None)


@contextmanager
def print_style() -> Iterator[Lettering]:
    """Gives the lettering of the figures that are drawn within, whose key must be written after them."""
    with matplotlib.rc_context(
        {
            "font.size": 8,
            "axes.titlesize": 8,
            "figure.titlesize": 9,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
            "savefig.dpi": 200,
            "text.parse_math": False,  # A $ in a name is a $.
        }
    ):
        token = _lettering.set(lettering := Lettering())
        try:
            yield lettering
        finally:
            _lettering.reset(token)


def legible(text: str) -> str:
    """Every text of the user's goes through this, or through `wrapped` or `shortened`, on its way into a figure."""
    return lettering.legible(text) if (lettering := _lettering.get()) else text


def wrapped(label: str, width: int = 30, lines: int = 4) -> str:
    label = legible(label).replace(" †", "\N{NO-BREAK SPACE}†")
    return textwrap.fill(label, _fitting(label, width), max_lines=lines)


def shortened(label: str, width: int) -> str:
    label = legible(label)
    most = _fitting(label, width)
    return label if len(label) <= most else f"{label[: most // 2]}…{label[most // 2 + 1 - most :]}"


def _fitting(text: str, width: int) -> int:
    """How many of its characters take the room of `width` Latin ones."""
    wide = sum(east_asian_width(character) in "WF" for character in text)
    return width * len(text) // (len(text) + wide) if wide else width


def save(figure: Figure, folder: OutputFolder, stem: str) -> bytes:
    """Write the PDF and the PNG, and return the PNG."""
    png, pdf = io.BytesIO(), io.BytesIO()
    # Axes make their titles and labels before they are told the text, and so before its fonts are known.
    for text in figure.findobj(Text):
        text.set_fontfamily(matplotlib.rcParams["font.family"])
    figure.savefig(png, format="png")
    figure.set_layout_engine("none")  # Laying out once is enough.
    figure.savefig(pdf, format="pdf")
    folder.write(f"{stem}.pdf", pdf.getvalue())
    folder.write(f"{stem}.png", png.getvalue())
    return png.getvalue()
