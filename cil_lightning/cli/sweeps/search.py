"""Honest tuning: a trial is the mean over seeds, on held-out images, and only the winner meets the test set."""

import shlex
from pathlib import Path
from typing import Any, cast

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf

from cil_lightning.cli.sweeps.objective import is_better_lower
from cil_lightning.common.errors import UserError
from cil_lightning.config.files import added_folders
from cil_lightning.config.keys import under
from cil_lightning.engine.distributed.placement import external_placement

SEEDS = "sweep.seeds"
NOT_FOR_THE_WINNER = ("hydra/sweeper", "hydra.sweeper", "hydra.sweep", "hydra.mode", "output_dir", "split.validation")


def is_search(config: DictConfig) -> bool:
    return not config.hydra.sweeper._target_.endswith(".BasicSweeper")


def with_seeds_averaged(overrides: list[str]) -> list[str]:
    """Left in the search, the seed would be tuned like any other key."""
    if not any(one.startswith("hydra/sweeper=") and one != "hydra/sweeper=basic" for one in overrides):
        return overrides
    return [_averaged(one) if one.lstrip("+").startswith("seed=") else one for one in overrides]


def fault(config: DictConfig) -> str | None:
    if not (config.split.validation or config.sweep.tune_on_test):
        return (
            "this search would tune on the test set. Hold out training images with split.validation=0.1, "
            "or say that you mean it with sweep.tune_on_test=true."
        )
    if "seed" in swept(config.hydra):
        return f"this search would pick the luckiest seed. To score each trial over several, set '{SEEDS}=[0,1,2]'."
    minimises = "minimize" in str(config.hydra.sweeper.get("direction"))
    objective, metrics = config.sweep.objective, cast(Any, OmegaConf.to_object(config.metrics))
    if is_better_lower(objective, metrics, added_folders(config.hydra)) == (not minimises):
        wanted = "maximize" if minimises else "minimize"
        return f"this search would look for the worst {objective}. Set hydra.sweeper.direction={wanted}."
    if config.hydra.sweeper.get("storage") and external_placement():
        return (
            "every rank would enter trials of its own into the stored study, though only the first rank's are run. "
            "Start this search as one process, with trainer.devices or hydra/launcher=slurm."
        )
    return None


def caution(config: DictConfig) -> str | None:
    if not swept(config.hydra) & {"split.order", "class_order"}:
        return None
    return (
        "This search picks the easiest class order, so its figure is no fair result. "
        "To average over orders, give seed=0,1,2 'split.order=${seed}'."
    )


def swept(hydra: Any) -> set[str]:
    written = [*hydra.overrides.task, *(f"{key}={value}" for key, value in (hydra.sweeper.get("params") or {}).items())]
    return {one.key_or_group for one in OverridesParser.create().parse_overrides(written) if one.is_sweep_override()}


def for_seed(overrides: list[str], seed: int) -> list[str]:
    return [*(one for one in overrides if _key(one) not in ("seed", SEEDS)), f"seed={seed}"]


def winner_text(folder: Path, arguments: list[str], config: DictConfig) -> str:
    """`arguments` are the search's own."""
    found = yaml.safe_load((folder / "optimization_results.yaml").read_text(encoding="utf-8"))
    best, seeds = found["best_params"], list(config.sweep.seeds or [])
    gone = (*NOT_FOR_THE_WINNER, SEEDS, *map(_key, best), *["seed"] * bool(seeds))
    words = [one for one in arguments if not under(_key(one), gone) and one not in ("-m", "--multirun")]
    words += [f"{key}={value}" for key, value in best.items()]
    words += [f"seed={','.join(map(str, seeds))}"] * bool(seeds)
    if config.split.validation and "split.validation" not in map(_key, arguments):  # A file set it.
        words.append("split.validation=0")
    command = shlex.join(["python", "-m", "cil_lightning", *["-m"] * (len(seeds) > 1), *words])
    images = "held-out" if config.split.validation else "test"
    over = f"as the mean over {len(seeds)} seeds" if len(seeds) > 1 else "from one seed"
    found_text = (
        f"The best trial's {config.sweep.objective} is {found['best_value']:.2f} on {images} images, {over}. "
        f"To run it on the test set:\n{command}"
    )
    return "\n".join(filter(None, [caution(config), found_text]))


def _averaged(override: str) -> str:
    parsed = OverridesParser.create().parse_override(override)
    if not parsed.is_sweep_override():
        return override
    if not parsed.is_discrete_sweep():
        raise UserError("A search does not tune the seed. List those to average over, as in seed=0,1,2.")
    return f"{SEEDS}=[{','.join(dict.fromkeys(parsed.sweep_string_iterator()))}]"


def _key(override: str) -> str:
    return override.partition("=")[0].lstrip("+")
