"""The manual's commands work as written, and its links lead somewhere."""

import importlib
import math
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import torch
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from benchmarks.text_model import text_model
from tests.processes import finish, start, start_fresh
from tests.support import ROOT, command, inputs_of, make_dataset, results, settings_of
from tests.tiers import slow, thorough

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
DOWNLOADS = re.compile(r"experiment=|dataset=(cifar|tiny)|backbone=(hf|timm)|mlflow")
ON_THE_HUB = re.compile(r"backbone=hf|experiment=\w*(vit_short|names_short|lip_)")
SIGLIP = "backbone.name=google/siglip-base-patch16-224"
BRIEFLY = ["train.epochs=1", "trainer.limit_train_batches=2", "trainer.precision=32-true"]
# Their commands are slow, and other tests make such runs: on several ranks, in sweeps, and of every method.
REPEATED_ELSEWHERE = ("several-gpus", "sweeps", "methods", "gaussian", "tutorial", "scenarios")
TINY_TRANSFORMER = [
    "backbone=lenet",
    "+backbone._target_=tests.own_parts.attentive_transformer",
    "dataset.image_size=8",
]
IN_PLACE_OF_DINOV2 = ["backbone=resnet8", "dataset.image_size=8"]


def steps(page):
    """Writes the page's files, and gives its commands and its Python programs."""
    text = page.read_text(encoding="utf-8").replace("\\\n", "")
    for name, language, content in re.findall(r"(?:`(mine/\S+)`:\n\n)?```(\w*)\n(.*?)```", text, re.DOTALL):
        if name:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(content)
        elif language == "sh":
            yield from (shlex.split(line, comments=True) for line in content.splitlines())
        elif content.startswith(("import cil_lightning", "import json")):
            yield content


def make_folders():
    """The images that the pages speak of."""
    made = make_dataset(Path("made"), train=[16] * 5, test=[2] * 5)
    for number, name in enumerate(["bicycle", "maple", "oak", "rose", "tiger"]):
        shutil.copytree(made / f"train/class{number}", Path("january" if number < 4 else "february", name))
        shutil.copytree(made / f"test/class{number}", Path("labelled", name))
    shutil.copytree("january", "photos")
    shutil.copytree("labelled/oak", "inbox")
    shutil.copytree("january/rose", "withdrawn", ignore=shutil.ignore_patterns("00*"))


def check_keys(arguments):
    """Of a command that would download: each value of its sweep resolves."""
    parsed = OverridesParser.create().parse_overrides([one for one in arguments if not one.startswith(("-", "hydra"))])
    choices = [
        [f"{one.get_key_element()}={value}" for value in one.sweep_string_iterator()]
        if one.is_sweep_override()
        else [one.input_line]
        for one in parsed
    ]
    for turn in range(max(map(len, choices))):
        overrides = [values[turn % len(values)] for values in choices]
        # Resolving such a backbone would read its description from the hub.
        on_the_hub = bool(ON_THE_HUB.search(" ".join(overrides)))
        settings_of(*overrides, *["backbone=lenet", "backbone.name=null"] * on_the_hub)


def takes_dinov2(line):
    return "method=frozen" in line or ("dataset=custom" in line and not re.search("method=|extend=", line))


def train(arguments):
    if SIGLIP in arguments:
        text_model("siglip", "model")
        Path("words.yaml").write_text("{bicycle: ant, maple: bee, oak: cat, rose: dog, tiger: eel, pickup truck: fox}")
        return command(*(one for one in arguments if one != SIGLIP), "backbone.name=model", "text.classes=words.yaml")
    if "backbone=hf" in arguments and "--config-dir" in arguments:
        arguments = [one for one in arguments if one != "backbone=hf"]
        return command(*arguments, *TINY_TRANSFORMER, *BRIEFLY)
    if DOWNLOADS.search(line := " ".join(arguments)):
        return check_keys(arguments)
    stand_in = IN_PLACE_OF_DINOV2 * takes_dinov2(line)
    command(*arguments, *stand_in, *([] if "resume=" in line else BRIEFLY))


def carry_out(step):
    match step:
        case str(program):
            exec(program, {})
        case ["make", target, *variables]:
            subprocess.run(["make", "--dry-run", target, *variables], cwd=ROOT, check=True, capture_output=True)
        case ["python", "-m", "cil_lightning", *arguments]:
            train(arguments)
        case ["python", "-m", module, *arguments] if module.startswith("benchmarks."):
            # They take minutes, so only their options are checked.
            usage = finish(start(module, "--help"))
            assert all(one.partition("=")[0] in usage for one in arguments if one.startswith("--"))
        case ["python", "-m", "pytest", folder]:
            assert "2 passed" in finish(start_fresh("pytest", folder))
        case ["python", "-m", module, *arguments]:
            importlib.import_module(module).main(arguments)
        case ["torchrun", *arguments]:
            finish(start_fresh("torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", *arguments, *BRIEFLY))
        case _:
            pytest.fail(f"No rule runs {step}.")


def check_own_method():
    finished, file = results("runs/anchor"), Path("runs/anchor/results.json")
    assert "train/anchor" in Path("runs/anchor/logs/version_0/metrics.csv").read_text()
    assert re.search(r"\| anchor( †)? \| 1 \|", Path("report/table.md").read_text())  # Two steps may warn.
    # As if killed just after the last checkpoint. A new process must find the plugin by the stored folder alone.
    file.write_text(file.read_text().replace('"finished"', '"running"'))
    finish(start("cil_lightning", "resume=runs/anchor", "trust_code=true", "trainer.devices=1"))
    assert results("runs/anchor") == finished


@pytest.mark.parametrize(
    "page",
    [thorough(one) if one.stem in REPEATED_ELSEWHERE else slow(one) for one in PAGES if "```sh" in one.read_text()],
    ids=lambda page: page.stem,
)
def test_a_pages_commands_work_in_their_order(page):
    make_folders()
    for step in steps(page):
        carry_out(step)
    if page.stem == "your-own-method":
        check_own_method()
    assert {results(file.parent)["status"] for file in Path().rglob("results.json")} <= {"finished"}


@pytest.mark.parametrize("line", ["method=wa train.epoch=1", "-m experiment=cold_short method=wa,waa"])
def test_a_command_with_a_slip_fails(line):
    with pytest.raises((SystemExit, HydraException)):
        train(line.split())


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    return {re.sub(r"[^\w\- ]", "", title).lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", prose, re.M)}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in [*PAGES, *(ROOT / "docs/reference").glob("*.md")]:
        for link in re.findall(r'(?:\]\(|src=")(?!http)([^)" ]+)', page.read_text(encoding="utf-8")):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken


def test_the_manuals_pair_loss_equals_a_loop_that_never_saw_the_padding(run, monkeypatch):
    list(steps(ROOT / "docs/your-own-method.md"))
    monkeypatch.syspath_prepend("mine")
    learner = run.learner(
        *("method=finetune", "+method.plugins.contrast._target_=contrast.Contrast"),
        *("dataset.augment.pad=0", "dataset.augment.flip=false"),
    )
    learner.network.eval()
    images, real = learner.task.new_images[torch.tensor([0, 1, 12, 13, 21, 0, 12])], range(5)
    found = learner.losses(learner.task.plan, inputs_of(images, torch.tensor([1.0] * 5 + [0.0] * 2)))[1]["contrast"]
    features, wanted = torch.nn.functional.normalize(learner.task.features(images[:5])), 0
    for row in real:
        scores = [math.exp(features[row] @ features[other] / 0.1) for other in real]
        partners = [other for other in real if images.labels[other] == images.labels[row]]
        wanted -= sum(math.log(scores[other] / sum(scores)) for other in partners) / len(partners) / 5
    assert float(found.detach()) == pytest.approx(wanted, rel=1e-4)
