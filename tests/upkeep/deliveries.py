"""Made-up deliveries of images, and the commands that take them."""

import json
from pathlib import Path

import torch
from PIL import Image

from cil_lightning.cli.commands import evaluate
from tests.support import command, picture


def evaluated(*arguments):
    evaluate.main(list(map(str, arguments)))
    return json.loads(Path("evaluation/evaluation.json").read_text())


PROBES = torch.rand(20, 3, 8, 8, generator=torch.Generator().manual_seed(0))


FROZEN = ("method=frozen", "backbone=resnet8", "classifiers.kernel_ridge.per_class=4")


def deliver(root, train, test=None):
    """Each maps a class's number to the numbers of its pictures."""
    for split, pictures in (("train", train), ("test", test)) if test else (("", train),):
        for label, numbers in pictures.items():
            (folder := Path(root, split, f"class{label}")).mkdir(parents=True, exist_ok=True)
            for number in numbers:
                Image.fromarray(picture(label, number, noise=90)).save(folder / f"{number}.png")
    return Path(root).absolute()


def extend(parent, data, *overrides):
    command(f"extend={parent}", f"dataset.root={data}", f"output_dir={data}_run", *overrides)
    return Path(f"{data}_run")
