"""Ends every rank when one is lost, for launchers that do not. NCCL would wait for it until its time-out."""

import os
import select
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import torch.distributed as dist

from cil_lightning.common.errors import notice

# For a rank that is not stuck to end by itself.
SECONDS_TO_END = 10
SECONDS_TO_CONNECT = 60
# A node that vanishes closes no connection; unanswered probes reveal it within two minutes.
KEEP_ALIVE = {"TCP_KEEPIDLE": 60, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 6}


class Watchdog:
    """Idle connections from rank 0 to each other rank. The system closes one when its process dies, however it dies."""

    def __init__(self, store: dist.Store, host: str, rank: int, size: int) -> None:
        self._lines = _connect(store, host, rank) if rank else _accept(store, size - 1)
        self._rank = rank
        for line in self._lines:
            line.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for option, value in KEEP_ALIVE.items():
                if hasattr(socket, option):
                    line.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)

    def loss(self, seconds: float = 0) -> str | None:
        """Which rank has gone, if one has or does so within `seconds`."""
        closed, _, _ = select.select(list(self._lines), [], [], seconds)
        if not closed:
            return None
        cause = "Its own output may say why" if self._rank == 0 else "It died, or lost another rank"
        return f"Rank {self._lines[closed[0]]} ended before the run did. {cause}."

    @contextmanager
    def watched(self, seconds_to_save: Callable[[], float], record: Callable[[str], None]) -> Iterator[None]:
        """If a rank goes while this one is inside and stays there, record the loss and end the process."""
        left = threading.Event()

        def watch() -> None:
            while not left.is_set():
                if (loss := self.loss(0.5)) and not left.wait(SECONDS_TO_END + seconds_to_save()):
                    try:
                        record(loss)
                        notice(f"Error on rank {self._rank}: {loss}")
                    finally:
                        os._exit(1)

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            left.set()

    def cut(self) -> None:
        """Tell the others that this rank has failed, and see that it ends: leaving NCCL in order can hang too."""
        for line in self._lines:
            with suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)
        deadline = threading.Timer(SECONDS_TO_END, os._exit, [1])
        deadline.daemon = True
        deadline.start()


def _accept(store: dist.Store, count: int) -> dict[socket.socket, int]:
    both = socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if both else socket.AF_INET
    with socket.create_server(("", 0), family=family, dualstack_ipv6=both, backlog=count) as server:
        server.settimeout(SECONDS_TO_CONNECT)
        store.set("lifeline", str(server.getsockname()[1]))
        lines = [server.accept()[0] for _ in range(count)]
    return {line: int.from_bytes(line.recv(4, socket.MSG_WAITALL)) for line in lines}


def _connect(store: dist.Store, host: str, rank: int) -> dict[socket.socket, int]:
    line = socket.create_connection((host, int(store.get("lifeline"))), SECONDS_TO_CONNECT)
    line.sendall(rank.to_bytes(4))
    return {line: 0}
