"""Whatever happens to a run's files or to the cache, a command gives the right result or a refusal."""

import json
import os
import random
import shutil
from functools import partial

import pytest
import torch
import yaml

import cil_lightning
from cil_lightning.cli.commands import report
from cil_lightning.common.errors import UserError
from cil_lightning.scenarios.building import build_scenario
from tests.support import Runner, assert_same_run, command, make_dataset, settings_of, stopped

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
    return made | {"new": make_dataset(tmp_path_factory.mktemp("new"), [4], [1], first=6)}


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
    refused(report.main, [str(folder), "--figures=0"])
    refused(command, f"extend={folder}", f"dataset.root={runs['new']}", "output_dir=more")
    # An edited configuration may be a valid one.
    if not refused(command, f"resume={folder}") and state == "stopped" and (file.name, kind) != ("config.yaml", "edit"):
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
