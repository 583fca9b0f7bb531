"""A finished run's features of three sets: all training images, those of its last task, and the test images."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cil_lightning.common.errors import UserError
from cil_lightning.config.settings import targets_in
from cil_lightning.features.extractor import FeatureExtractor
from cil_lightning.learner.reopening import ADVICE
from cil_lightning.nets.head import Head
from cil_lightning.ops.process_group import ProcessGroup
from cil_lightning.scenarios.building import build_scenario
from cil_lightning.store.checkpoint_checks import load_model
from cil_lightning.store.ledgers import read_past
from cil_lightning.store.run_folder import RunFolder
from cil_lightning.store.trust import distrusted
from cil_lightning.upkeep.predictor import load


@dataclass
class RunFeatures:
    """A finished run's linear head, and the features of its images."""

    class_names: list[str]
    old_classes: int
    weights: np.ndarray  # divided by the head's temperature, like the biases
    biases: np.ndarray
    counts: np.ndarray  # of each class in the last task
    sets: dict[str, list[np.ndarray]]  # each class's features


def read_features(
    folder: RunFolder, data_root: Path | None, trust_code: bool = False, config_dir: Path | None = None
) -> RunFeatures:
    settings, results = distrusted(folder, folder.read_settings(), ["logger", "cache_dir"]), folder.read_results()
    if settings.inherited:
        raise UserError(f"{folder.path} extends another run, so it has no training images of the old classes.")
    if not settings.is_class_incremental:
        raise UserError(f"These charts set new classes against old ones, but {folder.path} has {results['scenario']}.")
    if (targets := list(targets_in(settings.dataset.options))) and not trust_code:
        raise UserError(f"The run's data needs code that it names: {targets[0]}. {ADVICE}")
    code_dirs = [*([str(config_dir.absolute())] if config_dir else []), *settings.origin.code_dirs]
    settings.origin.code_dirs = code_dirs if trust_code else []
    settings.dataset.download = False
    if data_root:
        settings.dataset.root = str(data_root.absolute())
    scenario = build_scenario(settings, read_past(folder, settings))
    if scenario.fingerprint != folder.read_whole_provenance()["data_fingerprint"]:
        raise UserError(f"The data in {settings.dataset.root} is not the run's. Point --data at a copy of it.")
    stored, network = load_model(folder, settings), load(folder.path, None, trust_code, config_dir).network
    if type(network.head).logits is not Head.logits:
        raise UserError(
            f"These charts show a linear head's boundaries, but {folder.path} has a {settings.head.kind} head."
        )
    extractor, classes = FeatureExtractor(network, ProcessGroup()), range(len(scenario.class_names))

    def by_class(tasks: list) -> list[np.ndarray]:
        images = sum(tasks[1:], tasks[0])
        features = extractor.shard(images).numpy()
        return [features[images.labels == label] for label in classes]

    train, counts, picks = by_class(scenario.train), stored["last_task_counts"], stored["learner"]["memory"]
    picks = picks["_extra_state"]["picks"]
    last_task = [
        rows[: counts[label]] if counts[label] in (0, len(rows)) else rows[picks[label][: counts[label]].numpy()]
        for label, rows in enumerate(train)
    ]
    head = network.head
    return RunFeatures(
        scenario.class_names,
        sum(results["task_sizes"][:-1]),
        head.class_weights.double().numpy() / head.options.temperature,
        head.class_biases.double().numpy() / head.options.temperature,
        np.array(counts),
        {"All training images": train, "Last task's images": last_task, "Test images": by_class(scenario.test)},
    )
