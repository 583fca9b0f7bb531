"""Records how a run ended when it did not finish, and sees that its ranks end together."""

import shlex
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from cil_lightning.common.errors import Diverged, UserError, notice
from cil_lightning.config.settings import Settings
from cil_lightning.engine.distributed.ranks import Ranks
from cil_lightning.engine.interrupts import SECONDS_TO_SAVE, Interrupted, Interrupts
from cil_lightning.store.results import set_status
from cil_lightning.store.run_folder import RunFolder


@contextmanager
def recording_outcome(folder: RunFolder, settings: Settings, ranks: Ranks, interrupts: Interrupts) -> Iterator[None]:
    def record(fault: str | None) -> None:
        """`fault` is None if the run was asked to stop."""
        if ranks.rank:
            return
        with suppress(OSError):
            set_status(folder, "failed" if fault else "interrupted", fault)
        if not fault:
            argument = shlex.quote(f"resume={folder.path}") + " trust_code=true" * bool(settings.targets)
            notice(f"Interrupted. To go on: python -m cil_lightning {argument}")

    def seconds_to_save() -> float:
        return SECONDS_TO_SAVE if interrupts.received else 0

    watchdog = ranks.watchdog
    try:
        with watchdog.watched(seconds_to_save, record) if watchdog else nullcontext():
            yield
    except BaseException as error:
        # A rank that was told to stop may first see its peer's connection close.
        stop = error if isinstance(error, Interrupted) else interrupts.received and Interrupted(interrupts.received)
        if stop:
            record(None)
            raise stop from None
        alone = ranks.world_size > 1 and isinstance(error, Exception) and not isinstance(error, Diverged)
        # A lost peer shows as a RuntimeError of torch's, which does not say which.
        loss = watchdog.loss(1) if watchdog and isinstance(error, RuntimeError) and _is_transport(error) else None
        record(loss or str(error) or repr(error))
        if not alone:
            raise
        # Its peers wait for this rank, so it must end rather than start a sweep's next job.
        message = loss or (str(error) if isinstance(error, UserError) else traceback.format_exc())
        if watchdog:
            watchdog.cut()
        raise SystemExit(f"Error on rank {ranks.rank}: {message}") from error


def _is_transport(error: RuntimeError) -> bool:
    return any(name in str(error).lower() for name in ("gloo", "nccl"))
