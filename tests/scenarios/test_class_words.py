import pytest

from cil_lightning import UserError
from cil_lightning.scenarios.class_words import class_words, notices


def test_names_become_words():
    names = ["aquarium_fish", "n01443537", "001.Black_footed_Albatross", "Boeing 737", "猫", "cat in task 2", "7"]
    words = ["aquarium fish", "goldfish", "Black footed Albatross", "Boeing 737", "猫", "cat", "seven"]
    assert class_words(names, {"7": "seven"}) == words


@pytest.mark.parametrize("names", [["0", "cat"], ["A1", "cat"], ["n99999999"], ["class_1", "class_2"], ["a", "b"]])
def test_numbers_and_codes_are_refused(names):
    with pytest.raises(UserError, match=f"numbers or codes: {names[0]}"):
        class_words(names, {})


def test_equal_texts_and_misspelt_entries_are_named():
    names, given = (
        ["n02012849", "n03126707", "cat in task 1", "cat in task 2"],
        {"cat": "a cat", "kat": "x", "old": "y"},
    )
    twins, stray = notices(names, class_words(names, given), ["old"], given)
    assert twins.endswith(": n02012849 and n03126707.") and stray.endswith(": kat.")
