"""A learner's state as tensors and plain containers, and the one way back from it."""

from collections.abc import Mapping
from copy import copy
from typing import Any

import torch
from torch import Tensor

from cil_lightning.common.errors import NotTheSameNetwork
from cil_lightning.core.classifier import Classifier
from cil_lightning.core.plugin import Plugin
from cil_lightning.features.probes import disagreement, probe_features
from cil_lightning.learner.learner import Learner
from cil_lightning.learner.records import Records
from cil_lightning.nets.layers import evaluating
from cil_lightning.nets.precision import full_float32
from cil_lightning.nets.state import load_resized

State = dict[str, Any]
FED_BY_STEPS = ("reservoir", "seen")


def plugin_state(learner: Learner) -> State:
    return {name: _part_state(learner, plugin) for name, plugin in learner.plugins.items()}


def load_plugin_state(learner: Learner, state: Mapping[str, Any]) -> None:
    for name in state.keys() & learner.plugins.keys():
        _load_part(learner, learner.plugins[name], state[name])


def training_state(learner: Learner) -> State:
    """What steps change, but for the plugins."""
    with evaluating(learner):
        probes = {"features": probe_features(learner.network)}
    state = {"network": learner.network.state_dict(), "architecture": _architecture(learner), "probes": probes}
    return state | {name: part.state_dict() for name in FED_BY_STEPS if (part := getattr(learner, name)) is not None}


def load_training_state(learner: Learner, state: Mapping[str, Any], plugins: Mapping[str, Any]) -> None:
    found = _architecture(learner)
    for name, kind in state["architecture"].items():
        if name not in found:
            raise NotTheSameNetwork(f"nothing attached its '{name}', a {kind}")
    # A module that a plugin holds and has attached too may be stored with that plugin alone.
    held = {id(tensor) for tensor in learner.plugin_modules.state_dict(keep_vars=True).values()}
    shared = {key: one for key, one in learner.network.state_dict(keep_vars=True).items() if id(one) in held}
    weights = copy(state["network"])
    weights.update({key: tensor for key, tensor in shared.items() if key not in weights})
    load_resized(learner.network, weights, learner.device)
    for name in state.keys() & FED_BY_STEPS:  # Prediction needs neither.
        if (part := getattr(learner, name)) is not None:
            load_resized(part, state[name], learner.device)
    load_plugin_state(learner, plugins)
    # What is stored is the first rank's, and a plugin's state may be another on the others.
    if learner.process_group.rank == 0 and state["probes"]:
        with evaluating(learner):
            _refuse_difference(state["probes"], {"features": probe_features(learner.network)})


def finished_state(learner: Learner) -> State:
    state = training_state(learner)
    return state | {
        "probes": state["probes"] | _probe_scores(learner, state["probes"]["features"]),
        "memory": learner.memory.state_dict(),
        "prototypes": learner.prototypes.state_dict(),
        "classifiers": {name: classifier.state_dict() for name, classifier in learner.classifiers.items()},
        "classifier_attributes": {
            name: learner.attributes[one].state(learner.device) for name, one in learner.classifiers.items()
        },
        "plugins": plugin_state(learner),
        "images_seen": learner.images_seen,
        "revisits": learner.revisits,
        "records": learner.records.state(),
    }


def restore(learner: Learner, state: Mapping[str, Any], task_sizes: list[int], tasks_done: int) -> None:
    """Bring a new learner to a stored state, for any use. Beginning the tasks again rebuilds their modules."""
    network = learner.network
    network.rebuilding = True
    if (embeddings := state["network"].get("texts.embeddings")) is not None:
        network.texts.open(embeddings.shape[1], *(state["network"][f"texts.{one}"] for one in ("projection", "scale")))
    for revisited in state["revisits"][:tasks_done]:
        learner.begin_task(task_sizes, revisited)
    # Copies of the stock backbone can be rebuilt without the plugin that made them.
    network.editable = True
    while any(key.startswith(f"backbones.{len(network.backbones)}.") for key in state["network"]):
        network.set_backbones([*network.backbones, network.copy_backbone()])
    network.rebuilding = network.editable = False
    for part in state.keys() & {"memory", "prototypes"}:  # Prediction needs neither.
        load_resized(getattr(learner, part), state[part], learner.device)
    load_training_state(learner, state, state["plugins"])
    for name, classifier in learner.classifiers.items():
        load_resized(classifier, state["classifiers"][name], learner.device)
        if name in state["classifier_attributes"]:
            learner.attributes[classifier].load(state["classifier_attributes"][name], learner.device)
    learner.eval().records = Records.load(state["records"])
    learner.images_seen, learner.probed = state.get("images_seen", 0), probe_features(network)
    if state["probes"]:
        _refuse_difference(state["probes"], _probe_scores(learner, state["probes"]["features"]))


def _part_state(learner: Learner, part: Plugin | Classifier) -> State:
    modules = [child for child, _ in part.named_children()]
    attributes = learner.attributes[part].state(learner.device)
    parameters = [name for name, _ in part.named_parameters()]
    return {"modules": modules, "parameters": parameters, "tensors": part.state_dict(), "attributes": attributes}


def _load_part(learner: Learner, part: Plugin | Classifier, stored: Mapping[str, Any]) -> None:
    for deleted in {child for child, _ in part.named_children()} - set(stored["modules"]):
        delattr(part, deleted)
    load_resized(part, stored["tensors"], learner.device)
    learner.attributes[part].load(stored["attributes"], learner.device)


def _architecture(learner: Learner) -> dict[str, str]:
    """The class of each module that plugins have given the network."""
    modules = {**learner.network.extensions, **learner.network.correction.steps}
    modules |= {f"texts.{name}": module for name, module in learner.network.texts.named_children()}
    return {name: f"{type(module).__module__}.{type(module).__qualname__}" for name, module in modules.items()}


def _probe_scores(learner: Learner, features: Tensor) -> dict[str, Tensor]:
    """Each classifier's scores of the stored probe features, as a root or a whitening would magnify their rounding."""
    features, network = features.to(learner.device), learner.network
    with evaluating(learner), full_float32():
        return {
            f"scores by the classifier {name}": one.score(
                torch.stack([features for _ in one.views(network)]), network
            ).cpu()
            for name, one in learner.classifiers.items()
        }


def _refuse_difference(stored: Mapping[str, Tensor], found: Mapping[str, Tensor]) -> None:
    if name := disagreement(stored, found):
        raise NotTheSameNetwork(f"it gives the run's probe images other {name}")
