"""Find R, start it, and exchange messages with it."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from simstudy.errors import RunError
from simstudy.numerics.work import ONE_BLAS_THREAD
from simstudy.r import channel, wire

RSCRIPT_VARIABLE = "SIMSTUDY_RSCRIPT"
_FOLDER = Path(__file__).resolve().parent
_OLDEST_R = (4, 0)  # that the R files here are written for
_SECONDS_TO_EXIT = 2
_MACOS_FOLDER = "/Library/Frameworks/R.framework/Resources/bin"


class RUnusable(RunError):
    """R, a user's file or one of its packages cannot be used on this machine."""


class REnded(RunError):
    """R quit, crashed or was killed before it had answered."""


def find_rscript() -> str | None:
    """The one that the user names, or the one on the PATH, or else the newest that R's installer left."""
    if named := os.environ.get(RSCRIPT_VARIABLE):
        return shutil.which(os.path.expanduser(named))
    folders = [_MACOS_FOLDER]
    if programs := os.environ.get("PROGRAMFILES"):
        folders = [str(folder) for folder in sorted(Path(programs).glob("R/R-*/bin"), reverse=True)]
    return shutil.which("Rscript") or shutil.which("Rscript", path=os.pathsep.join(folders))


def _why_no_rscript() -> str:
    if named := os.environ.get(RSCRIPT_VARIABLE):
        return f"{RSCRIPT_VARIABLE} is '{named}', which is not a program. Set it to the path of Rscript"
    return f"R was not found. Install it and put Rscript on the PATH, or set {RSCRIPT_VARIABLE} to its path"


class RProcess:
    """A running serve.R. After any exception from `ask`, it has been ended."""

    def __init__(self) -> None:
        rscript = find_rscript()
        if rscript is None:
            raise RUnusable(_why_no_rscript())
        link = channel.Channel()
        keeper = [sys.executable, "-I", "-S", str(_FOLDER / "keeper.py"), " ".join(map(str, link.inherited))]
        settings = {"SIMSTUDY_R_FILES": str(_FOLDER), "SIMSTUDY_R_ADDRESS": link.address}
        self._streams: tuple[IO[bytes], ...] = ()
        # In a group of its own: Ctrl-C is Python's to deal with, and the keeper must outlive Python's group.
        self._keeper = subprocess.Popen(
            [*keeper, rscript, "--no-save", str(_FOLDER / "serve.R")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_BLAS_THREAD | settings,
            pass_fds=link.inherited,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        try:
            self._streams = link.connect(lambda: self.alive)
            (version,) = wire.decode(self._streams[1])["version"]
        except (EOFError, OSError):
            raise RUnusable(f"{rscript} did not start: {self._how_it_ended()}. Check that it runs") from None
        except BaseException:
            self.end()
            raise
        if tuple(map(int, version.split("."))) < _OLDEST_R:
            self.end()
            raise RUnusable(f"{rscript} is R {version}. Install version {_OLDEST_R[0]} or later")

    @property
    def alive(self) -> bool:
        return self._keeper.poll() is None

    def ask(self, action: str, **arguments: Any) -> dict[str, Any]:
        """The reply of one of serve.R's actions, or `REnded`."""
        requests, replies = self._streams
        try:
            requests.write(wire.encode({"action": action, "arguments": arguments}))
            requests.flush()
            return wire.decode(replies)
        except (EOFError, OSError):
            raise REnded(self._how_it_ended()) from None
        except BaseException:  # such as Ctrl-C. The next request would get this one's reply
            self.end()
            raise

    def end(self) -> bytes:
        """End R, and wait until it is gone. Returns its exit status, as the keeper printed it."""
        ended_before = self._keeper.stdout is not None and self._keeper.stdout.closed
        status = b"" if ended_before else self._keeper.communicate()[0]
        for stream in self._streams:
            with suppress(OSError):
                stream.close()
        return status

    def kill(self) -> None:
        """End R from any thread. One that is waiting for a reply gets `REnded`."""
        assert self._keeper.stdin is not None
        with suppress(OSError, ValueError):  # it has ended already
            os.write(self._keeper.stdin.fileno(), b"\n")

    def disown(self) -> None:
        """Close a forked copy's end of the keeper's pipe, which would keep R alive."""
        assert self._keeper.stdin is not None
        self._keeper.stdin.close()

    def _how_it_ended(self) -> str:
        # R closes its connections a moment before it exits. Killing it then would hide its own status.
        with suppress(subprocess.TimeoutExpired):
            self._keeper.wait(timeout=_SECONDS_TO_EXIT)
        printed = self.end()
        if not printed:
            return "R was lost"
        status = int(printed)
        if status < 0:
            return f"R crashed or was killed (signal {-status}, {signal.strsignal(-status)})"
        return f"R quit with status {status}"
