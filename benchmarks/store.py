"""The store at the full study's 1.44 million rows, or with the number of replications given.

The design has the full study's 360 conditions and four methods, with tiny data sets to save time.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from common import full_config, measure, write_config


def main(folder: Path, replications: int) -> None:
    config, out = full_config(replications=replications), folder / "out"
    config["design"] |= {"persons": [30, 40, 50], "items": [4, 6, 8]}
    command = ("run", write_config(folder, config), "--out", out)
    run, resume, tables = measure(*command), measure(*command), measure("tables", out)
    tenth = len(run.trace) // 10
    early, late = (statistics.median(run.trace[n * tenth : (n + 1) * tenth]) for n in (1, 9))
    size = sum(file.stat().st_size for file in out.rglob("*.parquet")) / 1e6
    print(f"{1440 * replications:,} rows, {size:.0f} MB on disk")
    print(f"  run: the parent has {early:.0f} MB early and {late:.0f} MB late")
    print(f"  resuming when finished: {resume.seconds:.1f} s")
    print(f"  tables: {tables.seconds:.1f} s, {tables.parent_mb:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if len(sys.argv) > 1 else 1_000)
