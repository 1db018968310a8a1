"""The one R process of this Python process. It starts when it is needed, and threads take turns at it."""

import atexit
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simstudy.numerics.work import interrupted
from simstudy.r.process import RProcess

# A worker of a cluster is not told if a run is killed, so an R that nobody uses ends by itself.
IDLE_SECONDS = 30


@dataclass
class RSession:
    """A process, and what function.py remembers of its work for as long as it lives.

    Attributes
    ----------
    scripts
        The latest `Script` that it read from each folder and file.
    loaded
        The keys of the scripts that it has run.
    checked
        The script's key and the name of each function whose versions were found to be the study's.
    """

    process: RProcess
    scripts: dict[tuple[Path, Path], Any] = field(default_factory=dict)
    loaded: set[str] = field(default_factory=set)
    checked: set[tuple[str, str]] = field(default_factory=set)
    last_used: float = field(default_factory=time.monotonic)


_turn = threading.Lock()
_current: RSession | None = None
_inherited: list[RSession] = []  # in a forked copy of Python: its parent's, which it must not close


@contextmanager
def using_r() -> Iterator[RSession]:
    """The session, for this thread alone. If R has ended, it is a new one."""
    global _current
    with _turn:
        if interrupted.is_set():
            raise KeyboardInterrupt
        if _current is None or not _current.process.alive:
            _end()
            _current = RSession(RProcess())
            threading.Thread(target=_end_when_unwanted, args=(_current,), daemon=True).start()
        session = _current
        try:
            yield session
        finally:
            session.last_used = time.monotonic()


@atexit.register
def end_r() -> None:
    """End R, unless another thread is using it."""
    if _turn.acquire(blocking=False):
        try:
            _end()
        finally:
            _turn.release()


@contextmanager
def leaving_no_r() -> Iterator[None]:
    """End any R that starts in here. One that was running belongs to a study whose method has called us."""
    was_running = _current is not None
    try:
        yield
    finally:
        if not was_running:
            end_r()


def _end() -> None:
    global _current
    session, _current = _current, None
    if session:
        session.process.end()


def _end_when_unwanted(session: RSession) -> None:
    while session is _current:
        if interrupted.is_set():
            session.process.kill()
        elif time.monotonic() - session.last_used > IDLE_SECONDS:
            end_r()
        time.sleep(1)


def _start_afresh() -> None:
    """Let go of the parent's R, to which a forked copy of Python must not talk."""
    global _current, _turn
    if _current:
        _current.process.disown()
        _inherited.append(_current)  # closing its streams could wait for a thread that the copy lacks
    _current, _turn = None, threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)
