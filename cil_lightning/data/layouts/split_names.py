"""The words by which the names of folders and files give their split."""

import re

# Each in order of preference.
TRAINING = ("train", "training", "trainval")
SCORING = ("test", "testing", "val", "valid", "validation", "eval", "evaluation", "dev", "holdout")
WORDS = (*TRAINING, *SCORING)


def tokens(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def split_words(name: str) -> set[str]:
    return {re.sub(r"(sets?|data|images|imgs|list)$", "", token) for token in tokens(name)} & set(WORDS)


def split_word(name: str) -> str | None:
    """`test` for Test, test_set or seg_test. A name with two such words, such as train_test_split, gives none."""
    words = split_words(name)
    if words == {"train", "val"}:
        return "trainval"
    return words.pop() if len(words) == 1 else None
