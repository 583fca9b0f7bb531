"""Ends every rank when one is lost, for launchers that do not. NCCL would wait for it until its time-out."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist

from cil_lightning.common.errors import notice

# For a rank that is not stuck to end by itself.
SECONDS_TO_END = 10
SECONDS_BETWEEN_CALLS = 0.5
# What a rank answers to the roll call, unless it is the number of a rank that is lost.
AT_WORK, DONE = -1, -2


class Watchdog:
    """A roll call through rank 0, from a thread and a gloo group of its own. gloo raises at once for a dead process."""

    def __init__(self, patience: timedelta) -> None:
        self._group: Any = dist.new_group(timeout=patience, backend="gloo")
        self._rank = dist.get_rank()
        self.loss: str | None = None  # says which other rank ended early

    @contextmanager
    def watching(
        self,
        seconds_to_save: Callable[[], float],
        record: Callable[[str], None],
        is_shared: Callable[[BaseException], bool],
    ) -> Iterator[None]:
        """If a rank is lost while this one is inside and stays there, `record` the loss and end the process.

        A rank that leaves by an error counts as lost, unless that error `is_shared` by all ranks.
        """
        self.loss, left, state = None, threading.Event(), AT_WORK

        def watch() -> None:
            while (verdict := self._roll_call(state)) == AT_WORK:
                left.wait(SECONDS_BETWEEN_CALLS)
            if verdict not in (DONE, self._rank):
                self.loss = f"Rank {verdict} ended before the run did. Its own output may say why."
                if not left.wait(SECONDS_TO_END + seconds_to_save()):
                    self._end(self.loss, record)

        (thread := threading.Thread(target=watch, daemon=True)).start()
        try:
            yield
            state = DONE
        except BaseException as error:
            state = DONE if is_shared(error) else self._rank
            raise
        finally:
            left.set()
            thread.join()

    def ensure_exit(self) -> None:
        """End this process soon, since leaving NCCL in order can hang when another rank has failed."""
        deadline = threading.Timer(SECONDS_TO_END, os._exit, [1])
        deadline.daemon = True
        deadline.start()

    def _roll_call(self, state: int) -> int:
        """The highest of all ranks' answers: a lost rank if there is one, and DONE only if all are."""
        if self._rank:
            self._tell(0, state)
            return self._hear(0)
        others = range(1, dist.get_world_size())
        verdict = max(state, *map(self._hear, others))
        for rank in others:
            self._tell(rank, verdict)
        return verdict

    def _tell(self, rank: int, value: int) -> None:
        with suppress(RuntimeError):  # Its death shows when it is next heard.
            dist.send(torch.tensor([value]), rank, self._group)

    def _hear(self, rank: int) -> int:
        value = torch.tensor([rank])
        with suppress(RuntimeError):
            dist.recv(value, rank, self._group)
        return int(value)

    def _end(self, loss: str, record: Callable[[str], None]) -> None:
        try:
            record(loss)
            notice(f"Error on rank {self._rank}: {loss}")
        finally:
            os._exit(1)
