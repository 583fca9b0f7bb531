"""Sizes past which a run would give no answer, refused before any image is read."""

from cil_lightning.common.errors import UserError
from cil_lightning.config.keys import flatten
from cil_lightning.config.settings import Settings

MOST_EPOCHS = 100_000
MOST_STEPS, MOST_TASKS = 10_000_000, 2000
LARGEST_SIDE = 2048


def check_limits(settings: Settings) -> None:
    for key, value in flatten(settings.model_dump(include={"train", "method", "classifiers"})).items():
        if key.endswith("epochs") and isinstance(value, int | float) and value > MOST_EPOCHS:
            raise UserError(f"{key}={value} is past the limit of {MOST_EPOCHS:,} epochs. Lower it.")
    for key, value, most in (
        ("train.steps", settings.train.steps, MOST_STEPS),
        ("split.tasks", settings.split.tasks, MOST_TASKS),
    ):
        if (value or 0) > most:
            raise UserError(f"{key}={value} is past the limit of {most:,}. Lower it.")
    dataset = settings.dataset
    sides = {
        "image_size" if dataset.image_size else "usual_size": dataset.network_size,
        "crop_fraction": dataset.stored_size,
        "augment.pad": 2 * dataset.augment.pad,
    }
    for key, side in sides.items():
        if side > LARGEST_SIDE:
            raise UserError(f"dataset.{key} makes images of {side:,} pixels a side. The limit is {LARGEST_SIDE:,}.")
