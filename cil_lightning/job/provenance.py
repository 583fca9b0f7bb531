"""What a run was made with."""

import json
import platform
import subprocess
import uuid
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from typing import Any

from cil_lightning.config.factories import find
from cil_lightning.config.files import PACKAGE
from cil_lightning.config.keys import flatten
from cil_lightning.config.settings import TARGET, Settings
from cil_lightning.engine.hardware import Hardware, describe, precision_of
from cil_lightning.learner.build import plugin_factories
from cil_lightning.learner.source_code import code_of, plugin_code
from cil_lightning.scenarios.scenario import Scenario
from cil_lightning.store.catalog import read_run
from cil_lightning.store.lineage import places
from cil_lightning.store.run_folder import RunFolder

PACKAGES = (
    "cil-lightning",
    "torch",
    "torchvision",
    "lightning",
    "torchmetrics",
    "hydra-core",
    "numpy",
    "pillow",
    "timm",
    "transformers",
)
OTHER_PARTS = {"backbone", "head", "classifiers", "memory", "split", "dataset", "train"}


def new_record(session: dict[str, Any], scenario: Scenario, parent: dict[str, Any] | None) -> dict[str, Any]:
    """The content of a new run's provenance.json."""
    unknown: dict[str, Any] = {"results_mark": None, "test_fingerprints": [], "test_checksums": [], "revisited": []}
    facts: dict[str, Any] = {"data_fingerprint": scenario.fingerprint, "assignment": scenario.assignment}
    facts |= {"parent": parent, "resumed": []}
    return {"run_id": uuid.uuid4().hex[:16], **session, **facts, **unknown}


def session(command: str, settings: Settings, hardware: Hardware) -> dict[str, Any]:
    return {
        "command": command,
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version(), **{name: _version(name) for name in PACKAGES}},
        "commit": _commit(),
        "hardware": describe(hardware),
        "precision": precision_of(settings, hardware.device(0)),
        **code(settings),
    }


def code(settings: Settings) -> dict[str, dict[str, str]]:
    return {
        "plugin_code": {name: plugin_code(name, factory.kind) for name, factory in plugin_factories(settings).items()},
        "part_code": {
            key.removesuffix(f".{TARGET}"): code_of(find(str(target), settings.origin.code_dirs))
            for key, target in flatten(settings.model_dump(include=OTHER_PARTS)).items()
            if key.endswith(f".{TARGET}")
        },
    }


def lineage(parent: RunFolder, child: RunFolder) -> dict[str, Any]:
    """What an extension records of the run that it extends, which may be gone by the time of a report."""
    run = read_run(parent)
    settings = run.settings | {"data": run.fingerprint[:8]}
    return {"run_id": parent.read_provenance()["run_id"], "places": places(parent, child), "settings": settings}


@cache
def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _commit() -> str | None:
    """The commit of the checkout, or of the git URL that pip installed."""
    checkout = PACKAGE.parent
    try:
        if (checkout / ".git").exists():
            command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
            return subprocess.run(command, cwd=checkout, capture_output=True, text=True).stdout.strip() or None
        source = metadata.distribution("cil-lightning").read_text("direct_url.json")
    except (OSError, metadata.PackageNotFoundError):
        return None
    return json.loads(source or "{}").get("vcs_info", {}).get("commit_id")
