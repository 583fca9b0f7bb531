"""Brings a stored configuration of any released format to the present one."""

from typing import Any

CONFIG_VERSION = 2


def upgrade(config: dict[str, Any]) -> dict[str, Any]:
    """New keys get the values under which the run behaves as it did when it was stored."""
    if config["format_version"] < 2:
        earlier = config["inherited"] if isinstance(config.get("inherited"), list) else []
        for owner in (config, *earlier):
            if isinstance(owner, dict) and isinstance(owner.get("dataset"), dict):
                owner["dataset"] |= {
                    "grey_range": "full",
                    "layout": "auto",
                    "skip_unplaced": False,
                    "layout_version": 1,
                }
    return config | {"format_version": CONFIG_VERSION}
