"""Has a release write the run folders that every later one must open.

PYTHONPATH=<a checkout of the release> python write_runs.py <that checkout> <commit>.tar.xz

The release's own code writes every file. Only LeNet's start is changed: most of its units begin at zero and stay
there, so that the archive is small.
"""

import json
import re
import shutil
import signal
import sys
import tarfile
from contextlib import chdir, suppress
from pathlib import Path
from unittest import mock

import torch
from PIL import Image

import cil_lightning
from cil_lightning import report
from cil_lightning.engine.module import IncrementalModule
from cil_lightning.nets import network, small
from tests.support import SMALL, command, make_dataset

FOLDER = Path("/tmp/released")
# Each method's run is stopped at this step: in its last task, or in FeCAM's only one that trains.
STOPS = {"fcs": 11, "der": 15, "bic": 14, "il2m": 15, "fecam": 4, "anchor": 15}
# The larger epsilon keeps Adam from magnifying the rounding of another processor.
SETTINGS = [*(f"{key}={value}" for key, value in SMALL.items()), "train.eps=1e-3", "train.lr=0.01"]


def sparse_lenet(*arguments):
    backbone, width = small.lenet(*arguments)
    with torch.no_grad():
        for layer, inputs, outputs in ((0, 3, 4), (4, 4, 6), (9, 24, 16)):
            backbone[layer].weight[outputs:] = backbone[layer].weight[:, inputs:] = 0
            backbone[layer].weight *= 4
    return backbone, width


def stopped(step, *arguments, training_step=IncrementalModule.training_step):
    def stopping(module, *inputs):
        if module.steps_done + 1 == step:
            signal.raise_signal(signal.SIGTERM)
        return training_step(module, *inputs)

    with mock.patch.object(IncrementalModule, "training_step", stopping), suppress(SystemExit):
        command(*arguments)


def write(checkout):
    make_dataset(Path("data"), train=[12, 9, 14, 7, 11, 10], test=[3, 2, 4, 2, 2, 2])
    make_dataset(Path("more"), train=[8], test=[2], first=6)
    page = (checkout / "docs/your-own-method.md").read_text()
    for name, content in re.findall(r"`(mine/\S+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
    files = sorted(Path("data/test").glob("*/*.png"))
    images = torch.stack([torch.tensor(list(Image.open(file).tobytes())).view(8, 8, 3) for file in files])
    probabilities = {}
    for method, step in STOPS.items():
        code = ["--config-dir", "mine"] * (method == "anchor")
        arguments = [*code, *SETTINGS, "dataset.root=data", f"method={method}"]
        command(*arguments, f"output_dir=finished/{method}")
        stopped(step, *arguments, f"output_dir=interrupted/{method}")
        command(f"extend=finished/{method}", "dataset.root=more", "trust_code=true", f"output_dir=extended/{method}")
        for run in (f"finished/{method}", f"extended/{method}"):
            probabilities[run] = cil_lightning.load(run)(images.permute(0, 3, 1, 2) / 255).tolist()
    Path("expected.json").write_text(json.dumps({"settings": SETTINGS, "probabilities": probabilities}))
    report.main(["finished", "--figures=0"])


if __name__ == "__main__":
    checkout, archive = (Path(argument).absolute() for argument in sys.argv[1:])
    sys.dont_write_bytecode = True
    FOLDER.mkdir()
    with chdir(FOLDER), mock.patch.dict(network.BACKBONES, lenet=sparse_lenet):
        write(checkout)
    with tarfile.open(archive, "w:xz", preset=9) as packed:
        for file in sorted(FOLDER.iterdir()):
            packed.add(file, file.name)
    shutil.rmtree(FOLDER)
