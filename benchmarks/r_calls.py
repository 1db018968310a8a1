"""What a call of an R function costs beyond the function's own work. It should be under 5 ms.

The functions do nothing but touch their data. The sizes are the paper's smallest and largest.
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from common import full_config, simulated, timed

from simstudy.correlations import ESTIMATORS, Tetrachoric
from simstudy.evidence import Evidence
from simstudy.r.process import find_rscript
from simstudy.responses import Responses
from simstudy.retention import RULES
from simstudy.smoothers import SMOOTHERS

CALLS = 500
SOURCE = """
eigenvalues <- function(evidence) sum(evidence$eigenvalues > 1)
everything <- function(evidence) length(evidence)
smoother <- function(matrix) matrix
estimator <- function(responses) diag(ncol(responses))
"""


def cpu_seconds() -> float:
    """Of this process and of R."""
    children = psutil.Process().children(recursive=True)
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in children)


def milliseconds(call) -> str:
    """The mean time of a call, once R has compiled what it runs."""
    for _ in range(10):
        call()
    before = cpu_seconds()
    seconds = [timed(call)[0] for _ in range(CALLS)]
    return f"{1000 * np.mean(seconds):5.2f} ms, {1000 * (cpu_seconds() - before) / CALLS:5.2f} ms of CPU"


def main(file: Path) -> None:
    file.write_text(SOURCE)
    start = time.perf_counter()
    rules = {name: RULES.build(f"{file}:{name}") for name in ("eigenvalues", "everything")}
    print(f"Starting R and reading the file: {time.perf_counter() - start:.2f} s")
    smoother, estimator = SMOOTHERS.build(f"{file}:smoother"), ESTIMATORS.build(f"{file}:estimator")
    design = full_config()["design"]
    for pick in (min, max):
        persons, items = pick(design["persons"]), pick(design["items"])
        frame = simulated(persons, items, 2)
        responses = Responses(frame.to_numpy(np.int8).T, tuple(frame.columns))
        evidence = Evidence.of(responses, 1, 1, estimator=Tetrachoric())
        calls = {f"rule that reads {name}": partial(rule.decide, evidence) for name, rule in rules.items()}
        calls["smoother"] = partial(smoother.call_for_correlations, evidence.matrix)
        calls["estimator"] = partial(estimator.estimate, responses)
        for name, call in calls.items():
            print(f"{persons:5} x {items:2}  {name:28} {milliseconds(call)}")


if __name__ == "__main__":
    if not find_rscript():
        sys.exit("This benchmark needs R.")
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "idle.R"))
