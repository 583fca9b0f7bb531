"""Each cut against a naive one, and what holds of all of them."""

from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cil_lightning import Rows, Samples, UserError
from cil_lightning.scenarios.building import build_scenario
from cil_lightning.scenarios.splits.blurry import Blurry
from cil_lightning.scenarios.splits.domains import Domains
from cil_lightning.scenarios.splits.repeating import Repeating
from cil_lightning.scenarios.splits.turning import Turning
from tests.scenarios.own_splits import Written
from tests.support import command, picture, refusal, results, settings_of, stopped

WRITTEN = "+split._target_=tests.scenarios.own_splits.Written"
PERMUTED = ["scenario=domain", "split.kind=permuted", "split.tasks=3", "dataset.augment={pad:0,flip:false}"]
EVERY_CUT = [
    ["scenario=domain", "split.kind=shared"],
    PERMUTED,
    ["scenario=[domain,task]", "split.kind=rotated", "split.tasks=2"],
    ["scenario=blurry", "split.tasks=3", "split.blur=0.4"],
    ["scenario=repeating", "split.tasks=4"],
    ["scenario=long_tailed", "split.tail=shuffled", "split.imbalance=0.3"],
    ["scenario=online", "train.epochs=1"],
]


def scenario_of(run, *overrides):
    return build_scenario(settings_of(*run.arguments(*overrides)))


def samples(classes, each, domains=()):
    labels = np.arange(classes).repeat(each)
    own = np.resize(np.array(domains or [""]), len(labels))
    return Samples(labels, own, labels.astype(str), list(map(str, range(classes))), sorted(domains), 8)


def pictures(images):
    return [one.numpy().tobytes() for one in images.pixels()]


@pytest.mark.parametrize("overrides", EVERY_CUT, ids=" ".join)
def test_a_stream_follows_its_seed_shows_no_test_image_and_numbers_classes_as_they_appear(run, overrides):
    first, again, other = (scenario_of(run, *overrides, f"seed={seed}") for seed in (1, 1, 2))
    stream, repeated, another = ([pictures(task) for task in one.train] for one in (first, again, other))
    assert stream == repeated != another
    tested = [one for task in first.test for one in pictures(task)]
    assert len(set(tested)) == len(tested) and not set(tested) & {one for task in stream for one in task}
    seen = set()
    for task, (train, test) in enumerate(zip(first.train, first.test, strict=True)):
        seen |= set(train.labels.tolist())
        assert seen == set(range(sum(first.task_sizes[: task + 1]))) >= set(test.labels.tolist())


@given(st.integers(2, 6), st.integers(1, 4), st.sampled_from([0, 0.1, 0.5, 1]), st.booleans(), st.integers(0, 99))
def test_a_blurry_cut_moves_only_its_share_of_the_blurry_classes(tasks, each_task, blur, even, seed):
    data = samples(2 * tasks * each_task, 20)
    homely, blurred = (
        Blurry(tasks, 0.5, share, even).assign(data, data, np.random.default_rng(seed)) for share in (0, blur)
    )
    assert sorted(np.concatenate([one.train for one in blurred])) == list(range(len(data)))
    assert [len(one.train) for one in blurred] == [len(one.train) for one in homely]
    assert sum(len(set(data.labels[one.train])) for one in homely) == len(data.class_names)
    moved = np.concatenate([np.setdiff1d(one.train, home.train) for one, home in zip(blurred, homely, strict=True)])
    assert len(moved) <= blur * len(data) / 2 and (data.labels[moved] >= tasks * each_task).all()
    assert not even or {len(one.train) for one in blurred} == {40 * each_task}


def test_the_published_blurry_cut_has_ten_disjoint_and_ten_major_classes_in_each_task():
    data = samples(100, 500)
    for task, rows in enumerate(Blurry(even=True).assign(data, data, np.random.default_rng(0))):
        counts = np.bincount(data.labels[rows.train], minlength=100)
        assert counts[:50].tolist() == [500 * (label // 10 == task) for label in range(50)]
        major = np.arange(50) // 10 == task
        # It gives 500 images to the pool, and gets back a fifth of the pool, of which a fifth are its own.
        assert counts[50:].sum() == 5000 and counts[50:][~major].sum() == pytest.approx(400, abs=30)


def test_repeating_classes_come_at_the_published_rates_and_share_a_task_evenly():
    data = samples(100, 500)
    tasks = Repeating(500, 0.01, 0.2, 500).assign(data, data, np.random.default_rng(0))
    counts = np.array([np.bincount(data.labels[one.train], minlength=100) for one in tasks])
    assert all(len(set(one.train)) == 500 for one in tasks) and all(np.ptp(row[row > 0]) <= 1 for row in counts)
    firsts = (counts > 0).argmax(0)
    assert firsts.mean() == pytest.approx(96, abs=25)  # of a geometric time that is cut at 500
    assert ((counts > 0).sum() - 100) / (499 - firsts).sum() == pytest.approx(0.2, abs=0.01)


def test_domains_are_tested_apart_unless_the_test_images_are_of_others():
    train, rng = samples(2, 6, ["a", "b", "c"]), np.random.default_rng(0)
    tasks = Domains(["c", "a"]).assign(train, train, rng)
    assert [(one.name, sorted(one.train), one.test.sum()) for one in tasks] == [
        ("c", [2, 5, 8, 11], 4),
        ("a", [0, 3, 6, 9], 4),
    ]
    assert [one.test for one in Domains().assign(train, samples(2, 2, ["z"]), rng)] == [None] * 3
    with pytest.raises(UserError, match="'d', which is no domain"):
        Domains(["d"]).assign(train, train, rng)


def test_shared_outputs_are_the_places_in_each_pair(run):
    scenario = scenario_of(run, "scenario=domain", "split.kind=shared")
    assert (scenario.class_names, scenario.task_sizes) == (["output 1", "output 2"], [2, 0, 0])
    for task, images in enumerate(scenario.train):
        for pixels, place in zip(pictures(images), images.labels.tolist(), strict=True):
            assert pixels in {picture(2 * task + place, index).tobytes() for index in range(14)}


def test_a_rotation_is_pillows_and_a_permutation_is_the_same_in_training_and_testing(run):
    plain = scenario_of(run, "split.base=all")
    turned = scenario_of(run, "scenario=domain", "split.kind=rotated", "+split.angles=[30,90]")
    for angle, images in zip((30, 90), turned.train, strict=True):
        wanted = [Image.fromarray(one.numpy()).rotate(angle).tobytes() for one in plain.train[0].pixels()]
        assert sorted(pictures(images)) == sorted(wanted)
    before, permuted = plain.test[0].pixels().flatten(1, 2), scenario_of(run, *PERMUTED)
    orders = [
        (one.pixels().flatten(1, 2)[:, :, None] == before[:, None]).all(3).all(0).nonzero()[:, 1]
        for one in permuted.test
    ]
    assert len({tuple(order.tolist()) for order in orders}) == 3
    for order, images in zip(orders, permuted.train, strict=True):
        wanted = [one.numpy().tobytes() for one in plain.train[0].pixels().flatten(1, 2)[:, order]]
        assert sorted(order.tolist()) == list(range(64)) and sorted(pictures(images)) == sorted(wanted)
    assert scenario_of(run, *PERMUTED, "split.separate_outputs=true").task_sizes == [6, 6, 6]


@pytest.mark.slow
def test_a_long_tail_has_the_published_counts():
    overrides = ["+dataset._target_=tests.data.own_datasets.Numbered", "+dataset.count=100", "+dataset.each=500"]
    overrides += [
        "dataset=custom",
        "method=replay",
        "dataset.image_size=1",
        "dataset.benchmark=true",
        "scenario=long_tailed",
    ]
    ordered, shuffled = (
        build_scenario(settings_of(*overrides, f"split.tail={tail}")) for tail in ("ordered", "shuffled")
    )
    assert ordered.training_counts[:3] + ordered.training_counts[-1:] == [500, 477, 455, 5]
    assert sum(ordered.training_counts) == 10_847 and sum(map(len, ordered.test)) == 100
    assert sorted(shuffled.training_counts, reverse=True) == ordered.training_counts != shuffled.training_counts


def test_few_shots_are_the_same_under_every_seed_and_class_order(run):
    def shots(*overrides):
        scenario = scenario_of(run, "split.shots=2", *overrides)
        assert scenario.training_counts == [12, 9, 14, 2, 2, 2]
        return {one for task in scenario.train[1:] for one in pictures(task)}

    assert shots("scenario=few_shot") == shots("scenario=few_shot", "seed=5", "split.order=[0,1,2,5,3,4]")
    assert shots() != shots("seed=5")


def test_published_lists_give_the_shots_by_row_or_by_path_and_their_labels_are_checked(run):
    Path("lists").mkdir()
    Path("lists/session_2.txt").write_bytes(b"\xef\xbb\xbf35\r\n43\r\n44\r\n\r\n")
    Path("lists/session_3.txt").write_text("images/class5/007.png\n")
    overrides = ("scenario=few_shot", "split.lists=lists")
    for more in ([], ["split.validation=0.5"]):
        listed = [pictures(task) for task in scenario_of(run, *overrides, *more).train[1:]]
        assert listed == [[picture(*one).tobytes() for one in task] for task in ([(3, 0), (4, 1), (4, 2)], [(5, 7)])]
    Path("lists/session_3.txt").write_text("0\n")
    assert "lists images of class0, but task 3 has class5" in refusal(run, *overrides)
    Path("lists/session_3.txt").write_text("63\n")
    assert "session_3.txt, line 1" in refusal(run, *overrides)
    Path("lists/session_3.txt").unlink()
    assert "no session_3.txt" in refusal(run, *overrides)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda train, test: [np.arange(4)], "one cil_lightning.Rows for each task"),
        (lambda train, test: [Rows([0, 63])], "task 1 training rows that are neither"),
        (lambda train, test: [Rows(np.ones(5, bool))], "neither indices below 63"),
        (lambda train, test: [Rows((train.labels < 2).astype(int))], "Give bools"),
        (lambda train, test: [Rows(train.labels < 2, change=lambda pixels: pixels[::-1])], "differs"),
        (lambda train, test: [Rows(train.labels < 2), Rows([])], "task 2 no training image"),
        (lambda train, test: [Rows(train.labels < 2, [0])] * 2, "would count twice"),
        (lambda train, test: [Rows(train.labels < 2, [])], "no test image"),
        (lambda train, test: [Rows(train.labels < 2, change=lambda pixels: pixels / 2)], "into float64"),
        (
            lambda train, test: [
                Rows(train.labels < 2, change=lambda one: one + np.uint8(torch.randint(99, one.shape)))
            ],
            "differs",
        ),
    ],
)
def test_a_faulty_answer_of_a_users_split_is_refused(run, monkeypatch, answer, message):
    monkeypatch.setattr(Written, "answer", answer)
    assert message in refusal(run, WRITTEN)


def test_a_run_does_not_go_on_under_another_assignment(run, monkeypatch):
    monkeypatch.setattr(Written, "answer", lambda train, test: [Rows(train.labels < 3), Rows(train.labels > 1)])
    folder = stopped(run, "method=finetune", WRITTEN, step=2)
    with monkeypatch.context() as changed:
        changed.setattr(Written, "answer", lambda train, test: [Rows(train.labels < 3), Rows(train.labels > 0)])
        assert "other images than when" in refusal(command, f"resume={folder}", "trust_code=true")
    command(f"resume={folder}", "trust_code=true")
    assert results(folder)["test_counts"] == [8, 4]


def test_turning_classes_come_in_neighbouring_pairs_and_each_goes_once_round():
    train, test = samples(4, 24), samples(4, 8)
    tasks = Turning(rounds=2).assign(train, test, np.random.default_rng(0))
    assert [sorted(set(train.labels[rows.train])) for rows in tasks] == [[0, 1], [1, 2], [2, 3], [0, 3]] * 2
    rows, angles = (np.concatenate(one) for one in zip(*((one.train, one.values[0]) for one in tasks), strict=True))
    for label in range(4):
        assert angles[train.labels[rows] == label].tolist() == [60 * (label - 1) + 15 * turn for turn in range(24)]
    assert sorted(np.concatenate([one.test for one in tasks])) == list(range(32))
    assert sorted(tasks[1].values[1]) == list(range(0, 360, 45))
    pixels = picture(0, 0)[None].repeat(2, 0)
    assert np.array_equal(tasks[0].change(pixels, np.array([0, 90])), [pixels[0], np.rot90(pixels[0])])


@pytest.mark.parametrize(("images", "visits"), [(5923, [983, *[988] * 5]), (12, [1, 1, 1, 3, 3, 3]), (6, [1] * 6)])
def test_a_turning_class_has_mammoths_visits_and_none_is_empty(images, visits):
    train = samples(3, images)
    tasks = Turning().assign(train, samples(3, 1), np.random.default_rng(0))
    assert [count for rows in tasks if (count := (train.labels[rows.train] == 0).sum())] == visits


def test_one_task_of_all_has_every_image_of_a_splits_tasks(run):
    apart, joined = (scenario_of(run, *PERMUTED, *more) for more in ([], ["split.base=all"]))
    for side in ("train", "test"):
        (whole,) = getattr(joined, side)
        assert pictures(whole) == [one for task in getattr(apart, side) for one in pictures(task)]
