"""Seeds are hashed from names and values, never taken from a position in a list of work."""

import hashlib
import json

import numpy as np

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def derive(*parts: object) -> int:
    """A 128-bit seed that depends on these JSON values and on nothing else."""
    text = _CANONICAL.encode(parts)
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:16], "big")


def stream(*parts: object) -> np.random.Generator:
    """The random stream that belongs to these JSON values."""
    return np.random.Generator(np.random.PCG64(derive(*parts)))
