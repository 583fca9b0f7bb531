"""Signals that stop a run. During training they wait for the end of the step; at other times all is already saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

# Schedulers warn of a time limit with these. Windows has neither.
WARNINGS = tuple(getattr(signal, name) for name in ("SIGUSR1", "SIGUSR2") if hasattr(signal, name))
SIGNALS = (signal.SIGTERM, signal.SIGINT, *WARNINGS)
# trainer.max_time ends a run as a signal does. The number is SIGALRM's.
OUT_OF_TIME = 14
EXIT_CODES = {128 + number for number in (*SIGNALS, OUT_OF_TIME)}
SECONDS_TO_SAVE = 120


class Interrupted(BaseException):
    """Not an Exception, so that it also ends a sweep."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.number, self.exit_code = number, 128 + number


class Interrupts:
    """Receives the stopping signals, and holds them back while `deferring` is set."""

    def __init__(self) -> None:
        self.received = 0
        self.deferring = False
        self._warning = 0

    def listen(self) -> None:
        if threading.current_thread() is threading.main_thread():
            for number in SIGNALS:
                signal.signal(number, self._handle)

    @contextmanager
    def listening(self) -> Iterator["Interrupts"]:
        earlier = {number: signal.getsignal(number) for number in SIGNALS}
        self.listen()
        try:
            yield self
        finally:
            if threading.current_thread() is threading.main_thread():
                for number, handler in earlier.items():
                    signal.signal(number, handler)

    def pass_on_warning(self) -> bool:
        """Once the run is saved and its folder free, call the handler by which submitit, say, requeues the job."""
        if self._warning and callable(handler := signal.getsignal(self._warning)):
            handler(self._warning, None)
            return True
        return False

    def stop_deferring(self) -> None:
        self.deferring = False
        if self.received:
            raise Interrupted(self.received)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if number in WARNINGS:
            self._warning = number
        # A launcher often repeats the signal, which must not cut short the saving.
        first, self.received = not self.received, number
        if first and not self.deferring:
            raise Interrupted(number)
