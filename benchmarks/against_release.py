"""This checkout against another, such as the first release: `python benchmarks/against_release.py CHECKOUT`.

CHECKOUT must have been installed with `make install`. Each side runs its own defaults on the same input.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from common import ONE_CORE, ROOT, command_seconds


def milliseconds(python: Path, folder: Path) -> dict[str, float]:
    rules = subprocess.check_output([python, ROOT / "benchmarks/rules.py"], cwd=folder, env=ONE_CORE)
    analyze = [python, "-m", "simstudy_cli", "analyze", ROOT / "examples/two-scales.csv"]
    empty_cache = ONE_CORE | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    first, *later = (1e3 * command_seconds(analyze, cwd=folder, env=empty_cache) for _ in range(6))
    return json.loads(rules) | {"analyze, compiled": statistics.median(later), "analyze, first use": first}


def main(checkout: Path) -> None:
    times = {}
    for side, python in (("other ms", checkout / ".venv/bin/python"), ("this ms", Path(sys.executable))):
        with tempfile.TemporaryDirectory() as folder:
            times[side] = milliseconds(python, Path(folder))
    table = pd.DataFrame(times)
    print(table.assign(ratio=table["other ms"] / table["this ms"]).round(1).to_string())


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).absolute())
