"""Compute blocks on a dask.distributed cluster. Blocks and results travel over its connections alone."""

import logging
import pickle
import platform
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import simstudy
from simstudy.errors import InputError, RunError, option
from simstudy.methods import Method
from simstudy.populations.item_bank import ItemBank
from simstudy.populations.real import RealData
from simstudy.r.session import end_r
from simstudy.study.provenance import generator_definition
from simstudy.study.replicate import Block, RecipeResult
from simstudy.study.workers import BLOCKS_A_WORKER, Results, WorkerLost

CONNECT_SECONDS = 10
NO_WORKER_SECONDS = 120


class DaskCluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._banks: dict[ItemBank, Any] = {}

    def check_workers(self) -> None:
        """Raise `RunError` if a worker has another Python or another simstudy."""
        # Python's version comes first: under another, a function sent by value can crash the worker.
        ours = f"{sys.version_info.major}.{sys.version_info.minor}"
        for worker, found in self._client.run(platform.python_version).items():
            if not found.startswith(f"{ours}."):
                raise RunError(
                    f"Worker {worker}: it has Python {found}, but this run has {ours}. Use the same on both."
                )
        for worker, fault in self._client.run(_remote_call(), None, on_error="ignore").items():
            if fault:
                raise RunError(f"Worker {worker}: {fault}")

    def compute(self, blocks: Iterable[Block]) -> Results:
        """Blocks in the order that they finish. The scheduler resends those of a worker that dies."""
        from distributed import KilledWorker, wait

        queue, call = iter(blocks), _remote_call()
        flying: dict[Any, Block] = {}
        last_seen = time.monotonic()
        while True:
            threads = self._threads()
            if threads:
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > NO_WORKER_SECONDS:
                raise RunError(
                    f"{self._address} has had no worker for {NO_WORKER_SECONDS} s. Start some, and run again."
                )
            room = BLOCKS_A_WORKER * max(threads, 1) - len(flying)
            for block in islice(queue, max(room, 0)):
                flying[self._submit(call, block)] = block
            if not flying:
                return
            with suppress(TimeoutError, CancelledError):
                wait(list(flying), timeout=1, return_when="FIRST_COMPLETED")
            for future in [future for future in flying if future.done()]:
                try:
                    result = future.result(timeout=NO_WORKER_SECONDS)
                except (KilledWorker, CancelledError, TimeoutError):
                    if self._threads():
                        self.check_workers()  # one that joined late may be the cause
                    raise WorkerLost(f"The cluster at {self._address} lost a block.") from None
                if isinstance(result, str):
                    raise RunError(f"A worker of {self._address}: {result}")
                yield flying.pop(future), pickle.loads(result)

    def _submit(self, call: Callable[..., Any], block: Block) -> Any:
        """The block's future. Real responses go to the cluster once, and not with every block."""
        expected, bank = _expectations(block), None
        if isinstance(population := block.population, RealData):
            if population.bank not in self._banks:
                # Unlike scattered data, a task outlives the worker that held its result.
                with warnings.catch_warnings(action="ignore"):  # of a large task
                    sent = self._client.submit(bytes, pickle.dumps(population.bank), pure=False)
                self._banks[population.bank] = sent
            bank = self._banks[population.bank]
            block = replace(block, population=population.drawing_from(None))
        return self._client.submit(call, pickle.dumps((block, expected)), bank, pure=False)

    def _threads(self) -> int:
        """The number of all the workers' threads, or a `RunError` if the scheduler is gone."""
        try:
            if self._client.status == "running":
                return sum(self._client.nthreads().values())
        except OSError:
            pass
        raise RunError(f"Lost the scheduler at {self._address}. Run the same command again when it is back.")


@contextmanager
def connect(address: str) -> Iterator[DaskCluster]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            f'{option("scheduler")} needs the cluster extra. In the checkout: pip install ".[cluster]"'
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            client = Client(address, timeout=CONNECT_SECONDS)
    except ValueError as error:
        raise InputError(f"{option('scheduler')} {address}: {error}. Write it as tcp://HOST:PORT.") from None
    except OSError:
        raise RunError(
            f"Cannot reach a scheduler at {address}. Check the address, and that it is running."
        ) from None
    with client:
        cluster = DaskCluster(client, address)
        cluster.check_workers()
        try:
            yield cluster
        finally:
            with suppress(Exception):  # the cluster may be gone, and an idle R ends by itself
                client.run(end_r, on_error="ignore", callback_timeout=CONNECT_SECONDS)


def _remote_call() -> Callable[..., bytes | str | None]:
    """The function that workers run. It returns a block's pickled outcomes, or as text what is wrong.

    A closure travels by value, so it runs even where simstudy is absent or different. The scheduler needs
    no simstudy at all. Without a payload it only checks the version.
    """
    expected = simstudy.__version__

    def call(payload: bytes | None, bank: bytes | None = None) -> bytes | str | None:
        import importlib

        try:
            found = importlib.import_module("simstudy").__version__
        except ImportError:
            return f"simstudy is not installed there. Install version {expected} on every worker."
        if found != expected:
            return f"it has simstudy version {found}, but this run has {expected}. Install the same on both."
        return importlib.import_module("simstudy.study.cluster").serve(payload, bank) if payload else None

    return call


def _expectations(block: Block) -> dict[str, Any]:
    """What must be the same on a worker for its answers to be ours."""
    methods = [method for r in block.recipes for method in (r.estimator, r.smoother, r.rule)]
    return {
        "the generator or numpy's random streams": generator_definition(),
        **{m.method: _versions(m) for m in (block.population, *methods, *block.measures)},
    }


def _versions(method: Method) -> tuple[Any, Any]:
    definition = method.definition()
    return definition["version"], definition.get("source")


def serve(payload: bytes, bank: bytes | None = None) -> bytes | str:
    """On a worker: a block's outcomes, or why it cannot be computed here."""
    from threadpoolctl import threadpool_limits

    block, expected = pickle.loads(payload)
    if bank:
        block = replace(block, population=block.population.drawing_from(pickle.loads(bank)))
    try:
        found = _expectations(block)
    except InputError as error:
        return f"{error} Workers share no disk: install the module on each."
    for name in expected:
        if found[name] != expected[name]:
            return f"it has another version of {name}. Install the same on every worker."
    threadpool_limits(1)
    outcomes: list[RecipeResult] = block.compute()
    return pickle.dumps(outcomes)
