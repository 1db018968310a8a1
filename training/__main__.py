"""Simulate, fit, and write the weights."""

from pathlib import Path

import click
import numpy as np

from simstudy.retention.major.network import WEIGHTS, Network
from training.examples import simulate
from training.networks import fit


@click.command()
@click.option("--seed", default=1, show_default=True)
@click.option("--data-sets", default=200_000, show_default=True)
@click.option("--jobs", default=-1, help="Worker processes. The default is all cores.")
@click.option(
    "--out", type=click.Path(path_type=Path), default=WEIGHTS, help="The default is the shipped file."
)
def train(seed: int, data_sets: int, jobs: int, out: Path) -> None:
    """Learn the weights of the rule `major`."""
    examples = simulate(seed, range(data_sets), jobs)
    click.echo(f"{len(examples.major):,} steps of {data_sets:,} data sets; {examples.failed} had no ladder")
    text = fit(examples, seed, jobs).text()
    out.write_text(text, encoding="utf-8")

    fresh = simulate(seed, range(data_sets, data_sets + data_sets // 50), jobs)
    chances = Network.parse(text).probability(fresh.features)
    loss = -np.log(np.where(fresh.major, chances, 1 - chances)).sum() / len(np.unique(fresh.data_set))
    click.echo(f"Wrote {out}. The log loss on fresh data sets is {loss:.3f}")


if __name__ == "__main__":
    train()
