"""Lightning's Trainer arguments and values that cannot work here, each with its reason."""

from typing import Any

from cil_lightning.common.errors import UserError

EVERY_IMAGE = "every test image is scored exactly once. For a quick try, set trainer.fast_dev_run=true"
OWN_BATCHES = "the run shares out and reshuffles each stage's batches itself"
REFUSED = {
    "max_epochs": "each task and stage has its own schedule. Set train.epochs",
    "max_steps": "later tasks would get none. Set train.epochs, trainer.limit_train_batches or trainer.max_time",
    "min_steps": "steps are counted over the whole run. Set trainer.min_epochs, which holds for each task",
    "limit_test_batches": EVERY_IMAGE,
    "limit_predict_batches": "prediction is a command of its own, python -m cil_lightning.predict",
    "logger": "one logger serves all tasks. Choose logger=csv, tensorboard or wandb, or add +loggers.NAME._target_=",
    "callbacks": "they are added by name, as +callbacks.NAME._target_=",
    "plugins": "the run chooses Lightning's environment, precision and layer plugins from the other trainer keys",
    "default_root_dir": "a run has one folder. Set output_dir",
    "enable_checkpointing": "a run always saves what it needs to resume and predict. checkpoint_seconds sets how often",
    "inference_mode": "scoring takes no gradients anyway, and plugins may need them after a task",
    "use_distributed_sampler": OWN_BATCHES,
    "reload_dataloaders_every_n_epochs": OWN_BATCHES,
    "barebones": "it would turn off the checkpoints and logs that a run consists of",
    "enable_autolog_hparams": "the settings always go to config.yaml and to the loggers",
    "model_registry": "Lightning's checkpoints cannot rebuild a grown network. Keep the run's folder",
}
# Values that only say what happens anyway.
HARMLESS = {"max_steps": -1, "limit_test_batches": 1.0, "enable_checkpointing": True, "barebones": False}


def drop_refused(trainer: dict[str, Any]) -> None:
    for key, reason in REFUSED.items():
        value = trainer.pop(key, None)
        if value is not None and repr(value) != repr(HARMLESS.get(key)):
            raise UserError(f"trainer.{key} cannot be set, since {reason}.")
    if str(precision := trainer.get("precision")).startswith(("64", "16-true", "bf16-true", "transformer")):
        raise UserError(
            f"trainer.precision={precision} cannot work, since weights, the head and the scores are always float32. "
            "Choose 32-true, bf16-mixed or 16-mixed."
        )
    if str(strategy := trainer.get("strategy")).startswith(("fsdp", "deepspeed", "ddp_spawn", "ddp_fork", "ddp_note")):
        raise UserError(
            f"trainer.strategy={strategy} cannot work, since plugins need whole weights on every rank, in processes "
            "that live through all tasks. Leave it at auto, which is DDP and works from a notebook too."
        )
