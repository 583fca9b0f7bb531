"""What a method is told and allowed: task labels, a single pass, and no boundaries."""

import csv
from collections import Counter
from statistics import fmean

import pytest
import torch
import torch.nn.functional as F

import cil_lightning
from cil_lightning import Trait, UserError
from cil_lightning.cli.commands import classes, evaluate, predict
from cil_lightning.scenarios.building import build_scenario
from tests.support import command, inputs_of, refusal, results, settings_of, stored_state

ONCE = ("train.epochs=1", "train.batch_size=4")
CUT = "+split._target_=tests.scenarios.own_splits.Cut"


@pytest.mark.parametrize("method", ["replay", "derpp"])
def test_with_the_task_given_only_its_own_outputs_compete_in_training(run, method):
    learner = run.learner("scenario=task", f"method={method}", tasks=2)
    images = learner.eval().task.plan.images
    step, terms = learner.losses(learner.task.plan, inputs_of(images))
    heads = [slice(0, 3) if label < 3 else slice(3, 5) for label in images.labels]
    rows = zip(step.outputs, images.labels, heads, strict=True)
    wanted = torch.stack([F.cross_entropy(scores[own], label - own.start) for scores, label, own in rows]).mean()
    torch.testing.assert_close(terms["cross_entropy"], wanted)


@pytest.mark.usefixtures("undrawn")
def test_a_task_run_is_scored_predicts_and_evaluates_with_the_task_given(run):
    scores = results(folder := run("scenario=task", "method=finetune"))["classifiers"]["head"]
    right = []
    for task, labels in enumerate([(0, 1, 2), (3, 4), (5,)], 1):
        paths = [str(run.data / f"test/class{label}") for label in labels]
        predict.main([str(folder), *paths, "--task", str(task), "--top", "6", "--csv", f"{task}.csv"])
        with open(f"{task}.csv") as file:
            rows = list(csv.DictReader(file))
        assert {int(row["class"][-1]) for row in rows} <= set(labels) and len(rows[0]) == 1 + 2 * len(labels)
        right.append([row["class"] in row["path"] for row in rows])
    assert scores["accuracy_matrix"][-1] == pytest.approx([100 * fmean(one) for one in right])
    assert scores["task_mean_accuracy"][-1] == pytest.approx(fmean(scores["accuracy_matrix"][-1]))
    assert scores["accuracy"] == scores["task_aware_accuracy"]
    evaluate.main([str(folder), str(run.data / "test")])
    with open("evaluation/evaluation.json") as file:
        assert f'"accuracy": {scores["last_accuracy"]}' in file.read()
    assert "Add --task" in refusal(predict.main, [str(folder), paths[0]])
    assert "no task 4" in refusal(predict.main, [str(folder), paths[0], "--task", "4"])
    assert "Only a class-incremental run" in refusal(classes.main, [str(folder), "--drop", "class0", "--out", "edited"])
    assert "Only a class-incremental run" in refusal(command, f"extend={folder}", f"dataset.root={run.data}")


def test_a_single_pass_shows_each_image_in_one_step_in_the_streams_order(run, scripted):
    shown = []
    watcher = scripted(
        online=True, after_step=lambda _, step: shown.append((step.drawn.pixels, step.drawn.weights, step.drawn.ids))
    )
    run(*(overrides := ("scenario=online", "method=replay", *ONCE)), watcher)
    stream = torch.cat([one.pixels() for one in build_scenario(settings_of(*run.arguments(*overrides))).train])
    assert torch.equal(torch.cat([pixels[weights > 0] for pixels, weights, _ in shown]), stream)
    assert Counter(one for *_, ids in shown for one in set(ids.tolist())) == dict.fromkeys(range(63), 1)


@pytest.mark.parametrize(
    ("scenario", "members", "message"),
    [
        ("online", {}, "says so by `online = True`"),
        ("blurry", {}, "says so by `takes_known_classes = True`"),
        ("task_free", {"online": True}, "says so by `task_free = True`"),
        ("online", {"online": True, "needs": (Trait.PROTOTYPES,)}, "because of its plugin scripted"),
        ("class", {"needs": (Trait.TASK_LABELS,)}, "Set scenario=task"),
        ("online", {"online": True, "end_task": lambda _, task: task.statistics()}, "only in the steps"),
        ("online", {"online": True, "plan": lambda _, task, plan: task.new_images}, "only in the steps"),
        *(
            (
                "task_free",
                {"online": True, "task_free": True, "loss": lambda _, step, name=name: getattr(step.task, name)},
                name,
            )
            for name in ("index", "old_classes", "new_classes", "present", "teacher", "new_images")
        ),
    ],
)
def test_a_part_that_has_not_opted_in_or_reads_what_is_forbidden_is_refused(run, scripted, scenario, members, message):
    blurring = ["split.tasks=2", "split.blur=0.5", "split.even=true"] * (scenario == "blurry")
    assert message in refusal(run, f"scenario={scenario}", "method=finetune", *ONCE, *blurring, scripted(**members))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["scenario=online", "train.epochs=3"], "train.epochs=3 does not fit a single pass"),
        (["scenario=online", "train.epochs=1", "memory.selection=herding"], "herding does not fit"),
        (["scenario=task_free", "train.epochs=1", "train.first.lr=0.1"], "without boundaries"),
        (["scenario=[task,task_free]", "train.epochs=1"], "Choose one of task and task_free"),
        (["scenario=[blurry,task]", "split.tasks=2", "split.blur=0.9", "split.even=true"], "no test images of its own"),
        (
            ["scenario=domain", "split.kind=shared", "confidence.calibration=held_out"],
            "Only a class-incremental run is calibrated",
        ),
        (["scenario=domain"], "dataset.domains=folders"),
        (["scenario=[domain,blurry]"], "each cut the tasks"),
        (["scenario=domain", "split.kind=permuted"], "dataset.augment.pad=0 dataset.augment.flip=false"),
        (["split.tail=shuffled"], "needs a long tail"),
        (["split.imbalance=100"], "here 0.01"),
        (["sweep.objective=forward_transfer"], "no metric of this scenario"),
        (["+train.optimizer._target_=torch.optim.SGD", "train.momentum=0.5"], "+train.optimizer.momentum"),
        (["split.tasks=3"], "Set split.base and split.increment"),
        (["split.kind=blury"], "blurry"),
    ],
)
def test_what_does_not_combine_is_refused(run, overrides, message):
    assert message in refusal(run, "method=replay", *overrides)


def test_without_boundaries_the_weights_do_not_depend_on_where_the_stream_is_cut_or_tested(run):
    common = ("scenario=task_free", "method=derpp", *ONCE, "train.optimizer=adam", "train.lr=0.001", CUT)
    whole, cut = run(*common, "+split.at=[]", "protocol.anytime_tests=0"), run(*common, "+split.at=[20,44]")
    assert (len(results(whole)["task_sizes"]), len(results(cut)["task_sizes"])) == (1, 3)
    weights = [stored_state(folder)["network"] for folder in (whole, cut)]
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_anytime_accuracy_is_that_on_the_classes_seen_at_even_places(run, scripted):
    overrides = ("scenario=task_free", "method=finetune", *ONCE, CUT, "+split.at=[20,44]", "protocol.anytime_tests=4")
    scenario, seen, wanted = build_scenario(settings_of(*run.arguments(*overrides))), set(), []
    test = scenario.test[0] + scenario.test[1] + scenario.test[2]

    def after_step(_, step):
        seen.update(step.drawn.classes.tolist())
        known = [
            (label, row)
            for label, row in zip(test.labels.tolist(), step.task.features(test), strict=True)
            if label in seen
        ]
        logits = [(label, step.network.class_logits(row[None])[0]) for label, row in known]
        wanted.append(100 * fmean(label == max(seen, key=scores.__getitem__) for label, scores in logits))

    scored = results(
        run(*overrides, scripted(online=True, task_free=True, takes_known_classes=True, after_step=after_step))
    )
    assert [one["images"] for one in scored["anytime"]] == [16, 32, 48, 63]
    assert [one["accuracy"] for one in scored["anytime"]] == pytest.approx(wanted[3::4])
    assert scored["classifiers"]["head"]["anytime_accuracy"][-1] == pytest.approx(fmean(wanted[3::4]))


def test_an_anytime_test_fits_the_headline_on_the_present_tasks_exemplars_too(run):
    scored = results(run("scenario=online", "method=icarl", *ONCE, "protocol.anytime_tests=99"))
    tests = {one["images"]: one["accuracy"] for one in scored["anytime"]}
    assert [tests[end] for end in (35, 53, 63)] == scored["classifiers"]["nearest_mean"]["accuracy"]


def test_a_published_data_set_without_domains_shares_its_outputs():
    assert settings_of("scenario=domain", "dataset=mnist").split.kind == "shared"


def test_the_model_of_each_task_is_kept_with_its_features(run):
    kept, shorter = run("method=replay", "keep_tasks=true"), run("method=replay", "split.max_tasks=2")
    then, alone, images = cil_lightning.load(kept, task=2), cil_lightning.load(shorter), run.data / "test"
    assert list(then.predict(images)) == list(alone.predict(images)) and len(then.class_names) == 5
    features = then.features(images)
    assert features.shape == (12, 1024) and not torch.equal(features, cil_lightning.load(kept, task=3).features(images))
    labels = then.network.class_logits(features).argmax(1)
    assert [then.class_names[label] for label in labels] == [one.label for one in then.predict(images)]
    with pytest.raises(UserError, match="keep_tasks=true"):
        cil_lightning.load(shorter, task=1)
    with pytest.raises(UserError, match="no task 0"):
        cil_lightning.load(kept, task=0)
