"""A folder that simstudy writes files into, beside the user's own. It replaces or removes only its own."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path

from simstudy.errors import InputError, listing
from simstudy.saving.writing import holds, write_atomically

_EARLIER = "earlier"
_CHECKSUM_DIGITS = 16


class RecordedFolder:
    """The file `record` holds the checksums of what was written, so a file edited since is the user's.

    Without a record, `looks_like_ours(name, content)` says which files may be replaced. It cannot see an
    edit, so those files are copied first.

    Attributes
    ----------
    removed
        simstudy's files that `replace_all` no longer had.
    """

    def __init__(
        self,
        path: Path,
        looks_like_ours: Callable[[str, bytes], bool] | None = None,
        record: str = ".written.json",
    ) -> None:
        self.path, self.record = path, path / record
        self.removed: list[str] = []
        self._looks_like_ours = looks_like_ours
        self._left_alone: list[str] = []
        self._copies: list[Path] = []

    def foreign(self, names: list[str]) -> list[str]:
        """Those of the names that a file, folder or link of the user's has."""
        ours = self._ours(self._recorded())
        return [name for name in names if name not in ours and os.path.lexists(self.path / name)]

    def replace_all(self, files: Mapping[str, str | bytes]) -> None:
        """Make these all of simstudy's files in the folder, so that none keeps old numbers."""
        contents = {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}
        self._left_alone = [
            name for name in self.foreign(list(contents)) if not holds(self.path / name, contents[name])
        ]
        new = {name: _checksum(content) for name, content in contents.items() if name not in self._left_alone}
        recorded = self._recorded()
        old = self._ours(recorded)
        if recorded is None:
            self._copy([name for name in old if old[name] != new.get(name)])
        # Until the last file is written, the old and the new version of each both count as simstudy's.
        self._save_record(old, new)
        self.removed = sorted(old.keys() - new.keys())
        for name in self.removed:
            (self.path / name).unlink()
        for name in new:
            if not holds(self.path / name, contents[name]):
                write_atomically(self.path / name, contents[name])
        self._save_record(new)

    def note_on_copies(self) -> str | None:
        """Where the files are that `replace_all` copied, if it copied any."""
        if not self._copies:
            return None
        return (
            f"{self.path} had no record of what simstudy wrote, so {listing(c.name for c in self._copies)} "
            f"may have held edits of yours. The earlier versions are in {self._copies[0].parent}."
        )

    def refuse_if_any_was_kept(self) -> None:
        if self._left_alone:
            raise InputError(
                f"{self.path}: left {listing(self._left_alone)} as it is, because simstudy did not write it "
                "or it was edited since. Move it away, and run this command again."
            )

    def _ours(self, recorded: dict[str, list[str]] | None) -> dict[str, str]:
        """The checksum of each file that is simstudy's."""
        ours = {}
        for file in sorted(self.path.glob("[!.]*")):
            if file.is_symlink() or not file.is_file():
                continue
            if recorded is None:
                if self._looks_like_ours is not None and self._looks_like_ours(file.name, file.read_bytes()):
                    ours[file.name] = _checksum(file.read_bytes())
            elif file.name in recorded:
                checksum = _checksum(file.read_bytes())
                if checksum in recorded[file.name]:
                    ours[file.name] = checksum
        return ours

    def _copy(self, names: list[str]) -> None:
        """Keep these files in a new folder, so that no earlier copy is replaced."""
        if not names:
            return
        candidates = (self.path / f"{_EARLIER}-{number}" for number in count(1))
        folder = next(path for path in candidates if not os.path.lexists(path))
        folder.mkdir()
        self._copies = [Path(shutil.copy2(self.path / name, folder)) for name in names]

    def _recorded(self) -> dict[str, list[str]] | None:
        """Each file's checksums, or None without a record that can be read."""
        try:
            stored = json.loads(self.record.read_bytes())
            # An export of simstudy 0.2 has whole digests, under one key.
            digests = stored.get("sha256", stored)
            return {name: [digest[:_CHECKSUM_DIGITS] for digest in digests[name]] for name in digests}
        except (FileNotFoundError, NotADirectoryError, ValueError, TypeError, AttributeError):
            return None

    def _save_record(self, *versions: dict[str, str]) -> None:
        names = sorted({name for version in versions for name in version})
        record = {name: sorted({each[name] for each in versions if name in each}) for name in names}
        write_atomically(self.record, json.dumps(record, indent=1) + "\n")


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_CHECKSUM_DIGITS]
