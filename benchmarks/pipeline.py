"""simstudy against the paper's R pipeline and the Python alternatives: the same data sets, one core each."""

import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

import cvxpy
import numpy as np
import pandas as pd
from common import CONFIGS, ONE_CORE, timed
from statsmodels.stats.correlation_tools import corr_clipped, corr_nearest
from steps import our_steps
from threadpoolctl import threadpool_limits

from simstudy.config.loading import load_request
from simstudy.retention.base import Decision
from simstudy.study.replicate import Block

REPEATS = 9
TURNS = 7  # the two sides take turns, so that both meet the machine's slow spells
STEPS = ["tetrachoric", "eigenvalues", "knol_berger", "higham", "bentler_yuan"]
PEER_SAMPLE = 12  # the Python alternatives are slow, so they get every 12th indefinite matrix


def has_r() -> bool:
    check = ["Rscript", "-e", "library(psych); library(Matrix); library(Rcsdp)"]
    if shutil.which("Rscript") and not subprocess.run(check, capture_output=True).returncode:
        return True
    print("R is skipped. On Debian: apt-get install r-cran-psych r-cran-matrix r-cran-rcsdp\n")
    return False


def run_r(blocks: list[Block], numbers: range) -> pd.DataFrame:
    """R's seconds and eigenvalues at each step, for the blocks with these numbers."""
    with tempfile.TemporaryDirectory() as folder:
        for number in numbers:
            block = blocks[number]
            responses = next(block.data_sets())[1].data
            np.savetxt(Path(folder, f"{number}.csv"), responses.by_item.T, fmt="%d", delimiter=",")
        script = Path(__file__).resolve().with_suffix(".R")
        subprocess.run(["Rscript", script], cwd=folder, env=ONE_CORE, check=True, stdout=subprocess.DEVNULL)
        results = pd.read_csv(Path(folder, "r.csv"))
    return results.assign(number=results["file"].str.removesuffix(".csv").astype(int)).set_index(
        ["number", "step"]
    )


def differing_decisions(blocks: list[Block], r: pd.DataFrame) -> tuple[int, int]:
    """R's eigenvalues meet the same reference as ours."""
    differ = total = 0
    for number, block in enumerate(blocks):
        (data, evidence), theirs = next(block.data_sets()), r.loc[number, "values"]
        differ += block.recipes[0].view(evidence).unsmoothed.indefinite != ("higham" in theirs)
        for recipe in (recipe for recipe in block.recipes if recipe.smoother.repairs):
            ours = block.outcome(data, evidence, recipe).dimensions
            values = np.array(theirs.get(recipe.smoother.name, theirs["eigenvalues"]).split(), dtype=float)
            differ += Decision.leading(values, recipe.decide(evidence).threshold).dimensions != ours
            total += 1
    return differ, total + len(blocks)


def minimum_trace(matrix: np.ndarray) -> None:
    h = cvxpy.Variable(len(matrix))
    constraint = matrix - np.eye(len(matrix)) + cvxpy.diag(h) >> 0
    cvxpy.Problem(cvxpy.Minimize(cvxpy.sum(h)), [constraint]).solve(solver=cvxpy.SCS)


def nearest_by_cvxpy(matrix: np.ndarray) -> None:
    x = cvxpy.Variable(matrix.shape, PSD=True)
    cvxpy.Problem(cvxpy.Minimize(cvxpy.sum_squares(x - matrix)), [cvxpy.diag(x) == 1]).solve(solver=cvxpy.SCS)


def python_peers(blocks: list[Block], ours: pd.DataFrame) -> pd.DataFrame:
    sample = ours["higham"].dropna().index[::PEER_SAMPLE]
    spectra = [blocks[n].recipes[0].view(next(blocks[n].data_sets())[1]).unsmoothed for n in sample]
    peers = {
        "statsmodels corr_clipped": ("knol_berger", corr_clipped),
        "statsmodels corr_nearest": ("higham", corr_nearest),
        "cvxpy (SCS), nearest": ("higham", nearest_by_cvxpy),
        "cvxpy (SCS), minimum trace": ("bentler_yuan", minimum_trace),
    }
    rows = {}
    for name, (step, function) in peers.items():
        with warnings.catch_warnings(action="ignore"):
            function(spectra[0].matrix)
            seconds = np.mean([timed(function, spectrum.matrix)[0] for spectrum in spectra])
        # Each side goes from the bare matrix to the eigenvalues of the result.
        seconds += np.mean([timed(np.linalg.eigvalsh, spectrum.matrix)[0] for spectrum in spectra])
        own = (ours.loc[sample, step] + ours.loc[sample, "eigenvalues"]).mean()
        rows[name] = {"simstudy ms": 1e3 * own, "peer ms": 1e3 * seconds, "ratio": seconds / own}
    return pd.DataFrame(rows).T


def main() -> None:
    config = load_request(CONFIGS / "full.yaml").config
    blocks = [
        Block.of(config, condition, config.recipes, range(1, 2)) for condition in config.design.conditions()
    ]

    def whole() -> list[float]:
        return [timed(lambda: [block.compute() for block in blocks])[0] / len(blocks) for _ in range(REPEATS)]

    whole()  # loads the compiled code and draws the nine references, neither of which R's side does
    with_r, wholes, parts = has_r(), [], []
    for turn in range(TURNS):
        wholes += whole()
        if with_r:
            parts.append(run_r(blocks, range(turn, len(blocks), TURNS)))
    r = pd.concat(parts).sort_index() if with_r else None
    passes = [pd.DataFrame(map(our_steps, blocks)) for _ in range(REPEATS)]
    ours = pd.concat(passes).groupby(level=0).median()

    table = pd.DataFrame({"simstudy ms": 1e3 * ours[STEPS].sum() / len(blocks)})
    table.loc["whole, as a study runs it"] = 1e3 * np.mean(wholes)
    if r is not None:
        theirs = 1e3 * r.groupby("step")["seconds"].sum()[STEPS] / len(blocks)
        table["R ms"] = [*theirs, theirs.sum()]
        table["ratio"] = table["R ms"] / table["simstudy ms"]
    print(
        f"Mean over one data set from each of {len(blocks)} conditions, {ours['higham'].count()} indefinite"
    )
    print(table.round(3), end="\n\n")
    print(f"Generating takes {1e3 * ours['generate'].mean():.3f} ms of the whole\n")
    print("Python alternatives, mean per indefinite matrix", python_peers(blocks, ours).round(2), sep="\n")
    if r is not None:
        differ, total = differing_decisions(blocks, r)
        print(f"\n{differ} of {total} decisions (definiteness, and each smoother's count) differ from R's")
        if differ > total / 500:
            raise SystemExit("The two pipelines disagree, so their times cannot be compared.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
