"""Messages and progress, which go to standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

PATH = click.Path(path_type=Path)
_SECONDS_BETWEEN_LINES = 5
_MOMENT = 0.2  # seconds: a task that is over so soon gets no line


def say(message: str | None) -> None:
    if message:
        click.echo(message, file=sys.stderr)


def say_compiling() -> None:
    say("Compiling for this computer. That takes some seconds, the first time that each method is used.")


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    if seconds < 90:
        return f"{seconds:.0f} s"
    minutes = seconds / 60
    return f"{minutes:.1f} min" if minutes < 90 else f"{minutes / 60:.1f} h"


@contextmanager
def progress(announce_start: bool = False) -> Iterator[Callable[[str, int, int], None]]:
    """A bar with the time left on a terminal; elsewhere a plain line now and then."""
    if not sys.stderr.isatty():
        yield _Lines(announce_start)
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        "{task.description}",
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        "left",
    )
    with bars.Progress(
        *columns, console=Console(stderr=True), transient=True, speed_estimate_period=600
    ) as bar:
        task = bar.add_task("Starting", total=None)

        def update(description: str, done: int, total: int) -> None:
            if description != bar.tasks[0].description:
                bar.reset(task, description=description, total=total, completed=done)
            bar.update(task, completed=done, total=total)

        yield update


class _Lines:
    """Progress as a plain line every few seconds. With `announce_start`, the first comes at once."""

    def __init__(self, announce_start: bool) -> None:
        self._printed = -float("inf") if announce_start else time.monotonic()
        self._announce_start = announce_start
        self._task, self._started = "", 0.0
        self._first_gain: tuple[float, int] | None = None  # when it came, and what was done by then
        self._done_at_start = 0

    def __call__(self, task: str, done: int, total: int) -> None:
        now = time.monotonic()
        if task != self._task:
            self._task, self._started, self._done_at_start = task, now, done
            self._first_gain = None
        if self._first_gain is None and done > self._done_at_start:
            self._first_gain = (now, done)
        under_way = self._announce_start or now - self._started > _MOMENT
        if under_way and now - self._printed >= _SECONDS_BETWEEN_LINES:
            self._printed = now
            say(f"{task}: {done:,} of {total:,} ({done / total:.0%}){self._time_left(now, done, total)}")

    def _time_left(self, now: float, done: int, total: int) -> str:
        """At the pace since the first results, which also waited for the workers to start. Empty before."""
        since, done_then = self._first_gain or (now, done)
        if done <= done_then:
            return ""
        return f", {duration((now - since) * (total - done) / (done - done_then))} left"
