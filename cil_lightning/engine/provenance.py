"""What a run was made with."""

import json
import platform
import subprocess
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from cil_lightning.engine.hardware import Hardware, describe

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


def sitting(command: str, hardware: Hardware) -> dict[str, Any]:
    return {
        "command": command,
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version(), **{name: _version(name) for name in PACKAGES}},
        "commit": _commit(),
        "hardware": describe(hardware),
    }


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _commit() -> str | None:
    """Of the checkout, or of the git URL that pip installed."""
    checkout = Path(__file__).parents[2]
    try:
        if (checkout / ".git").exists():
            command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
            return subprocess.run(command, cwd=checkout, capture_output=True, text=True).stdout.strip() or None
        source = metadata.distribution("cil-lightning").read_text("direct_url.json")
    except (OSError, metadata.PackageNotFoundError):
        return None
    return json.loads(source or "{}").get("vcs_info", {}).get("commit_id")
