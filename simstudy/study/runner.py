"""Run a study: compute what its folder lacks, and save each block as it arrives."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from joblib import cpu_count

from simstudy.config.design import FACTORS
from simstudy.config.loading import Request
from simstudy.config.schema import Config
from simstudy.errors import RunError, listing
from simstudy.numerics.work import Progress, silent
from simstudy.store.folder import Store
from simstudy.store.manifest import Manifest
from simstudy.study import cluster
from simstudy.study.plan import Shard, make_plan
from simstudy.study.provenance import manifest_of
from simstudy.study.replicate import Block, to_table
from simstudy.study.workers import Results, WorkerLost, compute_locally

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
        return self.jobs or cpu_count()


def default_folder(config: Config) -> Path:
    return Path("results") / config.name


def next_manifest(store: Store, request: Request) -> Manifest:
    """The manifest that this run would leave, unless it would alter stored results."""
    store.refuse_foreign_folder()
    manifest = manifest_of(request)
    if not store.exists:
        return manifest
    refusal = (
        f"{store.path} holds results that this run would alter. Stored against now: {{}}. Nothing was "
        "changed. Restore those keys, give a changed method a new `label`, or choose another --out."
    )
    return store.manifest().followed_by(manifest, refusal)


def run_study(request: Request, store: Store, execution: Execution) -> int:
    """Return the number of data sets that were computed."""
    next_manifest(store, request)  # a refusal should come before a connection or a folder is made
    with ExitStack() as stack:
        remote = stack.enter_context(cluster.connect(execution.scheduler)) if execution.scheduler else None
        writer = stack.enter_context(store.writing())
        manifest = next_manifest(store, request)
        if store.exists and (lost := _no_longer_asked_for(store.manifest().config, request.config)):
            execution.notify(
                f"This config leaves out {lost}. Their rows stay stored, but tables now omit them."
            )
        writer.save_manifest(manifest)

        def compute(blocks: Iterable[Block]) -> Results:
            if remote:
                return remote.compute(blocks)
            return compute_locally(blocks, execution.workers, request.code_folder)

        done = fruitless = 0
        while True:
            plan = make_plan(store, request.config, execution.shard)
            if damage := store.damage_report():
                execution.notify(f"{damage} They are moved to damaged/ and recomputed.")
            writer.tidy()
            if not plan.gaps:
                return done
            total = done + plan.data_sets
            execution.progress("Data sets", done, total)
            try:
                with closing(compute(plan.blocks())) as results:
                    for block, outcomes in results:
                        writer.save_block(to_table(block, outcomes))
                        done, fruitless = done + len(block.replications), 0
                        execution.progress("Data sets", done, total)
                return done
            except WorkerLost as error:
                fruitless += 1
                if fruitless >= _FRUITLESS_RESTARTS:
                    raise RunError(
                        f"{error} Finished blocks are saved: run again, with fewer --jobs."
                    ) from None
                execution.notify(f"{error} The unfinished blocks are computed again.")


def _no_longer_asked_for(old: Config, new: Config) -> str:
    lost = [f"{f} {v}" for f in FACTORS for v in old.design.levels(f) if v not in new.design.levels(f)]
    kept = {recipe.names for recipe in new.recipes}
    lost += ["/".join(recipe.names) for recipe in old.recipes if recipe.names not in kept]
    if old.replications > new.replications:
        lost.append(f"replications {new.replications + 1} to {old.replications}")
    return listing(lost)
