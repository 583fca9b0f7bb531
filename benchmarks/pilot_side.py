"""LAMDA-PILOT's half of `benchmarks.transformers`: its own learner and settings, on the images in a file.

python pilot_side.py CHECKOUT SETTINGS IMAGES BATCH_SIZE STEPS

It prints the seconds an image. It imports nothing of ours, as PILOT needs an older timm.
"""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import timm
import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

WARM_UP_STEPS = 2


class Timed(Exception):
    """Ends a run that has been timed for long enough."""


def main(checkout: Path, settings: str, images: Path, batch_size: int, steps: int) -> None:
    sys.path.insert(0, str(checkout))
    create_model, loader = timm.create_model, torch.utils.data.DataLoader
    # A step's time does not depend on the weights, and eight workers would crowd a machine with fewer cores.
    timm.create_model = lambda name, **options: create_model(name, **options | {"pretrained": False})
    torch.utils.data.DataLoader = lambda data, **options: loader(
        data, **options | {"batch_size": batch_size, "num_workers": min(8, os.cpu_count() or 1)}
    )
    from utils import data, data_manager, factory

    data.iCIFAR224.download_data = lambda own: vars(own).update(np.load(images))
    options = json.loads((checkout / "exps" / settings).read_text(encoding="utf-8"))
    options |= {"device": [torch.device("cpu")], "nb_classes": 100, "nb_tasks": 10}
    manager = data_manager.DataManager("cifar224", True, 0, 10, 10, options)
    learner, marks = factory.get_model(options["model_name"], options), []

    def mark(*_: object) -> None:
        marks.append(time.perf_counter())
        if len(marks) == WARM_UP_STEPS + steps:
            raise Timed

    if options["tuned_epoch"]:
        register_optimizer_step_post_hook(mark)
    else:
        learner._network.backbone.register_forward_hook(mark)
    with suppress(Timed):
        learner.incremental_train(manager)
    print((marks[WARM_UP_STEPS + steps - 1] - marks[WARM_UP_STEPS - 1]) / steps / batch_size)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), int(sys.argv[4]), int(sys.argv[5]))
