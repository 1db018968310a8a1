"""A function in a user's R file, as that file was before the run."""

import platform
import sys
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from simstudy.errors import InputError, MethodError, RunError, listing, suggestion
from simstudy.r.process import REnded, RUnusable
from simstudy.r.session import RSession, using_r
from simstudy.source_digest import text_digest

_SEEDS_OF_R = 2**31  # set.seed takes an integer of R


@dataclass(frozen=True)
class Script:
    """A file and those that it sources. `files` has the content of each, and R knows them by `key`."""

    key: str
    folder: str
    file: str
    files: dict[str, bytes]

    @classmethod
    def read(cls, session: RSession, folder: Path, file: Path) -> "Script":
        """Run the file as it is on disk, unless this R has just done so."""
        script = session.scripts.get((folder, file))
        if script is None or not script.as_on_disk():
            key, place, path = uuid.uuid4().hex, folder.as_posix(), file.as_posix()
            files = _ask(session, "load", key=key, folder=place, file=path, files=None)["files"]
            script = session.scripts[folder, file] = cls(key, place, path, files)
            session.loaded.add(key)
        return script

    def as_on_disk(self) -> bool:
        with suppress(OSError):
            return all(Path(path).read_bytes() == content for path, content in self.files.items())
        return False

    def load(self, session: RSession) -> None:
        """Run this copy of the files, unless this R has done so."""
        if self.key in session.loaded:
            return
        sourced = _ask(session, "load", **vars(self))["files"]
        if lacking := self.files.keys() - sourced.keys():
            raise RUnusable(f"it no longer sources {listing(sorted(lacking))}. Name each file in source()")
        session.loaded.add(self.key)


class Unusable(str):
    """R's words for a result that is neither a number nor a matrix."""

    __repr__ = str.__str__


@dataclass(frozen=True, eq=False)
class RFunction:
    """A function to call. It holds its source, so a worker needs R and the packages, but not the files.

    Attributes
    ----------
    method
        `FILE.R:function`, as the user wrote it.
    digest
        Of the code that the function can reach. Comments and layout do not count.
    versions
        Of R, and of the packages that this code names.
    parts
        The names that the function reads from its argument, or "*" for any.
    """

    method: str
    options: dict[str, Any]
    script: Script
    digest: str
    versions: dict[str, str]
    parts: tuple[str, ...]

    @classmethod
    def read(cls, method: str, options: dict[str, Any], folder: Path) -> "RFunction":
        """As its files are now, or an `InputError`. A relative path starts at `folder`."""
        folder = folder.resolve()
        file = folder / Path(method.rpartition(":")[0]).expanduser()
        try:
            if not file.is_file():
                raise RUnusable(f"there is no file {file}. Put it there, or correct its path")
            with using_r() as session:
                script = Script.read(session, folder, file)
                return cls._described(session, method, options, script)
        except (RUnusable, REnded) as error:
            raise InputError(f"Cannot use '{method}': {error}.") from None

    @classmethod
    def _described(
        cls, session: RSession, method: str, options: dict[str, Any], script: Script
    ) -> "RFunction":
        name = method.rpartition(":")[2]
        found = _ask(session, "describe", key=script.key, name=name, options=options)
        if "functions" in found:  # R lists them when it lacks the one that was asked for
            others = sorted(found["functions"])
            advice = suggestion(name, others) if others else f"Define it as {name} <- function(...)."
            raise InputError(f"Cannot use '{method}': the file defines no function {name}. {advice}")
        versions = {program: version for program, (version,) in found["versions"].items()}
        return cls(method, options, script, text_digest(found["code"]), versions, tuple(found["parts"]))

    def may_read(self, part: str) -> bool:
        return part in self.parts or "*" in self.parts

    def __call__(self, argument: Any, seed: int) -> int | float | np.ndarray | Unusable:
        """Its result, or a `MethodError`. R may have been killed from outside, so it gets a second try."""
        try:
            reply = self._reply(argument, seed)
        except REnded as first_end:
            try:
                reply = self._reply(argument, seed)
            except REnded as error:
                raise MethodError(f"{self.method} gave no answer: {error}") from None
            # No row records this.
            print(
                f"{self.method}: {first_end}. A new R repeated the call with the same seed.", file=sys.stderr
            )
        if "error" in reply:
            raise MethodError(f"{self.method} raised an error: {_one_line(reply['error'])}")
        if "other" in reply:
            return Unusable(_one_line(reply["other"]))
        if reply["numbers"].size != 1:
            return reply["numbers"]
        number = reply["numbers"].item()
        return int(number) if number.is_integer() else number

    def _reply(self, argument: Any, seed: int) -> dict[str, Any]:
        call = {"key": self.script.key, "name": self.method.rpartition(":")[2], "options": self.options}
        try:
            with using_r() as session:
                self._prepare(session)
                return session.process.ask("call", **call, argument=argument, seed=seed % _SEEDS_OF_R)
        except RUnusable as error:
            # No data set is at fault, so this ends the run and fails no replication.
            raise RunError(f"Cannot use '{self.method}' on {platform.node()}: {error}.") from None

    def _prepare(self, session: RSession) -> None:
        """Load it, and make sure that this R is the one whose versions the study records."""
        if (self.script.key, self.method) in session.checked:
            return
        self.script.load(session)
        found = self._described(session, self.method, self.options, self.script).versions
        for program in self.versions | found:
            here, wanted = found.get(program, "absent"), self.versions.get(program, "absent")
            if here != wanted:
                raise RUnusable(
                    f"{program} is {here} there, but {wanted} for this run. Install the same on both"
                )
        session.checked.add((self.script.key, self.method))


def _ask(session: RSession, action: str, **arguments: Any) -> dict[str, Any]:
    """R's reply, or `RUnusable` with its error."""
    reply = session.process.ask(action, **arguments)
    if reply.get("missing_package"):
        package = reply["missing_package"][0]
        raise RUnusable(f'the R package {package} is not installed. In R, run install.packages("{package}")')
    if "error" in reply:
        raise RUnusable(_one_line(reply["error"]).rstrip("."))
    return reply


def _one_line(texts: list[str]) -> str:
    return " ".join(" ".join(texts).split())
