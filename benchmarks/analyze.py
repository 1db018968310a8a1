"""`analyze` on large simulated files and, given a CSV of binary items, against psych's fa.parallel on it."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import full_config, measure, timed

import simstudy
from simstudy.populations import Scales
from simstudy.populations.distributions import ScaleType

DRAWS = 1000
R = f"""
suppressMessages(library(psych)); x <- read.csv(commandArgs(TRUE)[1])
run <- function() fa.parallel(x, cor = "tet", sim = FALSE, fa = "pc", n.iter = {DRAWS}, plot = FALSE)
cat("", system.time(suppressMessages(run()))[["elapsed"]])
"""


def against_r(file: Path) -> None:
    """Both sides use every core."""
    data = pd.read_csv(file)
    simstudy.analyze(data, draws=20)
    times = {
        "simstudy.analyze, parallel analysis alone": timed(
            lambda: simstudy.analyze(data, rule="parallel", rules="parallel")
        )[0],
        "simstudy.analyze, all rules": timed(simstudy.analyze, data)[0],
        "the command, with start-up": measure("analyze", file).seconds,
    }
    theirs = np.nan
    if shutil.which("Rscript"):
        cores = os.environ | {"MC_CORES": str(os.cpu_count())}
        theirs = float(subprocess.check_output(["Rscript", "-e", R, file], text=True, env=cores).split()[-1])
    print(f"{file.name}, {DRAWS} draws. R: {'not installed' if np.isnan(theirs) else f'{theirs:.1f} s'}")
    for name, seconds in times.items():
        print(f"  {name}: {seconds:.2f} s, ratio {theirs / seconds:.0f}")


def large_files(folder: Path) -> None:
    scale = ScaleType.model_validate(full_config()["scale_types"]["D"])
    for dimensions, categories in ((1, 2), (2, 2), (5, 2), (10, 2), (5, 5)):
        population = Scales(
            scales=(scale,) * dimensions,
            lengths=(200 // dimensions,) * dimensions,
            correlation=0.4,
            categories=categories,
        )
        responses = population.draw(10_000, np.random.default_rng(0)).responses
        pd.DataFrame(responses.by_item.T, columns=responses.names).to_csv(folder / "large.csv", index=False)
        usage = measure("analyze", folder / "large.csv")
        print(
            f"10,000 x 200, {dimensions} dimensions, {categories} categories: "
            f"{usage.seconds:.0f} s, {usage.parent_mb:.0f} MB"
        )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        against_r(Path(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            large_files(Path(scratch))
