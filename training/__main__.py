"""Simulate, fit, and write the weights."""

from pathlib import Path

import click

from simstudy.retention.major.network import FACTORS, GLANCE, STYLES
from training.examples import Examples, at_a_glance, of_factors, of_styles
from training.networks import fit

_MEMBERS = {GLANCE: 1, FACTORS: 4, STYLES: 4}  # a glance only tells the clear cases


@click.command()
@click.option("--seed", default=1, show_default=True)
@click.option("--share", default=1.0, show_default=True, help="Of the usual number of data sets.")
@click.option("--jobs", default=-1, help="Worker processes. The default is all cores.")
@click.option("--out", type=click.Path(path_type=Path), default=FACTORS.parent, help="Another folder.")
def train(seed: int, share: float, jobs: int, out: Path) -> None:
    """Learn the weights of the rule `major`."""

    def learn(file: Path, examples: Examples) -> None:
        click.echo(f"Fitting to {len(examples.answers):,} steps. {examples.failed} data sets had no ladder.")
        (out / file.name).write_text(fit(examples, _MEMBERS[file], seed, jobs).text(), encoding="utf-8")
        click.echo(f"Wrote {out / file.name}")

    learn(STYLES, of_styles(seed, share, jobs))
    examples = of_factors(seed, share, jobs)
    learn(FACTORS, examples)
    learn(GLANCE, at_a_glance(examples))


if __name__ == "__main__":
    train()
