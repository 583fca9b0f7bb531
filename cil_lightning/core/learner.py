"""Everything that a run learns and keeps, and the order in which the plugins are called."""

import random
from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cil_lightning.classifiers.base import Classifier
from cil_lightning.core.features import FeatureReader
from cil_lightning.core.memory import Memory
from cil_lightning.core.peers import Peers
from cil_lightning.core.plugin import Plugin
from cil_lightning.core.prototypes import Prototypes
from cil_lightning.core.schedule import Schedule
from cil_lightning.core.state import Attributes, load_resized, size_in_bytes, size_in_numbers
from cil_lightning.core.step import Batch, Step
from cil_lightning.core.task import Plan, Task
from cil_lightning.data.augment import Augmentation
from cil_lightning.data.images import Images
from cil_lightning.errors import UserError
from cil_lightning.nets.network import Network
from cil_lightning.seeds import derive_seed
from cil_lightning.settings import Settings


class Learner(nn.Module):
    task: Task

    def __init__(
        self, settings: Settings, plugins: dict[str, Plugin], classifiers: dict[str, Classifier], peers: Peers
    ) -> None:
        super().__init__()
        self.settings, self.peers, self.plugins, self.classifiers = settings, peers, plugins, classifiers
        self.needs = {need for plugin in plugins.values() for need in plugin.needs}
        self.plugin_modules = nn.ModuleList(plugins.values())
        self.classifier_modules = nn.ModuleList(classifiers.values())
        self.attributes = {name: Attributes(plugin) for name, plugin in plugins.items()}
        self.network = Network(settings, load_weights=False)
        self.augmentation = Augmentation(settings.dataset)
        self.memory = Memory(settings.memory, settings.dataset.stored_size)
        self.prototypes = Prototypes(self.network.width)
        self.reader = FeatureReader(self.network, peers)
        self.tasks_begun = 0
        self.real_counts: list[int] = []  # of each class, in the images open to the present task

    @property
    def device(self) -> torch.device:
        return self.network.mean.device

    def reseed(self, *position: object) -> None:
        """Seeding by position makes a hook's draws independent of other plugins, of warm-ups and of resuming."""
        seed = derive_seed(self.settings.seed, self.tasks_begun, *position)
        random.seed(seed)
        np.random.seed(seed)
        torch.default_generator.manual_seed(seed)
        if self.device.type == "cuda":
            torch.cuda.manual_seed(seed)

    def initialise(self) -> None:
        """Give the backbone its starting weights. A run that loads a finished task needs none."""
        self.reseed("initialise")
        self.network.reinitialise()

    def begin_task(self, new_classes: int) -> None:
        index, old_classes = self.tasks_begun, self.network.head.classes
        self.tasks_begun += 1
        self.task = Task(self, index, old_classes, new_classes, Schedule.of_task(self.settings.train, index))
        if index:
            self.task._teacher = deepcopy(self.network).requires_grad_(False).eval()
        self.reseed("head")
        self.network.head.grow(self.task.classes)
        self.network.correction.reset(self.task.classes)
        for plugin in self._in_turn("begin_task"):
            plugin.begin_task(self.task)
        self.to(self.device).eval()

    @torch.no_grad()
    def plan(self, images: list[Images]) -> Plan:
        """`images` are the training images of each task up to this one."""
        task = self.task
        task._images = images
        task._plan = Plan(task.new_images, task.schedule, held_out=task.new_images[:0])
        old = images[:-1] if "old_data" in self.needs else [self.memory.images]
        self.real_counts = sum(
            (part.counts(task.classes) for part in old), task.new_images.counts(task.classes)
        ).tolist()
        for plugin in self._in_turn("plan"):
            plugin.plan(task, task.plan)
        return task.plan

    def losses(self, pixels: Tensor, labels: Tensor, weights: Tensor) -> dict[str, Tensor]:
        batch = Batch(self.augmentation(pixels), labels, labels, weights, pixels)
        for plugin in self.plugins.values():
            batch = plugin.transform(self.task, batch)
        step = Step(self.task, batch, self.peers)
        terms: dict[str, Tensor] = {}
        for name, plugin in self.plugins.items():
            for term, value in plugin.loss(step).items():
                if not isinstance(value, Tensor) or value.ndim:
                    raise UserError(f"The term '{term}' of plugin '{name}' must be a scalar tensor: use step.mean.")
                terms[f"{name}.{term}" if term in terms or term == "cross_entropy" else term] = value
        return {"cross_entropy": step.cross_entropy(), **terms}

    @property
    def backbone_changes(self) -> bool:
        return bool(self.task.plan.stages) and not self.network.frozen

    @torch.no_grad()
    def end_task(self) -> None:
        task, new = self.task, self.task.new_images
        self.eval().zero_grad()
        if self.backbone_changes:
            self.reader.forget()
        self.network.head.drop_extra_outputs()
        if "prototypes" in self.needs:
            self.prototypes.means = self.prototypes.moved(self.prototypes.means)
            self.prototypes.stop_following()
            self.prototypes.add(task.features(new), new.labels.to(self.device))
        for plugin in self._in_turn("end_task"):
            plugin.end_task(task)
        if "memory" in self.needs:
            self.reseed("memory")
            self.memory.update(new, task.classes, task.features)
        for name, classifier in self.classifiers.items():
            self.reseed("classifier", name)
            classifier.fit(self)
        new.feature_cache.clear()

    def plugin_state(self) -> dict[str, Any]:
        return {
            name: {
                "modules": [child for child, _ in plugin.named_children()],
                "tensors": plugin.state_dict(),
                "attributes": self.attributes[name].state(),
            }
            for name, plugin in self.plugins.items()
        }

    def load_plugin_state(self, state: Mapping[str, Any]) -> None:
        for name, stored in state.items():
            plugin = self.plugins[name]
            for deleted in {child for child, _ in plugin.named_children()} - set(stored["modules"]):
                delattr(plugin, deleted)
            load_resized(plugin, stored["tensors"], self.device)
            self.attributes[name].load(stored["attributes"], self.device)

    def state(self) -> dict[str, Any]:
        """After a finished task."""
        return {
            "network": self.network.state_dict(),
            "memory": self.memory.state_dict(),
            "prototypes": self.prototypes.state_dict(),
            "classifiers": {name: classifier.state_dict() for name, classifier in self.classifiers.items()},
            "plugins": self.plugin_state(),
        }

    def restore(self, state: Mapping[str, Any], task_sizes: list[int]) -> None:
        """Beginning the finished tasks again rebuilds the modules that the state belongs to."""
        for size in task_sizes:
            self.begin_task(size)
        for part in ("network", "memory", "prototypes"):
            load_resized(getattr(self, part), state[part], self.device)
        for name, classifier in self.classifiers.items():
            load_resized(classifier, state["classifiers"][name], self.device)
        self.load_plugin_state(state["plugins"])
        self.reader.forget()

    def cost(self) -> dict[str, Any]:
        """What the method keeps between tasks besides the network, and the network's size."""
        statistics = dict(self.classifiers[self.settings.headline].state_dict())  # The others are for comparison.
        plugins = [[dict(part["tensors"]), part["attributes"]] for part in self.plugin_state().values()]
        stored = {
            "exemplar_bytes": int(np.prod(self.memory.images.shape)),
            "prototype_bytes": size_in_bytes(dict(self.prototypes.state_dict())),
            "statistics_bytes": size_in_bytes(statistics),
            "plugin_bytes": size_in_bytes(plugins),
        }
        counts = {"exemplars": len(self.memory.images), "statistics_numbers": size_in_numbers(statistics)}
        return {
            "parameters": sum(parameter.numel() for parameter in self.network.parameters()),
            "stored": {"bytes": sum(stored.values()), **stored, **counts},
        }

    def _in_turn(self, hook: str) -> Iterator[Plugin]:
        for name, plugin in self.plugins.items():
            self.reseed(hook, name)
            yield plugin
