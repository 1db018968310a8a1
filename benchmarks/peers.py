"""simstudy against the fastest R package at each job, on the same data and one core.

`python benchmarks/peers.py [RSCRIPT...]` runs each peer under the first Rscript that has its package.
Debian has r-cran-lavaan, r-cran-qgraph and r-cran-psych; conda-forge has r-sirt and r-mirt.
"""

import functools
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from common import ONE_CORE, ROOT, simulated, timed
from threadpoolctl import threadpool_limits

import simstudy
from simstudy.correlations import Tetrachoric
from simstudy.evidence import Evidence
from simstudy.fitting.irt.fitter import Fitter
from simstudy.numerics.work import Work
from simstudy.responses import Responses
from simstudy.retention import Parallel
from simstudy.retention.ega import select_network

PERSONS, DRAWS = 1_000, 100


class Job(NamedTuple):
    """`number` is the persons behind a matrix, a model's dimensions, or the draws."""

    title: str
    data: pd.DataFrame
    ours: Callable[[pd.DataFrame, int], Any]
    peers: tuple[str, ...]
    number: int = 0


def responses(data: pd.DataFrame) -> Responses:
    return Responses(data.to_numpy(dtype=np.int8).T, tuple(data.columns))


def tetrachoric(data: pd.DataFrame, _: int) -> pd.DataFrame:
    return simstudy.tetrachoric(data, zero_cells="half").matrix


def polychoric(data: pd.DataFrame, _: int) -> pd.DataFrame:
    return simstudy.polychoric(data).matrix


def network(matrix: pd.DataFrame, persons: int) -> np.ndarray:
    return select_network(np.array(matrix, order="C"), persons, gamma=0.5)


def log_likelihood(data: pd.DataFrame, dimensions: int) -> float:
    """The models with fewer dimensions are fitted on the way."""
    fitter = Fitter(responses(data), Work())
    fit = fitter.independence()
    for _ in range(dimensions):
        fit = fitter.maximise(fitter.widen(fit), guessing=False)
    return fitter.log_likelihood(fit)


def parallel(data: pd.DataFrame, draws: int) -> int:
    evidence = Evidence.of(responses(data), 1, 1, estimator=Tetrachoric())
    return Parallel(reference="bootstrap", draws=draws).answer(evidence).dimensions


def jobs() -> Iterator[Job]:
    for persons, items in ((500, 10), (PERSONS, 30), (10_000, 60)):
        size, lavaan = f"{persons:,} x {items}", "lavaan::lavCor"
        yield Job(
            f"tetrachoric, {size}", simulated(persons, items, 2), tetrachoric, (lavaan, "sirt::tetrachoric2")
        )
        yield Job(
            f"polychoric, {size}", simulated(persons, items, 2, 5), polychoric, (lavaan, "sirt::polychoric2")
        )
    for items in (10, 30, 100):
        matrix = simulated(PERSONS, items, 2 + items // 20, 5).corr()
        yield Job(f"lasso network, {items} items", matrix, network, ("qgraph::EBICglasso",), PERSONS)
    for dimensions in (1, 2):
        data = simulated(PERSONS, 30, dimensions)
        yield Job(
            f"2PL, {PERSONS:,} x 30, {dimensions}-dimensional",
            data,
            log_likelihood,
            ("mirt::mirt",),
            dimensions,
        )
    title = f"parallel analysis, {PERSONS:,} x 16, {DRAWS} draws"
    yield Job(title, simulated(PERSONS, 16, 2), parallel, ("psych::fa.parallel",), DRAWS)


@functools.cache
def rscript_with(package: str) -> str | None:
    for rscript in sys.argv[1:] or ["Rscript"]:
        try:
            subprocess.run([rscript, "-e", f"find.package('{package}')"], capture_output=True, check=True)
        except (OSError, subprocess.CalledProcessError):
            continue
        return rscript
    print(f"{package} is not installed, and is skipped.")
    return None


def run_peer(rscript: str, peer: str, job: Job) -> tuple[float, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        job.data.to_csv(Path(folder, "in.csv"), index=False)
        command = [rscript, ROOT / "benchmarks/peers.R", peer, str(job.number)]
        subprocess.run(command, cwd=folder, env=ONE_CORE, check=True, stdout=subprocess.DEVNULL)
        return float(Path(folder, "seconds.txt").read_text()), np.loadtxt(
            Path(folder, "out.csv"), delimiter=","
        )


def main() -> None:
    print(f"{'Job':<42}{'Peer':<20}{'ms':>8}{'peer ms':>10}{'ratio':>8}  largest difference")
    for job in jobs():
        answer = np.asarray(job.ours(job.data, job.number))
        ours = statistics.median(timed(job.ours, job.data, job.number)[0] for _ in range(9))
        for peer in job.peers:
            if rscript := rscript_with(peer.partition("::")[0]):
                theirs, their_answer = run_peer(rscript, peer, job)
                times = f"{1e3 * ours:8.2f}{1e3 * theirs:10.1f}{theirs / ours:8.1f}"
                print(
                    f"{job.title:<42}{peer:<20}{times}  {np.abs(answer - their_answer).max():.1g}", flush=True
                )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
