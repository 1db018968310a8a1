"""Run a study: compute what its folder lacks, and save each block as it arrives."""

import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from simstudy.config.loading import Request
from simstudy.config.populations import own_modules
from simstudy.config.real_data import notes_on_real_data
from simstudy.config.schema import Config
from simstudy.errors import RunError
from simstudy.numerics.work import Progress, silent
from simstudy.r.session import end_r
from simstudy.store import rows
from simstudy.store.folder import ADDITIONS, ROWS, Store, Writer
from simstudy.study import cluster, retry
from simstudy.study.failures import refuse_false_success
from simstudy.study.growth import grow
from simstudy.study.plan import Gap, Shard, make_plan
from simstudy.study.provenance import manifest_of
from simstudy.study.replicate import Block
from simstudy.study.tally import Tally
from simstudy.study.workers import Results, WorkerLost, compute_here, compute_in_workers

Compute = Callable[[Iterable[Block]], Results]

_FRUITLESS_RESTARTS = 3


@dataclass(frozen=True)
class Execution:
    """How a study is run. None of it can change a result."""

    jobs: int | None = None
    shard: Shard = field(default_factory=Shard)
    scheduler: str | None = None
    progress: Progress = silent
    notify: Callable[[str], None] = lambda message: None

    @property
    def workers(self) -> int:
        if self.jobs:
            return self.jobs
        from joblib import cpu_count

        return cpu_count()


def default_folder(config: Config) -> Path:
    return Path("results") / config.name


def run_study(request: Request, store: Store, execution: Execution, retry_failed: bool = False) -> Tally:
    """What this run computed. A `RunError` if the study has no answer, or a user's function never worked."""
    config, shard, manifest = request.config, execution.shard, manifest_of(request)
    with ExitStack() as stack:
        stack.callback(end_r)
        grow(store, manifest, shard, retry_failed)  # refuses before a connection or a folder is made
        compute: Compute
        if execution.scheduler:
            compute = stack.enter_context(cluster.connect(execution.scheduler)).compute
        else:
            compute = _locally(request, execution)
        writer = stack.enter_context(store.writing())
        growth = grow(store, manifest, shard, retry_failed)  # again, now that no other run can change it
        for note in (*notes_on_real_data(config), *growth.notes):
            execution.notify(note)
        for function in growth.afresh:
            retry.forget(function, store, writer)
        writer.save_manifest(growth.manifest)
        retries = list(retry.failed_gaps(store, config, shard)) if retry_failed else []
        tally = _fill(store, writer, config, execution, compute, retries)
        for warning in tally.warnings():
            execution.notify(warning)
        refuse_false_success(store, config)
    return tally


def _fill(
    store: Store, writer: Writer, config: Config, execution: Execution, compute: Compute, retries: list[Gap]
) -> Tally:
    """Compute and save the retries and all that is missing. Returns what was computed."""
    tally, fruitless = Tally(), 0
    while True:
        plan = make_plan(store, config, execution.shard, retries)
        if damage := store.damage_report():
            execution.notify(f"{damage} They are moved to damaged/ and recomputed.")
        writer.tidy()
        if not plan.gaps:
            return tally
        total = tally.data_sets + plan.data_sets
        execution.progress("Data sets", tally.data_sets, total)
        try:
            with closing(compute(plan.blocks())) as results:
                for block, outcomes in results:
                    table = rows.to_table(block.labels, block.columns(outcomes), config.design.factors)
                    if block.retry:
                        retry.make_way_for(table, writer)
                        retries = retry.without_block(retries, block)
                    # Waiting for the disk can take longer than computing the block again would.
                    writer.save_block(table, ADDITIONS if block.addition else ROWS, durable=False)
                    tally.add(block, outcomes)
                    fruitless = 0
                    execution.progress("Data sets", tally.data_sets, total)
            return tally
        except WorkerLost as error:
            fruitless += 1
            if fruitless >= _FRUITLESS_RESTARTS:
                raise RunError(
                    f"{error} It happened {fruitless} times in a row, so the study is unfinished. "
                    "Finished blocks are saved: remove the cause, and run again."
                ) from None
            execution.notify(f"{error} The unfinished blocks are computed again.")


def _locally(request: Request, execution: Execution) -> Compute:
    """How blocks are computed on this machine.

    A user's module gets a worker even under one job, so that a crash in it does not end this process.
    But a worker cannot import the functions of a script or a notebook.
    """
    modules = own_modules(request.config) if request.code_folder else set()
    importable = all(
        name != "__main__" and getattr(sys.modules.get(name), "__file__", None) for name in modules
    )
    if execution.workers == 1 and not (modules and importable):
        return compute_here
    return partial(compute_in_workers, jobs=execution.workers, code_folder=request.code_folder)
