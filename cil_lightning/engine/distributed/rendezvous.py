"""Waits a few minutes for all ranks to start, and says which did not."""

import os
from contextlib import suppress
from datetime import timedelta

import torch.distributed as dist

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.engine.distributed.placement import Placement

SECONDS_VARIABLE = "CIL_LIGHTNING_RENDEZVOUS_SECONDS"
DEFAULT_SECONDS = 180


def meet(placement: Placement) -> dist.Store:
    """The store that the ranks share, once every one has reached it."""
    seconds = os.environ.get(SECONDS_VARIABLE, str(DEFAULT_SECONDS))
    if not seconds.isdecimal() or not int(seconds):
        raise UserError(f"{SECONDS_VARIABLE}={seconds} is not a whole number of seconds above 0.")
    patience = timedelta(seconds=int(seconds))
    try:
        store = _open_store(placement, patience)
        store.set(f"present/{placement.rank}", "")
        keys = [f"present/{rank}" for rank in range(placement.size)]
        with suppress(dist.DistStoreError):
            store.wait(keys, patience)
        if not (absent := [rank for rank, key in enumerate(keys) if not store.check([key])]):
            return store
        fault = f"waited {seconds} s at {placement.rendezvous} for rank {shortlist(absent)}"
    except dist.DistError as error:
        action = "reach rank 0 at" if placement.rank else "listen at"
        fault = f"could not {action} {placement.rendezvous} ({str(error).splitlines()[0]})"
    raise UserError(
        f"Rank {placement.rank} of the {placement.size} that {placement.launcher} started {fault}. Every rank must run "
        f"this command and reach that address; MASTER_ADDR and MASTER_PORT choose another, and {SECONDS_VARIABLE} "
        "a longer wait."
    )


def _open_store(placement: Placement, patience: timedelta) -> dist.Store:
    if placement.address is None or placement.supervised:
        return next(dist.rendezvous(placement.rendezvous, placement.rank, placement.size, timeout=patience))[0]
    # torch's own rendezvous would only count the absent ranks.
    return dist.TCPStore(*placement.address, placement.size, placement.rank == 0, patience, wait_for_workers=False)
