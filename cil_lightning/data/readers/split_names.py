"""The words by which the names of folders and files give their split."""

import re
from collections.abc import Set
from functools import lru_cache

# Each in order of preference.
TRAINING = ("train", "training", "trainval")
SCORING = ("test", "testing", "val", "valid", "validation", "eval", "evaluation", "dev", "holdout")
WORDS = (*TRAINING, *SCORING)
SPELLINGS: dict[str | None, str] = {
    "training": "train",
    "testing": "test",
    "valid": "val",
    "validation": "val",
    "evaluation": "eval",
}


def tokens(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def split_words(name: str) -> set[str]:
    return {re.sub(r"(sets?|data|images|imgs|list)$", "", token) for token in tokens(name)} & set(WORDS)


@lru_cache(1024)  # Each row of a table asks.
def split_word(name: str) -> str | None:
    """`test` for Test, test_set or seg_test. A name with two such words, such as train_test_split, gives none."""
    words = split_words(name)
    if words == {"train", "val"}:
        return "trainval"
    return words.pop() if len(words) == 1 else None


def same_split(one: str | None, other: str | None) -> bool:
    """Whether two words name one split, as do `train` and `training`, or `val` and `valid`."""
    return bool(one and other) and SPELLINGS.get(one, one) == SPELLINGS.get(other, other)


def without_split(name: str) -> tuple[str, ...]:
    """What birds_train and birds_test have in common."""
    return tuple(word for word in tokens(name) if not split_word(word))


def is_made_of(name: str, words: Set[str]) -> bool:
    """Whether the name consists of those words and of splits' words, and has at least one."""
    return bool(tokens(name)) and words >= {*without_split(name)}
