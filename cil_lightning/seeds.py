"""Random streams that depend on where a run is, not on what it drew before, so resuming stores no generator."""

import hashlib


def derive_seed(*position: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(position).encode(), digest_size=4).digest())
