"""Whatever happens to a run's files or to the cache, a command gives the right result or a refusal."""

import csv
import json
import os
import random
import shutil
from functools import partial
from pathlib import Path

import pytest
import torch
import yaml

import cil_lightning
from cil_lightning.cli.commands import report
from cil_lightning.common.errors import UserError
from cil_lightning.scenarios.building import build_scenario
from tests.support import Runner, assert_same_run, command, make_dataset, settings_of, stopped

pytestmark = pytest.mark.slow

# FUZZ_ROUNDS=500 searches further.
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 16))
OPTIONS = ("method=wa", "train.epochs=1")


@pytest.fixture(scope="module")
def runs(shapes, tmp_path_factory):
    run = Runner(shapes, tmp_path_factory.mktemp("runs"))
    made = {
        "finished": run(*OPTIONS),
        "stopped": stopped(run, *OPTIONS, step=4),
        "other": stopped(run, *OPTIONS, "seed=1", step=4),
    }
    new = make_dataset(tmp_path_factory.mktemp("new"), [4], [1], first=6)
    command(f"extend={made['finished']}", f"dataset.root={new}", f"output_dir={run.scratch / 'extended'}")
    return made | {"new": new, "extended": run.scratch / "extended"}


def reported(folder):
    """The accuracies in its report, which leaves out a run that it cannot read."""
    report.main([str(folder), "--figures=0", f"--out={folder.name}_report"])
    with Path(f"{folder.name}_report/table.csv").open() as file:
        return [(row["last_accuracy_mean"], row["average_accuracy_mean"]) for row in csv.DictReader(file)]


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        if key != "confusion_matrix":
            yield from places(value[key])


def damage(file, replacements, chance):
    content, kind = (
        file.read_bytes(),
        chance.choice(["delete", "empty", "cut", "flip", "replace", "replace", "edit", "edit", "edit"]),
    )
    if kind == "delete":
        file.unlink()
    elif kind == "replace":
        shutil.copy(chance.choice([other for other in replacements if other != file]), file)
    elif kind == "edit" and file.suffix in (".json", ".yaml"):
        parse, dump = (
            (json.loads, json.dumps)
            if file.suffix == ".json"
            else (yaml.safe_load, lambda x: yaml.dump(x, sort_keys=False))
        )
        values = parse(content)
        owner, key = chance.choice(list(places(values)))
        if chance.random() < 0.5:
            owner[key] = [[owner[key]]]
        else:
            del owner[key]
        file.write_text(dump(values))
    else:
        place = 0 if kind == "empty" else chance.randrange(len(content))
        rest = b"" if kind in ("empty", "cut") else bytes([content[place] ^ 0xFF]) + content[place + 1 :]
        file.write_bytes(content[:place] + rest)
    return kind


def refused(action, *arguments):
    try:
        action(*arguments)
    except (SystemExit, UserError) as stop:
        assert isinstance(stop.args[0], str) and "Traceback" not in stop.args[0]
        return True
    return False


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_damaged_run_folder(runs, tmp_path, seed):
    chance, state = random.Random(seed), ("finished", "stopped")[seed % 2]
    folder = shutil.copytree(runs[state], tmp_path / "run")
    files = sorted(file for file in folder.glob("[a-z]*") if file.is_file())
    file = chance.choice(files)
    kind = damage(file, [*files, *[runs["other"] / file.name] * 4], chance)
    images = torch.rand(4, 3, 8, 8, generator=torch.Generator().manual_seed(seed))
    load = partial(cil_lightning.load, unfinished=True)
    if not refused(load, folder):
        torch.testing.assert_close(load(folder)(images), load(runs[state])(images))
    if not refused(reported, folder):
        assert reported(folder) in ([], reported(runs["finished"]) if state == "finished" else [])
    # An edited configuration may be a valid one.
    as_it_was = (file.name, kind) != ("config.yaml", "edit")
    if not refused(command, f"extend={folder}", f"dataset.root={runs['new']}", "output_dir=more") and as_it_was:
        assert_same_run(Path("more"), runs["extended"])
    if not refused(command, f"resume={folder}") and state == "stopped" and as_it_was:
        assert_same_run(folder, runs["finished"])


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_damaged_cache_is_made_anew(run, tmp_path, seed):
    chance, settings = random.Random(seed), settings_of(*run.arguments(f"cache_dir={tmp_path}"))

    def read():
        data = build_scenario(settings)
        return data.fingerprint, [images.pixels().tolist() for images in data.train + data.test]

    clean, files = read(), sorted(tmp_path.glob("*-*"), key=lambda file: (file.suffix, file.stat().st_size))
    damage(chance.choice(files), files, chance)
    assert read() == clean
