"""Every file in conf/method keeps the contract, and each of its checks can fail."""

import pytest

from cil_lightning.optim.optimiser import Optimiser
from tests import contract
from tests.support import BACKBONES, BY_NAME, DISTINCT_METHODS, Runner, make_dataset, probe, results
from tests.tiers import BY_MECHANISM, COVERING_METHODS, slow, thorough, tiered

LEARNING = ("train.epochs=12",)
# A frozen transformer must already read its images, as a pretrained one does. This one is tiny, and needs its own rate.
READING = ("backbone=lenet", "+backbone._target_=tests.own_parts.attentive_transformer")
READING += ("train.optimizer=adam", "train.lr=0.03")
ONE_BLOCK = {
    "ranpac": ["classifiers.random_ridge.width=256"],
    "dualprompt": ["method.plugins.dual_prompts.shared_blocks=0", "method.plugins.dual_prompts.task_blocks=1"],
    "coda_prompt": ["method.plugins.attended_prompts.blocks=1"],
}
TO_LEARN = {method: (*READING, *ONE_BLOCK.get(method, ())) for method in BACKBONES}
TO_LEARN["rapf"] = ("train.lr=0.03",)  # Its matrix starts at random, and has hundreds of steps in its paper.
# They span the optimisers, heads and losses of a first task, which takes seconds on ResNet-18.
FIRST_TASKS = (
    "adagauss",
    "derpp",
    "drift_gaussian",
    "er_ace",
    "fcs",
    "fecam",
    "icarl",
    "lucir",
    "mas",
    "podnet",
    "ssre",
)
# CI shares the covering methods out between the three costliest checks.
ON_THE_CARD, RESUMED, ON_TWO_RANKS = (sorted({*COVERING_METHODS} - {*BY_MECHANISM})[start::3] for start in range(3))
CHANGED_NETWORKS = [
    "podnet",
    "foster",
    "derpp",
    "memo",
    "adagauss",
    "frozen",
    *sorted(set(BACKBONES) - {"aper", "slca", "cofima"}),
    *BY_NAME,
]


@pytest.fixture(scope="session")
def four_classes(tmp_path_factory):
    return make_dataset(tmp_path_factory.mktemp("four"), train=[18] * 4, test=[10] * 4)


def departing(defaults, departures):
    return list({override.partition("=")[0]: override for override in (*defaults, *departures)}.values())


@pytest.mark.parametrize("method", tiered(DISTINCT_METHODS, BY_MECHANISM, DISTINCT_METHODS))
def test_learns_and_remembers(four_classes, tmp_path, method):
    overrides = departing(LEARNING, TO_LEARN.get(method, ()))
    contract.check_learns(
        Runner(four_classes, tmp_path), f"method={method}", *overrides, remembers=method not in contract.FORGETFUL
    )


@pytest.mark.thorough
@pytest.mark.parametrize("method", FIRST_TASKS)
def test_learns_a_first_task_on_the_default_backbone_for_photographs(four_classes, tmp_path, method):
    run = Runner(four_classes, tmp_path)
    folder = run(
        f"method={method}",
        "backbone=resnet18",
        "split.base=4",
        "train.epochs=4",
        "dataset.augment.pad=0",
        "dataset.augment.flip=false",
    )
    scored = results(folder)
    assert scored["classifiers"][scored["headline"]]["last_accuracy"] >= contract.FLOOR


@pytest.mark.parametrize("method", tiered(DISTINCT_METHODS, BY_MECHANISM[::3], [*BY_MECHANISM, *RESUMED]))
def test_predicts_resumes_and_replays_exactly(run, method):
    unbroken = run(f"method={method}")
    contract.check_predicts_what_it_scored(run, unbroken)
    contract.check_resumes(run, unbroken, f"method={method}")
    contract.check_replays(run, unbroken, f"method={method}")


@pytest.mark.parametrize("method", tiered(CHANGED_NETWORKS, [], ["memo", "dualprompt"]))
def test_exports_a_network_that_its_method_has_changed(run, method):
    # Exporting takes seconds a block.
    shallow = (*READING[:2], *ONE_BLOCK.get(method, ())) if method in BACKBONES else ()
    contract.check_exports(run(f"method={method}", "split.max_tasks=2", *shallow))


@pytest.mark.parametrize("method", tiered(DISTINCT_METHODS, BY_MECHANISM[::2], ON_THE_CARD))
def test_keeps_to_cudas_rules(run, method, capsys):
    policy = {"adc": "true", "adagauss": "trivial"}.get(method, "false")
    contract.check_keeps_to_cudas_rules(run, capsys, f"method={method}", f"dataset.augment.auto_augment={policy}")


@pytest.mark.parametrize(
    ("methods", "faults"),
    [
        slow([*BY_MECHANISM, *ON_TWO_RANKS], {"step": "own_weights", "end": "own_statistics"}),
        thorough(sorted({*DISTINCT_METHODS} - {*BY_MECHANISM, *ON_TWO_RANKS}), {}),
    ],
)
def test_two_ranks_agree_before_any_broadcast_which_would_hide_a_planted_fault(run, tmp_path, methods, faults):
    jobs = [["method=pass", probe("Planted", kind=kind)] for kind in faults.values()]
    jobs += [[f"method={method}"] for method in methods]
    contract.run_on_two_ranks(run, tmp_path / "jobs", jobs)
    for job, moment in enumerate(faults):
        with pytest.raises(AssertionError, match=f"ranks part at: {moment}"):
            contract.check_ranks_agreed(tmp_path / "jobs", job)
    for job in range(len(faults), len(jobs)):
        contract.check_ranks_agreed(tmp_path / "jobs", job)


@pytest.mark.parametrize(("kind", "sign"), [("wrong_labels", "does not learn"), ("no_replay", "remembers")])
def test_the_floor_fails_a_planted_fault(four_classes, tmp_path, kind, sign):
    with pytest.raises(AssertionError, match=sign):
        contract.check_learns(Runner(four_classes, tmp_path), "method=replay", probe("Planted", kind=kind), *LEARNING)


def test_the_replay_check_fails_an_optimiser_whose_rate_a_graph_cannot_see(run, monkeypatch):
    def set_rates(optimiser, epoch, within=1):
        for entry, schedule in zip(optimiser.torch.param_groups, optimiser._schedules, strict=True):
            entry["lr"] = schedule.rate(epoch, within)

    monkeypatch.setattr(Optimiser, "set_rates", set_rates)
    with pytest.raises(AssertionError):
        contract.check_replays(run, run("method=replay"), "method=replay")


def test_the_replay_check_fails_a_hook_after_the_step_that_reads_back(run):
    overrides = ("method=replay", probe("Planted", kind="reads_back"))
    with pytest.raises(AssertionError, match="ran eagerly"):
        contract.check_replays(run, run(*overrides), *overrides)


def test_the_resume_check_fails_state_that_is_not_saved(run):
    overrides = ("method=replay", probe("Planted", kind="unsaved_state"))
    with pytest.raises(AssertionError):
        contract.check_resumes(run, run(*overrides), *overrides)


def test_the_prediction_check_fails_a_network_that_looks_at_its_batch(run):
    with pytest.raises(AssertionError, match="depends on its batch"):
        contract.check_predicts_what_it_scored(run, run("method=replay", probe("Planted", kind="batch_leak")))
