"""Tells whether a folder holds the very run that some settings ask for."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

from cil_lightning.common.errors import UserError
from cil_lightning.config.keys import flatten, under, value_at
from cil_lightning.config.roles import IN_A_JOB, role_of
from cil_lightning.config.settings import Settings
from cil_lightning.job import provenance
from cil_lightning.job.adapting import adapted
from cil_lightning.job.checks import with_implied
from cil_lightning.job.name_checks import with_names
from cil_lightning.learner.build import build_network, build_plugins, with_default_options
from cil_lightning.scenarios.building import build_scenario
from cil_lightning.scenarios.scenario import Scenario
from cil_lightning.store.ledgers import past_of_extension
from cil_lightning.store.run_folder import RunFolder


class JobMatcher:
    """`varied` keys count even if they change nothing that a run learns, since a sweep over them wants each."""

    def __init__(self, settings: Settings, parent: RunFolder | None, varied: Iterable[str]) -> None:
        self.settings, self.parent, self.varied = settings, parent, list(varied)
        self.parent_id = parent.read_provenance()["run_id"] if parent else None

    def is_in(self, folder: RunFolder) -> bool:
        with suppress(UserError, OSError):
            config = folder.read_config()
            if config.get("seed") == self.settings.seed:
                return self._agrees(folder.read_settings(), folder)
        return False

    def _agrees(self, stored: Settings, folder: RunFolder) -> bool:
        asked = self.settings
        kinds = (
            ("cross_validation", "none") if asked.confidence.calibration == "auto" else (asked.confidence.calibration,)
        )
        if stored.method != with_default_options(asked).method or stored.confidence.calibration not in kinds:
            return False
        record, material = folder.read_whole_provenance(), self._material(stored)
        # A run that could not record a Hub model's commit is taken to have had this one.
        material["backbone.revision"] = material["backbone.revision"] or asked.backbone.revision
        return (
            material == self._implied
            and record["data_fingerprint"] == self._scenario.fingerprint
            and record["assignment"] == self._scenario.assignment
            and value_at(record, "parent.run_id") == self.parent_id
            and all(record.get(key) == code for key, code in provenance.code(asked).items())
        )

    @cached_property
    def _scenario(self) -> Scenario:
        return build_scenario(self.settings, past_of_extension(self.parent))

    @cached_property
    def _implied(self) -> dict[str, Any]:
        settings, scenario = self.settings, self._scenario
        if not self.parent_id:
            settings, _ = adapted(settings, scenario, build_network(settings))
        settings = with_names(settings, scenario)
        return self._material(with_implied(settings, build_plugins(settings), len(scenario.class_names))[0])

    def _material(self, settings: Settings) -> dict[str, Any]:
        values = flatten(settings.plain())
        return {key: value for key, value in values.items() if under(key, self.varied) or role_of(key) in IN_A_JOB}
