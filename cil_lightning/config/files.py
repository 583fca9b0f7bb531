"""The configuration files that ship with the package."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

if TYPE_CHECKING:
    from omegaconf import DictConfig

PACKAGE = Path(__file__).parents[1]
# Inside the package once installed; beside it in a checkout.
CONF = PACKAGE / "conf" if (PACKAGE / "conf").exists() else PACKAGE.parent / "conf"


@cache
def read_conf(name: str) -> dict[str, Any]:
    """One file as it is written, by a name such as `method/replay`. Callers share the result."""
    return yaml.safe_load((CONF / f"{name}.yaml").read_text(encoding="utf-8"))


def method_files() -> dict[str, dict[str, Any]]:
    """Each shipped method's file, by its name. A file that is only a second name for another is left out."""
    files = {file.stem: read_conf(f"method/{file.stem}") for file in sorted(CONF.glob("method/*.yaml"))}
    return {name: values for name, values in files.items() if "method" in values}


def recommended_methods(purpose: str) -> str:
    """For a message: the methods whose files list that purpose in `about.recommended_for`."""
    return " or ".join(
        f"method={name}"
        for name, values in method_files().items()
        if purpose in values["about"].get("recommended_for", ())
    )


def added_folders(hydra: "DictConfig") -> list[str]:
    """Those that --config-dir names."""
    return [source.path for source in hydra.runtime.config_sources if source.provider.endswith("command-line")]
