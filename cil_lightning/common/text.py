"""Keeps a user's text from acting as anything else: a line break, a terminal's command, a row or a formula."""

import re
from collections.abc import Iterable
from itertools import groupby

# Control characters, line separators, overrides of the writing direction, and bytes of a name that is not UTF-8.
UNPRINTABLE = r"\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"


def visible(text: str) -> str:
    """The text, with what cannot be printed spelled as in Python."""
    return re.sub(f"[{UNPRINTABLE}]", lambda found: found[0].encode("unicode_escape").decode(), text)


def csv_line(values: Iterable[object]) -> str:
    return ",".join("" if one is None else _cell(one) if isinstance(one, str) else str(one) for one in values) + "\n"


def _cell(text: str) -> str:
    # An apostrophe stops a spreadsheet from running the cell as a formula.
    if re.match(rf"[\s{UNPRINTABLE}]*[=+\-@]", text):
        text = f"'{text}"
    # The csv module leaves carriage returns, tabs and semicolons unquoted, and spreadsheets split at them.
    return '"' + text.replace('"', '""') + '"' if re.search(f'[",;{UNPRINTABLE}]', text) else text


def counted(count: int, noun: str) -> str:
    """As in 1 image, or 2,000 images."""
    return f"{count:,} {noun}{'s' * (int(count) != 1)}"


def sizes_text(task_sizes: list[int]) -> str:
    """As in 50 + 5×10."""
    first, *later = task_sizes
    alike = [(len(list(same)), size) for size, same in groupby(later)]
    return " + ".join([str(first), *(f"{count}×{size}" if count > 1 else str(size) for count, size in alike)])
