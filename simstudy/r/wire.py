"""Values as they travel between Python and R. wire.R is the other side.

Each is a letter for its kind, a count, and that many elements. Numbers are little-endian.

    0  nothing    b  bytes    f  flags    n  numbers, after their shape    l  a list of values
    t  texts, as one value of bytes in which each ends in a zero
    d  a dictionary: its names as texts, and then its values
"""

import math
import struct
from typing import IO, Any

import numpy as np

_HEAD = struct.Struct("<ci")


def encode(value: Any) -> bytes:
    """A JSON value, bytes or an array. A list of only numbers, texts or flags becomes an R vector."""
    if value is None:
        return _HEAD.pack(b"0", 0)
    if isinstance(value, bytes):
        return _HEAD.pack(b"b", len(value)) + value
    if isinstance(value, dict):
        return _HEAD.pack(b"d", len(value)) + b"".join(map(encode, [list(value), *value.values()]))
    if isinstance(value, np.ndarray):
        shape = np.array(value.shape, "<i4").tobytes()
        return _HEAD.pack(b"n", value.ndim) + shape + value.astype("<f8", copy=False).tobytes("F")
    values = value if isinstance(value, list | tuple) else [value]
    kinds = set(map(type, values))
    if kinds == {bool}:
        return _HEAD.pack(b"f", len(values)) + bytes(values)
    if kinds <= {int, float}:
        return encode(np.array(values, float))
    if all(isinstance(each, str) for each in values):
        texts = (each.encode(errors="replace").replace(b"\0", b" ") + b"\0" for each in values)
        return _HEAD.pack(b"t", len(values)) + encode(b"".join(texts))
    return _HEAD.pack(b"l", len(values)) + b"".join(map(encode, values))


def decode(stream: IO[bytes]) -> Any:
    """The next value, or an `EOFError`. Numbers come as an array and texts as a list, even if only one."""
    kind, count = _HEAD.unpack(_read(stream, _HEAD.size))
    if kind == b"b":
        return _read(stream, count)
    if kind == b"t":
        return decode(stream).decode(errors="replace").split("\0")[:count]
    if kind == b"n":
        shape = np.frombuffer(_read(stream, 4 * count), "<i4").tolist()
        return np.frombuffer(_read(stream, 8 * math.prod(shape)), "<f8").reshape(shape, order="F")
    if kind == b"d":
        return {name: decode(stream) for name in decode(stream)}
    raise EOFError("R's reply is out of step")


def _read(stream: IO[bytes], size: int) -> bytes:
    content = stream.read(size)
    if len(content) < size:
        raise EOFError("R has ended")
    return content
