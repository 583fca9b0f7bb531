"""What holds for any class order, any cut into tasks and any hold-out."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cil_lightning import UserError
from cil_lightning.data.listing import sort_names
from cil_lightning.scenarios.class_incremental import class_order, cut, task_sizes
from cil_lightning.scenarios.sides import drawn
from tests.support import settings_of

SPLIT = settings_of("dataset=custom", "method=finetune").split
SEEDS = st.integers(0, 2**32 - 1)


def split_of(**keys):
    return SPLIT.model_copy(update={"base": None, "increment": None} | keys)


@given(st.integers(1, 200), st.data())
def test_tasks_take_the_classes_as_a_dealer_would(classes, data):
    base, increment = (data.draw(st.integers(1, classes)) for _ in range(2))
    most = data.draw(st.none() | st.integers(1, 20))
    hands = [[]]
    for name in (names := [f"class{number}" for number in range(classes)]):
        if len(hands[-1]) == (increment if len(hands) > 1 else base):
            hands.append([])
        hands[-1].append(name)
    sizes = task_sizes(classes, split_of(base=base, increment=increment, max_tasks=most), extending=False)
    assert cut(names, sizes) == hands[:most]


@given(st.integers(1, 500))
def test_by_default_every_class_is_learned_in_at_most_six_tasks_and_half_in_the_first(classes):
    sizes = task_sizes(classes, split_of(), extending=False)
    assert sum(sizes) == classes and min(sizes) > 0 and len(sizes) <= 6 and 2 * sizes[0] >= classes


@given(st.integers(1, 30), st.lists(st.integers(1, 9), min_size=1, max_size=6))
def test_listed_sizes_end_the_run_or_are_refused_for_too_few_classes(classes, later):
    try:
        sizes = task_sizes(classes, split_of(increment=later), extending=False)
    except UserError:
        assert sum(later) > classes
    else:
        assert sizes[-len(later) :] == later and sum(sizes) == classes and min(sizes) > 0


@given(st.sets(st.integers(-50, 2000), min_size=1), st.data())
def test_an_order_by_names_chooses_what_one_by_places_does_and_numbers_sort_by_value(numbers, data):
    names = sort_names(map(str, numbers))
    assert names == [str(number) for number in sorted(numbers)]
    places = data.draw(st.permutations(range(len(names))))
    assert class_order(names, [names[place] for place in places]) == class_order(names, places) == places
    assert sorted(class_order(names, data.draw(SEEDS))) == list(range(len(names)))


@given(st.lists(st.integers(0, 15), min_size=1), SEEDS, st.floats(0.01, 0.99), st.permutations(range(16)))
def test_a_hold_out_takes_whole_groups_in_its_share_whatever_their_numbers(groups, seed, share, numbers):
    groups = np.array(groups)
    held = drawn(groups, seed, share)
    out, kept = set(groups[held]), set(groups[~held])
    assert kept and not out & kept and bool(out) == (len(set(groups)) > 1)
    assert abs(len(out) - share * len(out | kept)) <= 1
    assert drawn(np.array(numbers)[groups], seed, share).tolist() == held.tolist()
