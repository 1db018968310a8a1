"""The objects in a file that R saved, as plain values. No R code is run.

rdata parses the file. Its converter is not used: it drops the attributes that hold labels and missing
codes, and it stops at a function or a model that was saved beside the table.
"""

import bz2
import gzip
import io
import lzma
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from simstudy.errors import InputError
from simstudy.files.table import check_size
from simstudy.files.text import read_bytes

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_TEXTS = 2_000_000  # rdata makes objects of some 400 bytes for each
_OPENERS: dict[bytes, Any] = {  # by the bytes that each compression starts with
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: import_module("pyarrow").CompressedInputStream(file, "zstd"),
}
_WORKSPACE, _SINGLE_OBJECT = (b"RDX", b"RDA", b"RDB"), (b"X\n", b"A\n", b"A\r\n", b"B\n")
# The bytes that open a text in ASCII, in UTF-8 and in Latin-1, and a missing one.
_TEXT_MARKS = (b"\0\x04\0\x09", b"\0\0\x80\x09", b"\0\0\x40\x09", b"\0\0\0\x09\xff\xff\xff\xff")
_LATIN_1 = 1 << 2  # among a text's flags
_KINDS = {"LGL": "logical", "INT": "number", "REAL": "number", "STR": "text", "VEC": "list"}


@dataclass(frozen=True, eq=False)
class RValue:
    """One of rdata's nodes. `encoding` is that of the R which saved it."""

    node: Any
    encoding: str
    source: str

    @cached_property
    def attributes(self) -> dict[str, "RValue"]:
        return dict(self._pairs(self.node.value[2] if self._compact_form else self.node.attributes))

    @property
    def kind(self) -> str:
        """`logical`, `number`, `text`, `list` or `other`."""
        if self._compact_form.startswith("wrap_"):
            return self._wrapped.kind
        compact = {"compact_intseq": "number", "compact_realseq": "number", "deferred_string": "text"}
        return compact.get(self._compact_form) or _KINDS.get(self.node.info.type.name, "other")

    @cached_property
    def values(self) -> Any:
        """Numbers and logicals as an array with NaN for NA, texts as a list with "", a list's `RValue`s."""
        if self._compact_form.startswith("compact_"):
            length, start, step = self.node.value[1].value
            check_size(int(length), 1, self.source)  # 1:1e9 takes a few bytes
            return start + step * np.arange(length)
        if self._compact_form == "deferred_string":
            return ["" if np.isnan(number) else f"{number:.15g}" for number in self._wrapped.values.tolist()]
        if self._compact_form:
            return self._wrapped.values
        if self.kind == "text":
            return [self._decoded(text) for text in self.node.value]
        if self.kind == "list":
            return [self._child(node) for node in self.node.value]
        return np.ma.filled(self.node.value.astype(float), np.nan)

    def texts(self, attribute: str) -> list[str]:
        """The texts of an attribute: none if it is absent or of another kind."""
        found = self.attributes.get(attribute)
        return found.values if found and found.kind == "text" else []

    def numbers(self, attribute: str) -> list[float]:
        """The numbers of an attribute: none if it is absent or of another kind."""
        found = self.attributes.get(attribute)
        return found.values.tolist() if found and found.kind == "number" else []

    @property
    def _compact_form(self) -> str:
        """The name of R's short form of a vector (ALTREP), such as that of 1:100. Empty for a plain one."""
        return self._symbol(self.node.value[0].value[0]) if self.node.info.type.name == "ALTREP" else ""

    @property
    def _wrapped(self) -> "RValue":
        """The plain vector inside a compact form."""
        return self._child(self.node.value[1].value[0])

    def _child(self, node: Any) -> "RValue":
        return RValue(node.referenced_object or node, self.encoding, self.source)

    def _pairs(self, node: Any) -> Iterator[tuple[str, "RValue"]]:
        """The names and values in one of R's linked lists, such as the attributes or a workspace."""
        while node is not None and node.info.type.name == "LIST":
            yield self._symbol(node.tag), self._child(node.value[0])
            node = node.value[1]

    def _symbol(self, node: Any) -> str:
        return self._decoded((node.referenced_object or node).value)

    def _decoded(self, node: Any) -> str:
        content = node.value or b""
        if node.info.gp & _LATIN_1:
            return content.decode("cp1252", "replace")
        try:
            return content.decode()
        except UnicodeDecodeError:
            return content.decode(self.encoding, "replace")


def read_objects(path: Path) -> dict[str, RValue]:
    """The file's objects by their names. The one object of an .rds file has the empty name."""
    from rdata.parser import parse_data

    content = read_bytes(path, MAX_UNPACKED_BYTES)
    try:
        content = _unpacked(content, path)
        with warnings.catch_warnings(action="ignore"):  # of a suffix that does not match the content
            parsed = parse_data(content, expand_altrep=False)
    except InputError:
        raise
    except Exception:  # rdata has no error of its own, and fails in many ways
        raise unreadable(path) from None
    # Windows-1252 stands in where the file names no encoding, or one that the text is evidently not in.
    native = parsed.extra.encoding or ""
    top = RValue(parsed.object, native if native.startswith(("CP", "ISO-")) else "cp1252", str(path))
    return dict(top._pairs(top.node)) if content.startswith(_WORKSPACE) else {"": top}


def unreadable(path: Path) -> InputError:
    return InputError(
        f"Cannot read {path}: it is damaged, was not saved by R, or holds a kind of object that is not read, "
        "as some fitted models are. In R, save the table alone with saveRDS(), or export it as .csv."
    )


def _unpacked(content: bytes, path: Path) -> bytes:
    """The content without its compression. rdata would unpack it too, but without a limit."""
    for mark, opener in _OPENERS.items():
        if content.startswith(mark):
            with opener(io.BytesIO(content)) as file:
                content = file.read(MAX_UNPACKED_BYTES + 1)
            break
    if not content.startswith(_WORKSPACE + _SINGLE_OBJECT):
        raise unreadable(path)
    if len(content) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6:,} MB. In R, save the "
            "table alone, with fewer persons or columns."
        )
    if sum(map(content.count, _TEXT_MARKS)) > MAX_TEXTS:
        raise InputError(
            f"{path} is over the limit of {MAX_TEXTS:,} cells of text in an R file. In R, turn the columns "
            "of text into factors, or export the table as .csv."
        )
    return content
