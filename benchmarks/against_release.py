"""This checkout against another, side by side: `python benchmarks/against_release.py CHECKOUT [FILE...]`.

CHECKOUT must have been installed with `make install`. Each side runs its own defaults on the same input, on
one core, and the two take turns. Any FILE is a response file that both also analyse.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from common import ONE_CORE, ROOT, children_cpu, simulated

EXAMPLE = ROOT / "examples/two-scales.csv"


def analyze(python: Path, *arguments: object, env: dict[str, str] = ONE_CORE) -> float:
    """The command's CPU seconds."""
    before = children_cpu()
    words = [python, "-m", "simstudy_cli", "analyze", *arguments]
    subprocess.run(list(map(str, words)), check=True, capture_output=True, env=env)
    return children_cpu() - before


def first_use(python: Path) -> float:
    with tempfile.TemporaryDirectory() as cache:
        return analyze(python, EXAMPLE, env=ONE_CORE | {"NUMBA_CACHE_DIR": cache})


def rules(python: Path) -> pd.Series:
    """The ms of each case in rules.py."""
    printed = subprocess.check_output([python, ROOT / "benchmarks/rules.py"], env=ONE_CORE)
    return pd.Series(json.loads(printed))


def show(name: str, other: float, this: float) -> None:
    print(f"{name:<55}{other:9.2f}{this:9.2f}{other / this:7.2f}", flush=True)


def compare(name: str, pythons: list[Path], rounds: int, seconds: Callable[[Path], float]) -> None:
    times = [[seconds(python) for python in pythons] for _ in range(rounds)]
    show(name, *map(statistics.median, zip(*times, strict=True)))


def main(checkout: Path, files: list[Path]) -> None:
    pythons = [checkout / ".venv/bin/python", Path(sys.executable)]
    simulated(3_000, 25, 3, 5).to_csv("usual.csv", index=False)
    simulated(5_000, 1_000, 5).to_csv("wide.csv", index=False)
    for categories in (2, 5):  # small samples with indefinite matrices, so that all the code is compiled
        simulated(40, 30, 2, categories).to_csv("small.csv", index=False)
        for python in pythons:
            analyze(python, "small.csv", "--power")

    print(f"{'':<55}{'other':>9}{'this':>9}{'ratio':>7}")
    rounds = [[rules(python) for python in pythons] for _ in range(3)]
    other, this = (pd.concat(side, axis=1).median(axis=1) for side in zip(*rounds, strict=True))
    for name in this.index:
        show(f"{name}, ms", other[name], this[name])
    compare("the README's example, s", pythons, 21, lambda python: analyze(python, EXAMPLE))
    compare("the same on first use, s", pythons, 3, first_use)
    compare("--power, 3,000 x 25, s", pythons, 3, lambda python: analyze(python, "usual.csv", "--power"))
    for file in files:
        compare(f"{file.name}, s", pythons, 3, lambda python, file=file: analyze(python, file))
    compare("5,000 x 1,000, s", pythons, 1, lambda python: analyze(python, "wide.csv"))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    checkout, *files = (Path(argument).absolute() for argument in sys.argv[1:])
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(checkout, files)
