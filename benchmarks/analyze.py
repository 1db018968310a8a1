"""The time and memory of `simstudy analyze` on simulated files. `--large` takes the largest ones instead."""

import sys
import tempfile
from pathlib import Path

from common import measure, simulated

# Persons, items, factors and categories; then options.
USUAL = [
    ((3_000, 25, 3, 5), ()),
    ((3_000, 25, 3, 5), ("--bootstrap", 200)),
    ((3_000, 25, 3, 5), ("--power",)),
    ((100_000, 50, 5, 2), ()),
    ((10_000, 200, 10, 2), ()),
    ((300, 600, 4, 2), ()),
]
LARGE = [((5_000, 1_000, 5, 2), ()), ((5_000, 1_000, 5, 5), ())]


def main(file: Path, cases: list) -> None:
    for categories in (2, 5):  # small samples with indefinite matrices, so that all the code is compiled
        simulated(40, 30, 2, categories).to_csv(file, index=False)
        measure("analyze", file)
    for shape, options in cases:
        simulated(*shape).to_csv(file, index=False)
        usage = measure("analyze", file, *options)
        case = "{:,} x {:,}, {} factors, {} categories".format(*shape)
        times = f"{usage.seconds:.1f} s, {usage.cpu_seconds:.1f} s of CPU, {usage.parent_mb:.0f} MB"
        print(" ".join([case, *map(str, options)]), times, sep=": ", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch, "responses.csv"), LARGE if "--large" in sys.argv else USUAL)
