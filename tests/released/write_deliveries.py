"""Has a release that takes deliveries write a kept classifier's folders, which every later one must open.

PYTHONPATH=<a checkout of the release> python write_deliveries.py <commit>.tar.xz

The release's own code writes every file. Only LeNet's start is changed, as in write_runs.py.
"""

import json
import shutil
import sys
import tarfile
from contextlib import chdir
from pathlib import Path
from unittest import mock

import torch
from PIL import Image

import cil_lightning
from cil_lightning import classes
from cil_lightning.nets import backbones, small
from tests.support import SMALL, command, picture, stopped

FOLDER = Path("/tmp/released")
SETTINGS = [*(f"{key}={value}" for key, value in SMALL.items()), "train.eps=1e-3", "train.lr=0.01"]
METHODS = {"frozen": [], "replay": ["confidence.calibration=held_out", "confidence.held_out=0.2"], "derpp": []}


def sparse_lenet(*arguments, **options):
    backbone = small.lenet(*arguments, **options)
    with torch.no_grad():
        for layer, inputs, outputs in ((0, 3, 4), (4, 4, 6), (9, 24, 16)):
            backbone[layer].weight[outputs:] = backbone[layer].weight[:, inputs:] = 0
            backbone[layer].weight *= 4
    return backbone


def deliver(root, pictures):
    for label, numbers in pictures.items():
        (folder := Path(root, f"class{label}")).mkdir(parents=True, exist_ok=True)
        for number in numbers:
            Image.fromarray(picture(label, number)).save(folder / f"{number}.png")


def write():
    deliver("january", dict.fromkeys(range(5), range(15)))
    deliver("february", {0: range(15, 25), 5: range(15)})
    images, probabilities = torch.rand(6, 3, 8, 8, generator=torch.Generator().manual_seed(0)), {}
    for method, own in METHODS.items():
        command(*SETTINGS, *own, f"method={method}", "dataset.root=january", f"output_dir={method}/january")
        extension = (f"extend={method}/january", "dataset.root=february")
        command(*extension, f"output_dir={method}/february")
        if method != "frozen":
            stop = mock.Mock(side_effect=command)
            stopped(stop, *extension, f"output_dir={method}/stopped", step=steps(f"{method}/january") + 2)
        classes.main([f"{method}/february", "--drop=class1", "--rename=class2=two", f"--out={method}/edited"])
        for run in (f"{method}/{name}" for name in ("january", "february", "edited")):
            probabilities[run] = cil_lightning.load(run)(images).tolist()
    Path("expected.json").write_text(json.dumps({"images": images.tolist(), "probabilities": probabilities}))


def steps(run):
    return torch.load(Path(run, "model.pt"), weights_only=True)["steps_done"]


if __name__ == "__main__":
    archive = Path(sys.argv[1]).absolute()
    sys.dont_write_bytecode = True
    FOLDER.mkdir()
    lenet = mock.create_autospec(small.lenet, side_effect=sparse_lenet)
    with chdir(FOLDER), mock.patch.dict(backbones.BACKBONES, lenet=lenet):
        write()
    with tarfile.open(archive, "w:xz", preset=9) as packed:
        for file in sorted(FOLDER.iterdir()):
            packed.add(file, file.name)
    shutil.rmtree(FOLDER)
