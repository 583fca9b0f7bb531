"""The figures that need more than a confusion matrix, against a naive loop and torchmetrics."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image
from sklearn.metrics import confusion_matrix
from torch.overrides import TorchFunctionMode
from torchmetrics.functional.classification import multiclass_calibration_error

import cil_lightning
from cil_lightning.engine.scoring.counting import _count
from cil_lightning.metrics.continual import backward_transfer
from cil_lightning.ops.process_group import ProcessGroup
from cil_lightning.store.confusions import confusion_in, store_confusion
from tests.support import Runner, make_dataset, results


def test_backward_transfer_is_measured_from_the_diagonal():
    assert backward_transfer([[80], [90, 70], [50, 75, 10]]) == (-30 + 5) / 2
    assert backward_transfer([[None], [None, 70], [None, 60, 10]]) == -10
    assert backward_transfer([[80]]) is None


def test_task_aware_accuracy_and_calibration_error_are_those_of_the_predictor(tmp_path):
    run = Runner(make_dataset(tmp_path / "data", [6] * 7, [9, 5, 12, 7, 8, 10, 6]), tmp_path)
    folder = run("method=finetune", "train.epochs=1", "train.lr=0.0002")
    files = sorted(run.data.glob("test/*/*.png"))
    images = torch.from_numpy(np.stack([Image.open(file) for file in files])).permute(0, 3, 1, 2) / 255
    chances, truth = cil_lightning.load(folder)(images), [int(file.parent.name[-1]) for file in files]
    hits = [[], [], []]
    for row, label in zip(chances.tolist(), truth, strict=True):
        for task, classes in enumerate(([0, 1, 2], [3, 4], [5, 6])):
            if label in classes:
                hits[task].append(100 * (max(classes, key=row.__getitem__) == label))
    scores = results(folder)["classifiers"]["head"]
    assert scores["task_aware_matrix"][-1] == pytest.approx([np.mean(one) for one in hits])
    assert scores["task_aware_accuracy"][-1] == pytest.approx(np.concatenate(hits).mean())
    assert scores["accuracy"][-1] < scores["task_aware_accuracy"][-1] < 100
    expected = 100 * multiclass_calibration_error(chances, torch.tensor(truth), 7, n_bins=15)
    assert scores["calibration_error"][-1] == pytest.approx(float(expected), abs=1e-3)
    log = (folder / "logs/version_0/metrics.csv").read_text()
    for key in ("backward_transfer", "task_aware_accuracy", "calibration_error", "trainable_parameters"):
        assert f"test/{key}" in log


def test_deterministic_scoring_takes_no_more_memory_than_the_scores():
    classes, images = 60, 100
    scores, truth = torch.randn(images, classes, generator=torch.Generator().manual_seed(0)), torch.arange(images) % 60
    scored = SimpleNamespace(labels=truth, tasks=torch.zeros_like(truth))
    learner = SimpleNamespace(
        task=SimpleNamespace(classes=classes), classes=classes, class_tasks=torch.zeros(classes).long(), tasks_begun=1
    )
    vars(learner).update(device="cpu", network=None, process_group=ProcessGroup(), as_given=lambda scores, _: scores)
    earlier = torch.are_deterministic_algorithms_enabled()
    torch.use_deterministic_algorithms(True)
    try:
        with Largest() as largest:
            counts = _count(learner, scored, SimpleNamespace(score=lambda rows, _: rows[0]), scores[None])
    finally:
        torch.use_deterministic_algorithms(earlier)
    assert counts.confusion == confusion_matrix(truth, scores.argmax(1), labels=range(classes)).tolist()
    assert largest.numbers == images * classes


class Largest(TorchFunctionMode):
    numbers = 0

    def __torch_function__(self, func, types, args=(), kwargs=None):
        if isinstance(result := func(*args, **kwargs or {}), torch.Tensor):
            self.numbers = max(self.numbers, result.numel())
        return result


def test_a_large_confusion_matrix_is_stored_by_its_cells():
    counts, scores = np.diag(np.arange(1000) % 7), {}
    counts[3, 998] = 2
    store_confusion(scores, counts.tolist())
    assert len(text := json.dumps(scores)) < 15_000 and (confusion_in(json.loads(text)) == counts).all()
    store_confusion(scores, counts[:200, :200].tolist())
    assert scores == {"confusion_matrix": counts[:200, :200].tolist()}
