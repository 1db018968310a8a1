"""The steps of invariance, against lavaan with semTools on the same data and one core, in CPU time.

`python benchmarks/invariance.py [RSCRIPT]`. Then it times the command on twenty groups of a long test.
"""

import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import ONE_CORE, ROOT, measure
from peers import rscript_with
from threadpoolctl import threadpool_limits

from simstudy.correlations import Polychoric
from simstudy.evidence import Evidence
from simstudy.models import Confirmatory
from simstudy.models.invariance import Invariance
from simstudy.responses import MISSING, Responses


class Case(NamedTuple):
    """`categories` repeats over the items, and is empty for measurements. `tangled` adds a cross-loading
    and a dependent pair to the key."""

    groups: int
    persons: int
    items: int
    factors: int
    categories: tuple[int, ...]
    missing: float = 0.0
    tangled: bool = False

    @property
    def title(self) -> str:
        kind = "/".join(map(str, self.categories)) + " categories" if self.categories else "measurements"
        extras = ", gaps" * bool(self.missing) + ", tangled" * self.tangled
        return f"{self.groups} x {self.persons:,} x {self.items}, {kind}{extras}"

    @property
    def model(self) -> Confirmatory:
        scales = {f"S{k}": list(range(k, self.items + 1, self.factors)) for k in range(1, self.factors + 1)}
        if not self.tangled:
            return Confirmatory(scales=scales)
        return Confirmatory(scales=scales | {"S2": [*scales["S2"], 1]}, dependent=[(3, 4)])


CASES = [
    Case(2, 1_000, 10, 2, (5,)),
    Case(2, 1_000, 10, 2, (2,)),
    Case(3, 500, 10, 2, (3,), missing=0.1),
    Case(3, 500, 12, 2, (4, 2, 5), missing=0.1, tangled=True),
    Case(2, 1_000, 25, 5, (5,)),
    Case(6, 500, 12, 3, (4,)),
    Case(2, 150, 9, 3, ()),
    Case(4, 500, 20, 4, (), tangled=True),
]
LARGE = Case(20, 1_000, 60, 5, (5,))


def simulated(case: Case) -> pd.DataFrame:
    """The groups differ in their traits, and the second item differs in the last group."""
    rng = np.random.default_rng([case.groups, case.items, *case.categories])
    group = np.repeat(np.arange(case.groups), case.persons)
    means, spreads = rng.uniform(-0.4, 0.4, (2, case.groups, case.factors))
    traits = rng.multivariate_normal(np.zeros(case.factors), 0.3 + 0.7 * np.eye(case.factors), len(group))
    traits = means[group] + np.exp(spreads[group] / 2) * traits
    loadings = rng.uniform(0.5, 0.8, case.items)
    values = traits[:, np.arange(case.items) % case.factors] * loadings
    values += rng.standard_normal(values.shape) * np.sqrt(1 - loadings**2)
    values[group == case.groups - 1, 1] += 0.4
    for item, categories in enumerate(np.resize(case.categories, case.items) if case.categories else ()):
        cuts = rng.uniform(-0.8, 0.8) + np.linspace(-1.5, 1.5, categories + 1)[1:-1]
        values[:, item] = np.digitize(values[:, item], cuts)
    values[rng.random(values.shape) < case.missing] = np.nan
    return pd.DataFrame(values, columns=[f"q{n + 1}" for n in range(case.items)]).assign(group=group)


def ours(case: Case, data: pd.DataFrame) -> tuple[float, list[str], np.ndarray]:
    """The seconds, the steps' names, and their figures as the R script lists them."""
    items = data.drop(columns="group")
    values = items.fillna(MISSING).to_numpy(np.int8) if case.categories else items.to_numpy()
    start = time.process_time()
    responses = Responses(values.T, tuple(items.columns), compared=data["group"].to_numpy())
    steps = Invariance(case.model, Evidence.of(responses, 1, 1, estimator=Polychoric())).steps
    seconds = time.process_time() - start
    figures = [[s.fit.chi_square, s.fit.df, s.fit.cfi, s.fit.rmsea, s.fit.srmr, s.difference] for s in steps]
    return seconds, [step.step for step in steps], np.array(figures, dtype=float)


def theirs(rscript: str, case: Case, data: pd.DataFrame, steps: list[str]) -> tuple[float, np.ndarray]:
    lines = [f"{name} =~ " + " + ".join(f"q{n}" for n in own) for name, own in case.model.scales.items()]
    lines += [f"q{first} ~~ q{second}" for first, second in case.model.dependent]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        data.to_csv(folder / "in.csv", index=False)
        (folder / "model.txt").write_text("\n".join(lines) + "\n")
        subprocess.run(
            [rscript, ROOT / "benchmarks/invariance.R", *steps], cwd=folder, env=ONE_CORE, check=True
        )
        return float((folder / "seconds.txt").read_text()), np.loadtxt(folder / "out.csv", delimiter=",")


def against_lavaan(rscript: str) -> None:
    print(f"{'Groups x persons x items':<50}{'ms':>7}{'lavaan':>9}{'ratio':>7}  largest relative difference")
    for case in CASES:
        data = simulated(case)
        seconds, steps, answer = min((ours(case, data) for _ in range(5)), key=lambda run: run[0])
        their_seconds, their_answer = theirs(rscript, case, data, steps)
        gap = np.nanmax(np.abs(answer - their_answer) / np.maximum(np.abs(their_answer), 1))
        times = f"{1e3 * seconds:7.0f}{1e3 * their_seconds:9.0f}{their_seconds / seconds:7.0f}"
        print(f"{case.title:<50}{times}  {gap:.1g}", flush=True)


def command() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "responses.csv"
        simulated(LARGE).to_csv(file, index=False)
        usage = measure("analyze", file, "--compare", "group")
    print(f"{LARGE.title}: {usage.seconds:.1f} s, {usage.cpu_seconds:.1f} s of CPU, {usage.parent_mb:.0f} MB")


if __name__ == "__main__":
    if found := rscript_with("semTools"):
        with threadpool_limits(1):
            against_lavaan(found)
    command()
