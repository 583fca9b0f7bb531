"""Trains a first task once for all runs that agree in everything that shapes it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from pydantic_core import to_jsonable_python

from cil_lightning.common.errors import UserError
from cil_lightning.common.files import atomic_file, digest
from cil_lightning.config.keys import differences, flatten
from cil_lightning.config.roles import IN_A_FIRST_TASK, with_roles
from cil_lightning.config.settings import Settings
from cil_lightning.config.traits import Trait
from cil_lightning.engine.distributed.ranks import Ranks
from cil_lightning.engine.hardware import Hardware, precision_of
from cil_lightning.engine.module import IncrementalModule, Tally
from cil_lightning.learner import snapshots
from cil_lightning.learner.build import plugin_factories
from cil_lightning.learner.learner import Learner
from cil_lightning.learner.naming import words_of_new_classes
from cil_lightning.optim.schedule import Schedule
from cil_lightning.scenarios.scenario import Scenario
from cil_lightning.store.checkpoint_io import load_checkpoint, save_checkpoint
from cil_lightning.store.run_folder import RunFolder

Signature = dict[str, Any]


def signature(settings: Settings, scenario: Scenario, hardware: Hardware, device: torch.device) -> Signature:
    """Everything that shapes the first task's training, by the keys that set it."""
    values = settings.plain()
    schedule = asdict(Schedule.of_task(settings.train, 0))
    shaping, needs = {}, set[str]()
    for name, factory in plugin_factories(settings).items():
        if (plugin := factory.build()).shapes_first_task:
            shaping[name] = {"class": factory.kind.__qualname__, **to_jsonable_python(factory.options, fallback=repr)}
            needs.update(plugin.needs)
    parts = {
        "seed": settings.seed,
        "dataset": values["dataset"] | {"images": scenario.first_task_fingerprint, "format": None},
        "backbone": values["backbone"],
        "head": values["head"] | {"keep_old_rows": None},
        "split": {
            "base": scenario.task_sizes[0],
            "order": scenario.class_order[: scenario.task_sizes[0]],
            "validation": settings.split.validation,
            **({"increment": scenario.task_sizes[1:]} if Trait.TASK_SIZES in needs else {}),
        },
        "train": schedule | {"backbone_rate": settings.train.backbone_rate},
        "method": {"plugins": {**shaping, "order": list(shaping)}},
        "memory": values["memory"] if needs & {Trait.MEMORY, Trait.RESERVOIR} else None,
        **({} if settings.is_class_incremental else {"protocol": values["protocol"], "tasks": scenario.task_sizes}),
        # The anytime tests of the first task depend on these.
        **(
            {"stream": [*map(len, scenario.train), settings.headline, values["classifiers"]]}
            if settings.protocol.single_pass
            else {}
        ),
        **({"text": words} if (words := _words(settings, scenario)) else {}),
        **({} if settings.feature_precision == "float32" else {"feature_precision": settings.feature_precision}),
        **({"carry_state": True} if settings.train.carry_state else {}),
        **({"callbacks": values["callbacks"]} if settings.callbacks else {}),
        "trainer": values["trainer"]
        | {
            "accelerator": device.type,
            "devices": hardware.world_size,
            "num_nodes": None,
            "precision": precision_of(settings, device),
        },
    }
    return with_roles(flatten(parts), IN_A_FIRST_TASK)


def _words(settings: Settings, scenario: Scenario) -> dict[str, Any]:
    """The network holds their embeddings, whichever part needs them."""
    words = words_of_new_classes(settings, scenario)
    return {"templates": settings.text.templates, "classes": digest(words)} if words else {}


def check_source(source: RunFolder, wanted: Signature) -> None:
    if not source.first_task_file.is_file():
        raise UserError(f"first_task={source.path}: that folder holds no trained first task.")
    if changed := differences(_stored_signature(source, wanted), wanted):
        lines = "".join(f"\n  {line}" for line in changed)
        raise UserError(
            f"The first task of {source.path} was shaped differently:{lines}\nMatch these, or drop first_task."
        )


def check_own(folder: RunFolder, wanted: Signature) -> None:
    """Refuse a resumed run's first_task.pt if another run wrote it. The hardware may have changed."""
    changed = differences(_stored_signature(folder, wanted), wanted)
    # A user may have mended their plugin's options in between.
    if changed := [line for line in changed if not line.startswith(("trainer.", "method."))]:
        raise UserError(f"{folder.first_task_file} belongs to another run: {'; '.join(changed)}. Delete it.")


def _stored_signature(folder: RunFolder, like: Signature) -> Signature:
    stored = load_checkpoint(folder.first_task_file, ("signature",))["signature"]
    # A run that could not record a Hub model's commit is taken to have had this one.
    return stored | {"backbone.revision": stored.get("backbone.revision") or like["backbone.revision"]}


def copy(source: Path, target: Path) -> None:
    with source.open("rb") as stream, atomic_file(target) as destination:
        shutil.copyfileobj(stream, destination)


class FirstTask:
    """first_task.pt holds the weights before `end_task`, so each run builds its own memory and statistics from them."""

    def __init__(self, folder: RunFolder, learner: Learner, ranks: Ranks, signature: Signature) -> None:
        self.file, self.learner, self.ranks, self.signature = folder.first_task_file, learner, ranks, signature
        folder_of_shared = learner.settings.origin.shared_first_tasks
        self._shared = (
            Path(folder_of_shared, f"{digest(signature)}.pt") if folder_of_shared and ranks.rank == 0 else None
        )

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Of the jobs that share a first task, one trains it while the others wait."""
        shared = self._shared if self._shared and self._shared.parent.is_dir() else None
        with FileLock(shared.with_suffix(".lock")) if shared else nullcontext():
            if shared and shared.exists() and not self.file.exists():
                copy(shared, self.file)
            yield
            if shared and not shared.exists():
                copy(self.file, shared)

    def load(self, module: IncrementalModule) -> float | None:
        """If the task has been trained, take all that its steps left, and return their seconds."""
        if not self.ranks.broadcast_object(self.file.exists()):
            return None
        stored = load_checkpoint(self.file)
        snapshots.load_training_state(self.learner, stored, stored["plugins"])
        module.epoch, module.steps_done = len(module.epochs), stored["steps"]
        module.tally, module.carried = Tally(**stored["tally"]), stored["carried"]
        return stored["seconds"]

    def save(self, module: IncrementalModule, seconds: float) -> None:
        if self.ranks.rank == 0 and not self.file.exists():
            state = snapshots.plugin_state(self.learner)
            plugins = {name: state[name] for name, plugin in self.learner.plugins.items() if plugin.shapes_first_task}
            content = {"signature": self.signature, **snapshots.training_state(self.learner), "plugins": plugins}
            content |= {"tally": asdict(module.tally), "carried": module.carried}
            save_checkpoint(self.file, {**content, "steps": module.steps_done, "seconds": seconds})
