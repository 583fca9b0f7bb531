"""The Lightning Callbacks that a user adds."""

from typing import Any

from lightning.pytorch import Callback
from lightning.pytorch import callbacks as stock

from cil_lightning.common.errors import UserError
from cil_lightning.config.factories import instantiate
from cil_lightning.config.settings import TARGET, Settings
from cil_lightning.nets.state import is_plain

OWN_OPTIMISER = "each stage makes its own optimiser, which is stepped without Lightning"
REFUSED: dict[type[Callback], str] = {
    stock.BaseFinetuning: f"{OWN_OPTIMISER}. A plugin can give a stage groups of parameters",
    stock.BatchSizeFinder: "the batch size is part of a protocol. Set train.batch_size",
    stock.GradientAccumulationScheduler: f"{OWN_OPTIMISER}. Set trainer.accumulate_grad_batches",
    stock.LearningRateFinder: f"{OWN_OPTIMISER}. Sweep over train.lr, with split.validation",
    stock.StochasticWeightAveraging: f"{OWN_OPTIMISER}. A plugin can average weights in `after_step`",
    stock.Timer: "it would score a half-trained task. Set trainer.max_time",
    stock.WeightAveraging: "its copy of the module would not grow with the head. A plugin can average in `after_step`",
}
CURVES = ("val/accuracy", "val/new_accuracy", "val/loss")
WITHIN_A_STEP = ("on_before_backward", "on_after_backward", "on_before_optimizer_step", "on_before_zero_grad")


class UsersCallbacks:
    """Each lives through the run. One with a `monitor` is made anew for each task, as tasks' scores do not compare."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.by_name = {name: self._build(name) for name in settings.callbacks}

    def end_task(self) -> None:
        self.by_name |= {name: self._build(name) for name, one in self.by_name.items() if hasattr(one, "monitor")}

    def override(self, *hooks: str) -> bool:
        return any(
            getattr(type(one), hook) is not getattr(Callback, hook) for one in self.by_name.values() for hook in hooks
        )

    def state(self) -> dict[str, Any]:
        return {name: state for name, one in self.by_name.items() if (state := one.state_dict()) and is_plain(state)}

    def load(self, state: dict[str, Any]) -> None:
        for name in state.keys() & self.by_name.keys():
            self.by_name[name].load_state_dict(state[name])

    def _build(self, name: str) -> Callback:
        settings = self._settings
        callback = instantiate(f"callbacks.{name}", settings.callbacks[name], settings.origin.code_dirs)
        if not isinstance(callback, Callback):
            raise UserError(f"_target_: {settings.callbacks[name][TARGET]} is not a Lightning Callback.")
        for kind, reason in REFUSED.items():
            if isinstance(callback, kind):
                raise UserError(f"callbacks.{name}: {kind.__name__} cannot work here, since {reason}.")
        watched = str(getattr(callback, "monitor", None))
        if watched.startswith(("val/", "val_")) and not (settings.trainer.draws_curve and watched in CURVES):
            raise UserError(
                f"callbacks.{name} monitors '{watched}'. Choose from {', '.join(CURVES)}, and set split.validation "
                "and trainer.check_val_every_n_epoch."
            )
        return callback
