"""Compute blocks in worker processes on this machine."""

import os
import signal
import threading
import time
import uuid
import warnings
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from multiprocessing import resource_tracker

from joblib import Parallel, delayed, parallel_config
from joblib.externals.loky.process_executor import TerminatedWorkerError
from threadpoolctl import threadpool_limits

from simstudy.config.loading import look_for_code_in
from simstudy.errors import RunError
from simstudy.study.replicate import Block, Outcome

Results = Generator[tuple[Block, list[Outcome]], None, None]


class WorkerLost(RunError):
    """A worker died. What it was computing is still missing, and can be tried again."""


def compute_locally(blocks: Iterable[Block], jobs: int, code_folder: str | None) -> Results:
    """Blocks in the order that they finish. Closing the generator ends the workers."""
    if jobs == 1:
        with threadpool_limits(1):
            yield from map(_compute, blocks)
        return
    # A new token gets new workers, which import the user's code as it is now.
    start = {"initializer": _start_worker, "initargs": (os.getpid(), code_folder, uuid.uuid4().hex)}
    try:
        with parallel_config("loky", inner_max_num_threads=1, **start), warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", module="joblib"
            )  # it warns of the tasks that an interrupt cancels
            with Parallel(jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None) as parallel:
                with _ctrl_c_held_back() if os.name == "posix" else nullcontext():
                    results = parallel(delayed(_compute)(block) for block in blocks)
                yield from results
    except TerminatedWorkerError:
        raise WorkerLost("A worker process was killed, perhaps for lack of memory.") from None


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Ctrl-C reaches the whole process group, but is the parent's to deal with. Workers that start in
    here inherit a signal mask that keeps it from them, from their first instruction on."""
    resource_tracker.ensure_running()  # starting it would clear the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _compute(block: Block) -> tuple[Block, list[Outcome]]:
    return block, block.compute()


def _start_worker(parent: int, code_folder: str | None, _token: str) -> None:
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()
    threadpool_limits(1)
    look_for_code_in(code_folder)


def _leave_with(parent: int) -> None:
    """Even after `kill -9`, no worker outlives its run for long."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
