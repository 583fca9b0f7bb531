"""Records how a run ended when it did not finish, and sees that its ranks end together."""

import shlex
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from cil_lightning.common.errors import Diverged, UserError, notice
from cil_lightning.config.settings import Settings
from cil_lightning.engine.distributed.ranks import Ranks
from cil_lightning.engine.interrupts import OUT_OF_TIME, SECONDS_TO_SAVE, Interrupted, Interrupts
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
        with watchdog.watching(seconds_to_save, record, _is_shared) if watchdog else nullcontext():
            yield
    except BaseException as error:
        # A rank that was told to stop may first see another's connection close.
        stop = error if isinstance(error, Interrupted) else interrupts.received and Interrupted(interrupts.received)
        if stop:
            record(None)
            raise stop from None
        alone = ranks.world_size > 1 and isinstance(error, Exception) and not isinstance(error, Diverged)
        # A lost rank shows as a RuntimeError of torch's, which does not say which.
        loss = f"{watchdog.loss}\n" if watchdog and watchdog.loss and isinstance(error, RuntimeError) else ""
        record(f"{loss}{error}" or repr(error))
        if not alone:
            raise
        # The others wait for this rank, so it must end rather than start a sweep's next job.
        message = f"{loss}{error}" if loss or isinstance(error, UserError) else traceback.format_exc()
        if watchdog:
            watchdog.ensure_exit()
        raise SystemExit(f"Error on rank {ranks.rank}: {message}") from error


def _is_shared(error: BaseException) -> bool:
    """Whether every rank raises it at the same step, so that a sweep can go on to its next job."""
    return isinstance(error, Diverged) or (isinstance(error, Interrupted) and error.number == OUT_OF_TIME)
