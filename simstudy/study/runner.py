"""Run a study: compute what its folder lacks, and save each block as it arrives."""

import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from simstudy.config.loading import Request
from simstudy.config.populations import own_modules
from simstudy.config.schema import Config
from simstudy.errors import RunError
from simstudy.numerics.work import Progress, silent
from simstudy.store import rows
from simstudy.store.folder import ADDITIONS, ROWS, Store
from simstudy.study import cluster
from simstudy.study.growth import next_manifest
from simstudy.study.plan import Shard, make_plan
from simstudy.study.provenance import manifest_of
from simstudy.study.replicate import Block
from simstudy.study.tally import Tally
from simstudy.study.workers import Results, WorkerLost, compute_here, compute_in_workers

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


def run_study(request: Request, store: Store, execution: Execution) -> Tally:
    config, tally = request.config, Tally()
    manifest = manifest_of(request)
    next_manifest(store, manifest, execution.shard)  # refuses before a connection or a folder is made
    with ExitStack() as stack:
        compute = _locally(request, execution)
        if execution.scheduler:
            compute = stack.enter_context(cluster.connect(execution.scheduler)).compute
        writer = stack.enter_context(store.writing())
        manifest, notes = next_manifest(store, manifest, execution.shard)
        for note in notes:
            execution.notify(note)
        writer.save_manifest(manifest)

        fruitless = 0
        while True:
            plan = make_plan(store, config, execution.shard)
            if damage := store.damage_report():
                execution.notify(f"{damage} They are moved to damaged/ and recomputed.")
            writer.tidy()
            if not plan.gaps:
                break
            total = tally.data_sets + plan.data_sets
            execution.progress("Data sets", tally.data_sets, total)
            try:
                with closing(compute(plan.blocks())) as results:
                    for block, outcomes in results:
                        table = rows.to_table(block.labels, block.columns(outcomes), config.design.factors)
                        # Waiting for the disk can take longer than computing the block again would.
                        writer.save_block(table, ADDITIONS if block.addition else ROWS, durable=False)
                        tally.add(block, outcomes)
                        fruitless = 0
                        execution.progress("Data sets", tally.data_sets, total)
                break
            except WorkerLost as error:
                fruitless += 1
                if fruitless >= _FRUITLESS_RESTARTS:
                    raise RunError(
                        f"{error} It happened {fruitless} times in a row, so the study is unfinished. "
                        "Finished blocks are saved: remove the cause, and run again."
                    ) from None
                execution.notify(f"{error} The unfinished blocks are computed again.")
    for warning in tally.warnings():
        execution.notify(warning)
    return tally


def _locally(request: Request, execution: Execution) -> Callable[[Iterable[Block]], Results]:
    """A user's module gets a worker even under one job: if it ends its process, that is not this one.
    A script's own functions cannot be imported there."""
    modules = own_modules(request.config) if request.code_folder else set()
    importable = all(
        name != "__main__" and getattr(sys.modules.get(name), "__file__", None) for name in modules
    )
    if execution.workers == 1 and not (modules and importable):
        return compute_here
    return partial(compute_in_workers, jobs=execution.workers, code_folder=request.code_folder)
