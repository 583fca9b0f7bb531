"""What a run was made with."""

import json
import platform
import subprocess
import sys
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from cil_lightning.engine.hardware import Hardware, describe, uses_bfloat16
from cil_lightning.engine.startup.assembly import plugin_recipes
from cil_lightning.engine.startup.source_code import code_digest
from cil_lightning.reporting.runs import read_run
from cil_lightning.settings import Settings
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
)


def session(command: str, settings: Settings, hardware: Hardware) -> dict[str, Any]:
    return {
        "command": command,
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version(), **{name: _version(name) for name in PACKAGES}},
        "commit": _commit(),
        "hardware": describe(hardware),
        "precision": "bf16-mixed" if uses_bfloat16(settings.trainer.precision, hardware.device(0)) else "32-true",
        "plugin_code": {
            name: code_digest(sys.modules[kind.__module__]) for name, (kind, _) in plugin_recipes(settings).items()
        },
    }


def lineage(parent: RunFolder) -> dict[str, Any]:
    """What an extension records of the run that it extends, which may be gone by the time of a report."""
    run = read_run(parent)
    return {"run_id": parent.read_provenance()["run_id"], "settings": run.settings | {"data": run.fingerprint[:8]}}


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _commit() -> str | None:
    """Of the checkout, or of the git URL that pip installed."""
    checkout = Path(__file__).parents[3]
    try:
        if (checkout / ".git").exists():
            command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
            return subprocess.run(command, cwd=checkout, capture_output=True, text=True).stdout.strip() or None
        source = metadata.distribution("cil-lightning").read_text("direct_url.json")
    except (OSError, metadata.PackageNotFoundError):
        return None
    return json.loads(source or "{}").get("vcs_info", {}).get("commit_id")
