"""Which files a command may write: never its input, and nothing of the user's unasked."""

import os
from collections.abc import Callable, Mapping
from itertools import combinations
from pathlib import Path

from simstudy.errors import InputError
from simstudy.saving.recorded_folder import RecordedFolder

_EXPORT_RECORD = ".simstudy-export.json"


def destination(path: Path) -> Path:
    """Where `path` leads, also through folders that do not exist, as in `absent/../in.csv`."""
    return Path(os.path.realpath(path))


def output_file(
    path: Path, source: Path | None, force: bool, ours: Callable[[bytes], bool] | None = None
) -> Path:
    """The destination of a file that may be written. One that exists needs `force`, unless it is `ours`."""
    target = destination(path)
    if source and _same(target, destination(source)):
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
    """Refuse two outputs of which one is, or lies in, the other. Each is an option and its destination."""
    for (first, one), (second, other) in combinations(outputs, 2):
        nested = any(_same(one, up) for up in other.parents) or any(_same(other, up) for up in one.parents)
        if nested or _same(one, other):
            raise InputError(f"{first} and {second} would both write {one}. Give each a name of its own.")


class ExportFolder:
    """A folder of files with fixed `names`, which are written all together or not at all."""

    def __init__(
        self, path: Path, names: list[str], source: Path | None, record: str = _EXPORT_RECORD
    ) -> None:
        self._folder = RecordedFolder(destination(path), record=record)
        self._shown, self._names, self._source = path, names, source and destination(source)
        _refuse_file_as_folder(self._folder.path, path)
        self._refuse_foreign_files()

    @property
    def files(self) -> list[Path]:
        return [*(self._folder.path / name for name in self._names), self._folder.record]

    def write(self, contents: Mapping[str, bytes]) -> None:
        """Files of an earlier export that this one lacks are removed."""
        self._refuse_foreign_files()
        self._folder.replace_all(contents)

    def _refuse_foreign_files(self) -> None:
        inputs = [file.name for file in self.files if self._source and _same(file, self._source)]
        if foreign := [*inputs, *self._folder.foreign(self._names)]:
            raise InputError(
                f"{self._shown / foreign[0]} is the input, was edited, or was not written by simstudy, so "
                "nothing was exported. Move it away, or choose another folder."
            )


def _same(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    # Names that differ only in case are one file on Windows and macOS.
    return str(one).casefold() == str(other).casefold()


def _refuse_file_as_folder(folder: Path, path: Path) -> None:
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(f"Cannot write {path}: {nearest} is a file, not a folder. Choose another name.")
