"""A study's folder: a manifest, and blocks of rows. A block's file is never changed, only replaced."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
from filelock import FileLock, Timeout

from simstudy.errors import InputError, listing, option
from simstudy.saving.writing import PARTIAL, write_atomically
from simstudy.store import rows
from simstudy.store.manifest import Manifest

MANIFEST = "manifest.json"
# Blocks of rows, and blocks of the measures that were added to stored rows later.
ROWS, ADDITIONS = "rows", "additions"
# A clone has a study's rendered tables without its rows; running the study there must work.
_RENDERED = {"tables", "report"}


class Store:
    """Reading changes nothing on disk. A block that fails its checksum is skipped and put in `damaged`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damaged: set[Path] = set()

    @property
    def exists(self) -> bool:
        return (self.path / MANIFEST).is_file()

    def manifest(self) -> Manifest:
        if not self.exists:
            raise InputError(f"{self.path} holds no study: it has no {MANIFEST}. `simstudy run` makes one.")
        return Manifest.parse((self.path / MANIFEST).read_bytes(), str(self.path / MANIFEST))

    def condition_keys(self) -> list[str]:
        return sorted(folder.name for folder in self.path.glob(f"{ROWS}/*") if folder.is_dir())

    def blocks(self, key: str, columns: list[str] | None = None, part: str = ROWS) -> Iterator[pa.Table]:
        """The sound blocks of the condition with this key: these of their columns, or all."""
        return (block for _, block in self.block_files(key, columns, part))

    def block_files(self, key: str, columns: list[str] | None, part: str) -> Iterator[tuple[Path, pa.Table]]:
        for file in sorted((self.path / part / key).glob("[!.]*.parquet")):
            content = file.read_bytes()
            if file.stem.endswith(_checksum(key, content)):
                yield file, rows.decode(content, columns)
            else:
                self.damaged.add(file)

    def damage_report(self) -> str | None:
        if not self.damaged:
            return None
        names = listing((file.relative_to(self.path) for file in sorted(self.damaged)), most=3)
        return f"{self.path}: {len(self.damaged)} corrupt or truncated block(s) left out: {names}."

    def refuse_foreign_folder(self) -> None:
        """Raise `InputError` if the path holds something that is no study."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Choose a folder with {option('out')}.")
        entries = [entry.name for entry in self.path.glob("[!.]*") if entry.name not in _RENDERED]
        if entries and not self.exists:
            raise InputError(
                f"{self.path} holds other files ({listing(sorted(entries), 3)}) and no study. "
                f"Nothing was changed. Choose a new or empty folder with {option('out')}."
            )

    @contextmanager
    def writing(self) -> Iterator["Writer"]:
        """The one writer, under a lock. The operating system frees it with the process, however that ends."""
        self.refuse_foreign_folder()
        lock = FileLock(self.path / ".lock", timeout=0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise InputError(
                f"Another run is using {self.path}: it holds the lock on {lock.lock_file}. Wait for it, "
                f"or choose another {option('out')}."
            ) from None
        except OSError as error:
            raise InputError(
                f"Cannot lock {lock.lock_file}: {error.strerror}. Choose another {option('out')}."
            ) from None
        try:
            yield Writer(self)
        finally:
            lock.release()


class Writer:
    """The right to change a store, which only the holder of its lock has."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def save_manifest(self, manifest: Manifest) -> None:
        file, text = self._store.path / MANIFEST, manifest.serialise()
        if not file.exists() or file.read_bytes() != text.encode():
            write_atomically(file, text)

    def save_block(self, table: pa.Table, part: str = ROWS, durable: bool = True) -> None:
        """Write it under its checksum, which shows it if a power cut damages one that is not `durable`."""
        key, content = table["condition"][0].as_py(), rows.encode(table)
        name = f"{table['replication'][0].as_py():08d}-{_checksum(key, content)}.parquet"
        write_atomically(self._store.path / part / key / name, content, durable)

    def revise(self, key: str, shorten: Callable[[pa.Table], pa.Table]) -> None:
        """Replace each of a condition's blocks from which `shorten` takes rows or measures.

        What remains is saved before its block goes, and additions go before their rows. So an interruption
        loses nothing, and leaves no addition for a later row to inherit.
        """
        for part in (ADDITIONS, ROWS):
            for file, block in self._store.block_files(key, None, part):
                rest = shorten(block)
                if rest.shape == block.shape:
                    continue
                has_content = part == ROWS or bool(rows.measures_of(rest))
                if len(rest) and has_content:
                    self.save_block(rest, part)
                file.unlink()

    def tidy(self) -> None:
        """Remove what a killed run half wrote, and move the damaged blocks out of the rows."""
        root = self._store.path
        for folder in ("", f"{ROWS}/*/", f"{ADDITIONS}/*/"):
            for file in root.glob(f"{folder}{PARTIAL}*"):
                file.unlink()
        for file in self._store.damaged:
            os.renames(file, root / "damaged" / f"{file.parent.name}-{file.stem}.damaged")
        self._store.damaged.clear()


def _checksum(key: str, content: bytes) -> str:
    return hashlib.sha256(key.encode() + content).hexdigest()[:16]


def find_stores(path: Path) -> list[Store]:
    """One study, or the studies in a folder."""
    if Store(path).exists:
        return [Store(path)]
    stores = [Store(file.parent) for file in sorted(path.glob(f"*/{MANIFEST}"))]
    if not stores:
        raise InputError(
            f"There is no study in {path}. `simstudy run CONFIG` makes one, under results/ by default."
        )
    return stores
