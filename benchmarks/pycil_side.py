"""PyCIL's half of `benchmarks.process_group`: its own iCaRL, on the images and the schedule in a folder.

python pycil_side.py CHECKOUT FOLDER

It imports nothing of ours, so that PyCIL's time holds none of our start-up.
"""

import json
import os
import sys
from pathlib import Path

import numpy as np
import torch


def main(checkout: Path, folder: Path) -> None:
    sys.path.insert(0, str(checkout))
    from models import base, icarl
    from utils.data import iCIFAR100
    from utils.data_manager import DataManager

    order = json.loads((folder / "order.json").read_text(encoding="utf-8"))
    sizes = order["task_sizes"]

    def read_images(data: iCIFAR100) -> None:
        vars(data).update(np.load(folder / "images.npz"), class_order=list(range(sum(sizes))))

    def loader(*arguments: object, num_workers: int, **options: object) -> torch.utils.data.DataLoader:
        # Its eight workers would crowd a machine with fewer cores.
        return torch.utils.data.DataLoader(*arguments, num_workers=min(num_workers, os.cpu_count() or 1), **options)

    iCIFAR100.download_data = read_images
    icarl.DataLoader = base.DataLoader = loader
    vars(icarl).update(order["schedule"])  # PyCIL keeps its schedule in module constants.
    images = DataManager("cifar100", False, order["seed"], sizes[0], sizes[-1])
    torch.manual_seed(order["seed"])
    learner = icarl.iCaRL(
        {"convnet_type": "resnet32", "memory_size": order["memory_size"], "device": [torch.device(order["device"])]}
    )
    accuracy: dict[str, list[float]] = {"head": [], "nearest_mean": []}
    for _ in sizes:
        learner.incremental_train(images)
        for curve, scores in zip(accuracy.values(), learner.eval_task(), strict=True):
            curve.append(float(scores["top1"]))
        learner.after_task()
    (folder / "accuracy.json").write_text(json.dumps(accuracy), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
