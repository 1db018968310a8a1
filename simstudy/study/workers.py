"""Compute blocks in this process, or in worker processes on this machine."""

import os
import signal
import threading
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, nullcontext, suppress
from itertools import islice
from multiprocessing import Pipe, resource_tracker
from multiprocessing.connection import Connection

from threadpoolctl import threadpool_limits

from simstudy.config.own_code import look_for_code_in
from simstudy.errors import RunError
from simstudy.numerics.work import ONE_BLAS_THREAD
from simstudy.r.session import end_r
from simstudy.study.replicate import Block, RecipeResult

Results = Generator[tuple[Block, list[RecipeResult]], None, None]

BLOCKS_A_WORKER = 3  # in flight at once
_SECONDS_TO_LEAVE = 2


class WorkerLost(RunError):
    """A worker died. What it was computing is still missing, and can be tried again."""


def compute_here(blocks: Iterable[Block]) -> Results:
    with threadpool_limits(1):
        for block in blocks:
            yield block, block.compute()


def compute_in_workers(blocks: Iterable[Block], jobs: int, code_folder: str | None) -> Results:
    """Blocks in the order that they finish. Only a few are in flight, however slowly they are taken.
    Closing the generator ends the workers."""
    from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

    end_r()  # this process has only checked the user's files with it
    threads_before = set(threading.enumerate())
    lifeline, our_end = Pipe(duplex=False)
    pool = ProcessPoolExecutor(
        jobs, initializer=_start, initargs=(lifeline, code_folder), env=ONE_BLAS_THREAD
    )
    queue = iter(blocks)
    flying: dict[Future[list[RecipeResult]], Block] = {}
    try:
        while True:
            for block in islice(queue, BLOCKS_A_WORKER * jobs - len(flying)):
                with _ctrl_c_held_back() if os.name == "posix" else nullcontext():
                    flying[pool.submit(Block.compute, block)] = block
            if not flying:
                return
            for future in wait(flying, timeout=1, return_when=FIRST_COMPLETED).done:
                yield flying.pop(future), future.result()
    except BrokenProcessPool:
        own_code = "a function of yours ended or crashed it, or " if code_folder else ""
        raise WorkerLost(f"A worker process died: perhaps {own_code}memory ran out.") from None
    finally:
        if flying:
            # Let the workers leave by their lifeline: loky's own kill races with its threads, which then
            # print a traceback.
            our_end.close()
        still_running = wait(flying, timeout=_SECONDS_TO_LEAVE).not_done
        pool.shutdown(kill_workers=bool(still_running))
        # The thread that feeds the workers frees a semaphore as it ends. Cut short, it is called a leak.
        for thread in set(threading.enumerate()) - threads_before:
            if thread.name == "QueueFeederThread":
                thread.join(_SECONDS_TO_LEAVE)
        lifeline.close()
        our_end.close()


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


def _start(lifeline: Connection, code_folder: str | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows has no signal masks
    threading.Thread(target=_leave_with_parent, args=(lifeline,), daemon=True).start()
    threadpool_limits(1)
    look_for_code_in(code_folder)


def _leave_with_parent(lifeline: Connection) -> None:
    """End this worker once the pipe closes, as it does however the parent ends. Nothing is ever sent."""
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(1)
