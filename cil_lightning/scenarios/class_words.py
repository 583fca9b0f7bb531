"""The words by which a text tower is told of each class."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from cil_lightning.common.errors import UserError, shortlist

WNID = re.compile(r"n\d{8}")
# A place in a list, as in CUB's 001.Black_footed_Albatross.
NUMBERING = re.compile(r"^\d+\.(?=\D)")
# What a split adds to a class that has an output in each of several tasks.
VISIT = re.compile(r" in task \d+$")


def class_words(names: Sequence[str], given: Mapping[str, str]) -> list[str]:
    """A given text is taken as it is. A name must say something in words."""
    names = [name if name in given else VISIT.sub("", name) for name in names]
    readable = {name: _readable(name) for name in names if name not in given}
    said = {name: _words_in(text) for name, text in readable.items()}
    alike = len(said) > 1 and len(set(said.values())) == 1 and any(map(_has_digit, readable.values()))
    if codes := [name for name, words in said.items() if alike or not words]:
        raise UserError(
            f"The method reads class names, but these are only numbers or codes: {shortlist(codes)}. Say what each "
            f"shows, as in 'text.classes={{{codes[0]}: a red bicycle}}', or name a YAML file of such lines there."
        )
    return [given.get(name) or readable[name] for name in names]


def notices(names: Sequence[str], words: Sequence[str], known: Sequence[str], given: Mapping[str, str]) -> list[str]:
    """What the user may not have meant. `known` are the classes that an earlier run has embedded."""
    classes, lines = defaultdict(set), []
    for name, text in zip(names, words, strict=True):
        classes[text.casefold()].add(VISIT.sub("", name))
    if twins := [" and ".join(sorted(group)) for group in classes.values() if len(group) > 1]:
        lines.append(f"These classes have the same text, so give them others in text.classes: {shortlist(twins)}.")
    if stray := sorted(set(given).difference(names, known, *classes.values())):
        lines.append(f"These entries of text.classes name no class of the run: {shortlist(stray)}.")
    return lines


def _readable(name: str) -> str:
    if WNID.fullmatch(name):
        from timm.data import ImageNetInfo

        try:
            return ImageNetInfo().label_name_to_description(name).partition(",")[0]
        except KeyError:
            return name
    return " ".join(NUMBERING.sub("", name).replace("_", " ").split())


def _words_in(text: str) -> tuple[str, ...]:
    """Its parts without a digit, but for single Latin letters."""
    parts = re.findall(r"[^\W_]+", text.casefold())
    return tuple(one for one in parts if not _has_digit(one) and (len(one) > 1 or not one.isascii()))


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
