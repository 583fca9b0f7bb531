"""SIGTERM and Ctrl-C. During training they wait for the end of the step; at other times all is already saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

SIGNALS = (signal.SIGTERM, signal.SIGINT)


class Interrupted(BaseException):
    """Not an Exception, so that it also ends a sweep."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.exit_code = 128 + number


class Interrupts:
    def __init__(self) -> None:
        self.received = 0
        self.deferring = False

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

    def stop_deferring(self) -> None:
        self.deferring = False
        if self.received:
            raise Interrupted(self.received)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        # A launcher often repeats the signal, which must not cut short the saving.
        first, self.received = not self.received, number
        if first and not self.deferring:
            raise Interrupted(number)
