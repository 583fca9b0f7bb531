"""Writes a new run that is a finished one with classes dropped, renamed or merged, or with images forgotten."""

import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.config.settings import Inherited
from cil_lightning.data.class_map import ClassMap
from cil_lightning.data.images import as_integers, as_unsigned
from cil_lightning.engine.scoring.counting import score_task
from cil_lightning.engine.scoring.scored_images import ScoredImages
from cil_lightning.job.provenance import lineage
from cil_lightning.learner.build import build_learner
from cil_lightning.learner.confidence import calibrate
from cil_lightning.learner.cost import cost
from cil_lightning.learner.forgetting import forget, stored_pictures
from cil_lightning.learner.learner import Learner
from cil_lightning.learner.reopening import ADVICE
from cil_lightning.learner.snapshots import finished_state, restore
from cil_lightning.nets.precision import full_float32
from cil_lightning.ops.process_group import ProcessGroup
from cil_lightning.scenarios.ledger import Past, Role, having, remapped
from cil_lightning.store import trust
from cil_lightning.store.checkpoint_checks import load_model, run_stamp
from cil_lightning.store.ledgers import read_ledger, write_ledger
from cil_lightning.store.lineage import inheritance
from cil_lightning.store.model_files import save_model
from cil_lightning.store.results import MEASURED, without_last_task, without_metrics
from cil_lightning.store.run_folder import RunFolder
from cil_lightning.upkeep.forgetting import Forgetting
from cil_lightning.upkeep.remapping import remap_classes


class Edit:
    """Call `forget`, if at all, then `rename`, then `write`. `code_dirs` is None unless the run's code is trusted."""

    def __init__(self, source: RunFolder, code_dirs: list[str] | None) -> None:
        self._source, self._trusted = source, code_dirs is not None
        self._as_stored, self.results = source.read_settings(), source.read_finished_results()
        self._stored, self.ledger = load_model(source, self._as_stored), read_ledger(source, self._as_stored)
        self._settings = trust.distrusted(source, self._as_stored, ["logger", "cache_dir"]).model_copy(deep=True)
        self._settings.inherited = inheritance(source, self._as_stored)
        self._settings.origin.code_dirs[:0] = code_dirs or []
        self._learner: Learner | None = None
        self.exact = False  # The images were forgotten as if they had never come.

    def forget(self, files: list[Path], dropped: list[str]) -> tuple[Forgetting, list[str]]:
        """Returns what was found, and the classes that have no training image left."""
        learner, before, names = self._reopened(), self.ledger, self.results["class_names"]
        forgetting = Forgetting(files, self._as_stored, before)
        if not (forgetting.found.any() or np.isin(forgetting.given, as_unsigned(stored_pictures(learner))).any()):
            cleared = " They were removed from the cache." * bool(forgetting.clear_caches())
            raise UserError(f"The run has no record of these {len(files):,} images, so no run was written.{cleared}")
        self.exact = learner.refits_exactly
        self.ledger = forgetting.ledger(learner.records if self.exact else None)
        trained = (one["label"][having(one, Role.TRAINED)] for one in (before, self.ledger))
        emptied = [names[label] for label in np.setdiff1d(*trained)]
        forget(learner, as_integers(forgetting.checksums), names, [*dropped, *emptied])
        return forgetting, emptied

    def rename(self, renamed: dict[str, str | None]) -> None:
        results, stored = self.results, self._stored
        change = ClassMap(results["class_names"], results["task_sizes"], renamed)
        if len(change.names) < 2:
            raise UserError("That would leave fewer than two classes, among which there is nothing to decide.")
        results |= {"class_names": change.names, "class_order": [results["class_order"][one] for one in change.firsts]}
        results |= {"task_sizes": change.task_sizes, "edited": True}
        nothing: dict[str, Any] = {"class_names": [], "class_order": [], "task_sizes": []}
        self._settings.inherited.append(Inherited(dataset=self._settings.dataset, renamed=renamed, **nothing))
        self.ledger = remapped(self.ledger, change)
        if self._learner or not change.changes_only_names:
            stored["last_task_counts"] = [sum(stored["last_task_counts"][one] for one in own) for own in change.groups]
            with full_float32():
                self._refit(change)
        stored |= {"class_names": change.names, "task_sizes": change.task_sizes}

    def write(self, out: RunFolder, command: str, force: bool) -> None:
        source, settings, run_id = self._source, self._settings, uuid.uuid4().hex[:16]
        provenance = source.read_whole_provenance() | {"run_id": run_id, "command": command}
        provenance |= {"started": datetime.now(UTC).isoformat(timespec="seconds"), "parent": lineage(source, out)}
        measured = {key: self.results[key] for key in MEASURED}
        with out.locked():
            out.refuse_occupied("Choose another --out.", force)
            with out.starting():
                save_model(
                    out, settings, self._stored | {"measured": measured} | run_stamp(run_id, settings), finished=True
                )
                write_ledger(out, run_id, self.ledger, Past(self.ledger[:0]))
                out.write_provenance(provenance)
                out.write_results(self.results)
                out.write_settings(settings)
                trust.claim(out, settings)

    def _reopened(self) -> Learner:
        if self._learner is None:
            if (targets := self._settings.learner_targets) and not self._trusted:
                raise UserError(f"The run's network needs code that it names: {shortlist(targets)}. {ADVICE}")
            self._learner = self._restored(self._stored["task_sizes"])
        return self._learner

    def _restored(self, task_sizes: list[int]) -> Learner:
        learner = build_learner(self._settings, ProcessGroup())
        restore(learner, self._stored["learner"], task_sizes, len(self.results["task_sizes"]))
        return learner

    def _refit(self, change: ClassMap) -> None:
        learner, answers_change = self._reopened(), self.exact or not change.changes_only_names
        if not change.changes_only_names:
            remap_classes(learner, change)
        elif self.exact:
            for classifier in learner.classifiers.values():
                learner.refit(classifier)
        self.results |= {"confidence": calibrate(learner), **cost(learner)}
        self._stored["learner"] = finished_state(learner)
        learner = self._restored(change.task_sizes)  # as whatever opens it will
        if answers_change:
            self.results = without_metrics(self.results)
        if answers_change and learner.records.scored:
            self.results, entries = without_last_task(self.results), self.ledger[having(self.ledger, Role.SCORED)]
            no_images = [learner.memory.images[:0]] * len(change.task_sizes)
            score_task(learner, ScoredImages(learner, no_images, entries, np.zeros(len(entries), bool)), self.results)
