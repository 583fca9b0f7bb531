"""The configuration files that ship with the package."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# Inside the package once installed; beside it in a checkout.
CONF = PACKAGE / "conf" if (PACKAGE / "conf").exists() else PACKAGE.parent / "conf"
