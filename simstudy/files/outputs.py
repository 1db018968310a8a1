"""Which files a command may write: never its input, and nothing of the user's unasked."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from itertools import combinations
from pathlib import Path

from simstudy.errors import InputError
from simstudy.files.writing import write_atomically

RECORD = ".simstudy-export.json"


def destination(path: Path) -> Path:
    """Where `path` leads, also through folders that do not exist, as in `absent/../in.csv`."""
    return Path(os.path.realpath(path))


def output_file(path: Path, source: Path, force: bool, ours: Callable[[bytes], bool] | None = None) -> Path:
    """The destination of a file that may be written. One that exists needs `force`, unless it is `ours`."""
    target = destination(path)
    if _same(target, destination(source)):
        raise InputError(f"{path} is the input file. Choose another name.")
    if (destination(path.parent) / path.name).is_symlink():
        raise InputError(f"{path} is a link. Choose another name.")
    _refuse_file_as_folder(target.parent, path)
    if not target.exists():
        return target
    if not target.is_file():
        raise InputError(f"{path} is a folder or a device. Choose another name.")
    if force or (ours and ours(target.read_bytes())):
        return target
    reason = ", and simstudy did not write it" if ours else ""
    raise InputError(f"{path} already exists{reason}. Choose another name, or add --force to replace it.")


def refuse_shared_paths(outputs: list[tuple[str, Path]]) -> None:
    """`outputs` are the options, each with a destination."""
    for (first, one), (second, other) in combinations(outputs, 2):
        if _same(one, other) or any(_same(one, up) for up in other.parents) or other in one.parents:
            raise InputError(f"{first} and {second} would both write {one}. Give each a name of its own.")


class ExportFolder:
    """A folder of files with fixed `names`. A record of their digests tells simstudy's files from the
    user's, so that one which the user has edited is never replaced."""

    def __init__(self, path: Path, names: list[str], source: Path) -> None:
        self.path, self._shown, self._source = destination(path), path, destination(source)
        self._names = names
        _refuse_file_as_folder(self.path, path)
        self._refuse_foreign_files()

    @property
    def files(self) -> list[Path]:
        return [self.path / name for name in (*self._names, RECORD)]

    def write(self, contents: Mapping[str, bytes]) -> None:
        """Files of an earlier export that this one lacks are removed, so that none keeps old numbers."""
        self._refuse_foreign_files()
        digests = {name: [_digest(content)] for name, content in contents.items()}
        before = self._record()
        # Until the last file is written, the old and the new version of each both count as simstudy's.
        self._keep_record({name: before.get(name, []) + digests.get(name, []) for name in self._names})
        for name in self._names:
            if name in contents:
                write_atomically(self.path / name, contents[name])
            else:
                (self.path / name).unlink(missing_ok=True)
        self._keep_record(digests)

    def _refuse_foreign_files(self) -> None:
        record = self._record()
        for name in self._names:
            file = self.path / name
            if not os.path.lexists(file):
                continue
            plain = file.is_file() and not file.is_symlink() and not _same(file, self._source)
            if not plain or _digest(file.read_bytes()) not in record.get(name, []):
                raise InputError(
                    f"{self._shown / name} is the input, was edited, or was not written by simstudy, so "
                    "nothing was exported. Move it away, or choose another folder."
                )

    def _record(self) -> dict[str, list[str]]:
        file = self.path / RECORD
        if not os.path.lexists(file):
            return {}
        try:
            return {name: list(digests) for name, digests in json.loads(file.read_bytes())["sha256"].items()}
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise InputError(
                f"{self._shown / RECORD} is not the record of an export. Choose another folder."
            ) from None

    def _keep_record(self, digests: dict[str, list[str]]) -> None:
        write_atomically(self.path / RECORD, json.dumps({"sha256": digests}, indent=1) + "\n")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _same(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    # Names that differ only in case are one file on Windows and macOS.
    return str(one).casefold() == str(other).casefold()


def _refuse_file_as_folder(folder: Path, path: Path) -> None:
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(f"Cannot write {path}: {nearest} is a file, not a folder. Choose another name.")
