"""Tells this user's runs from other people's, whose stored logger and cache could upload or write elsewhere."""

from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from cil_lightning.common.errors import notice
from cil_lightning.common.files import digest
from cil_lightning.config.settings import Logger, Settings
from cil_lightning.store.run_folder import RunFolder


def claim(folder: RunFolder, settings: Settings) -> None:
    """The note lies outside the run, where a sender cannot put one."""
    if settings.logger.kind == "wandb" or settings.cache_dir:
        with suppress(OSError, RuntimeError):  # Without a home to write to, the user names the two again.
            (note := _note(folder, settings)).parent.mkdir(parents=True, exist_ok=True)
            note.touch()


def distrusted(folder: RunFolder, stored: Settings, overridden: list[str]) -> Settings:
    """The stored settings, with the default logger and cache unless this user chose them for this folder."""
    with suppress(OSError, RuntimeError):
        if _note(folder, stored).exists():
            return stored
    uploads = stored.logger.kind == "wandb"
    chosen = {"logger": "wandb" if uploads else None, "cache_dir": stored.cache_dir}
    if dropped := [f"{key}={value}" for key, value in chosen.items() if value and key not in overridden]:
        notice(f"Not using the run's {' and '.join(dropped)}, which you may not have chosen. To do so, add that.")
    return stored.model_copy(update={"cache_dir": None, "logger": Logger(kind="csv") if uploads else stored.logger})


def _note(folder: RunFolder, settings: Settings) -> Path:
    choice = [str(folder.path.resolve()), settings.logger.model_dump(), settings.cache_dir]
    return user_state_path("cil_lightning", appauthor=False) / "own_runs" / digest(choice)
