import shlex
import time
from pathlib import Path

import click

from simstudy_cli.console import PATH, duration, progress, say


@click.command("run")
@click.argument("config", type=PATH)
@click.option("--out", type=PATH, metavar="DIR", help="The study's folder.  [default: results/<name>]")
@click.option(
    "--replications", type=int, metavar="N", help="Data sets for each condition.  [default: the config's]"
)
@click.option("--seed", type=int, metavar="S", help="The seed of every random draw.  [default: the config's]")
@click.option(
    "--jobs", type=click.IntRange(1, 1024), metavar="N", help="Worker processes.  [default: all cores]"
)
@click.option("--shard", default="1/1", metavar="K/N", help="Compute only part K of N, counting from 1.")
@click.option("--scheduler", metavar="ADDRESS", help="Compute on a dask.distributed cluster.")
@click.option("--retry-failed", is_flag=True, help="Compute the failed rows again, on the same data sets.")
@click.option("--dry-run", is_flag=True, help="Print the size, time, disk and Monte Carlo error to expect.")
def command(
    config: Path,
    out: Path | None,
    replications: int | None,
    seed: int | None,
    jobs: int | None,
    shard: str,
    scheduler: str | None,
    retry_failed: bool,
    dry_run: bool,
) -> None:
    """Run a study, or the part of it that its folder still lacks.

    CONFIG is a YAML file. `simstudy init` writes one to start from.
    """
    from simstudy.config.loading import load_request
    from simstudy.report.monte_carlo import advice_on_replications, precision_sentences
    from simstudy.store.folder import Store
    from simstudy.study.forecast import forecast
    from simstudy.study.growth import grow
    from simstudy.study.plan import Shard, make_plan
    from simstudy.study.provenance import manifest_of
    from simstudy.study.retry import AsIfForgotten, failed_gaps
    from simstudy.study.runner import Execution, default_folder, run_study

    part = Shard.parse(shard)
    request = load_request(config, replications=replications, seed=seed)
    study = request.config
    store = Store(out or default_folder(study))
    if dry_run:
        store = AsIfForgotten(store, grow(store, manifest_of(request), part, retry_failed).afresh)
        retries = list(failed_gaps(store, study, part)) if retry_failed else []
        plan, conditions = make_plan(store, study, part, retries), len(study.design.conditions())
        cost, workers = forecast(plan), Execution(jobs).workers
        click.echo(
            f"{study.name}: {conditions:,} conditions x {study.replications:,} replications = "
            f"{conditions * study.replications:,} data sets, each under {len(study.recipes)} methods\n"
            f"To compute: {plan.data_sets:,} data sets, into {store.path}\n"
            f"Estimated time: {duration(cost.core_seconds / workers)} on {workers} worker(s), plus start-up\n"
            f"Estimated disk: {cost.bytes / 1e6:,.2f} MB"
        )
        precision = [*precision_sentences(study.replications), *advice_on_replications(study.replications)]
        click.echo("\n".join(precision))
        return
    start = time.monotonic()
    with progress(announce_start=True) as update:
        tally = run_study(request, store, Execution(jobs, part, scheduler, update, say), retry_failed)
    outcome = "Nothing left to compute"
    if tally.data_sets:
        outcome = f"Computed {tally.data_sets:,} data sets in {duration(time.monotonic() - start)}"
    folder = shlex.quote(str(store.path))
    step = f"tables {folder}" if part.of == 1 else f"merge {folder} OTHER-SHARDS... --out DIR"
    say(f"{outcome}. Next: simstudy {step}")
