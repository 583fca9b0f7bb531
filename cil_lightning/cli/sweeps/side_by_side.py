"""joblib kills its workers when a sweep is stopped. This lets their jobs save first."""

import multiprocessing
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import partial
from typing import Any

from joblib import register_parallel_backend
from joblib.parallel import LokyBackend

from cil_lightning.engine.interrupts import SECONDS_TO_SAVE, Interrupted, Interrupts

_worker = Interrupts()


class SavingBackend(LokyBackend):
    """joblib's usual backend, which on a stop waits for its workers to save."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options, initializer=_listen)
        self._jobs: list[Future] = []

    def submit(self, func: Callable[[], Any], callback: Callable[[Future], None] | None = None) -> Future:
        self._jobs.append(job := super().submit(partial(_unless_stopped, func), callback))
        return job

    def abort_everything(self, ensure_ready: bool = True) -> None:
        with Interrupts().listening() as repeated:
            repeated.deferring = True
            # On Windows this would kill them unsaved, and the console's Ctrl-C has reached them already.
            for worker in multiprocessing.active_children() if sys.platform != "win32" else ():
                worker.terminate()
            wait(self._jobs, SECONDS_TO_SAVE)
            super().abort_everything(ensure_ready)


@contextmanager
def saving_workers() -> Iterator[None]:
    """Hydra's launcher takes no other backend than the one named loky."""
    register_parallel_backend("loky", SavingBackend)
    try:
        yield
    finally:
        register_parallel_backend("loky", LokyBackend)


def _listen() -> None:
    """An idle worker must outlive a signal, as joblib answers one's death by killing the rest."""
    _worker.deferring = True
    _worker.listen()


def _unless_stopped(job: Callable[[], Any]) -> Any:
    try:
        _worker.stop_deferring()
        return job()
    except Interrupted as stop:
        _worker.received = stop.number  # A run listens for itself, and this worker's next job is already queued.
        raise
    finally:
        _worker.deferring = True
