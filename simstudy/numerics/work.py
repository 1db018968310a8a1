"""How long computations use threads and report their progress."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from simstudy.numerics.global_generators import in_seeded_code

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[str, int, int], None]

# For the environment of a process that is one of several workers.
ONE_BLAS_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)

# Only the main thread hears Ctrl-C. This is set while it then waits for the others, so that they can give up.
interrupted = threading.Event()


def silent(task: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""


@dataclass(frozen=True)
class Work:
    """Results never depend on the number of threads: each part has its own seed, and order is kept."""

    threads: int = 1
    progress: Progress = silent

    def map(self, function: Callable[[T], R], parts: Sequence[T], task: str | None = None) -> list[R]:
        """The function's result for each part. Progress is reported if the `task` has a name."""
        if self.threads == 1 or len(parts) <= 1 or in_seeded_code():
            return self._collect(map(function, parts), len(parts), task)
        with ThreadPoolExecutor(self.threads) as pool:
            try:
                return self._collect(pool.map(function, parts), len(parts), task)
            except KeyboardInterrupt:
                interrupted.set()
                raise
            finally:
                try:
                    pool.shutdown(cancel_futures=True)
                finally:
                    if threading.current_thread() is threading.main_thread():
                        interrupted.clear()

    def _collect(self, results: Iterator[R], total: int, task: str | None) -> list[R]:
        collected = []
        for result in results:
            collected.append(result)
            if task:
                self.progress(task, len(collected), total)
        return collected
