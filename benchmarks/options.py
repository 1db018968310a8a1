"""CPU seconds and peak memory of `analyze` under each option, as a command and as a call in Python.

Every case has a process of its own. A command's time includes starting Python and reading the file. A call
gets a data frame, and is timed after a small analysis has loaded the libraries; its memory includes them.
"""

import argparse
import contextlib
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
import yaml
from common import ONE_CORE, SIMSTUDY, children_cpu, simulated

SIZES = {"usual": (2_500, 25), "persons": (25_000, 25), "items": (2_500, 250)}
SCALES, CATEGORIES, CLUSTER_SIZE = 5, 5, 25
MISSING_SHARE, CARELESS_SHARE = 0.01, 0.03
WARM_UP = (500, 15)
DESIGN_COLUMNS = ["group", "weight", "school"]

KEY = {"scales": "key.yaml"}
# The keywords of `simstudy.analyze`, and the options that write files.
ROWS: dict[str, dict[str, str | bool]] = {
    "plain": {},
    "keep-persons": {"keep_persons": True},
    "scales": KEY,
    "model": KEY | {"model": "bifactor"},
    "cutoffs": KEY | {"cutoffs": True},
    "holdout": {"holdout": True},
    "compare": KEY | {"compare": "group"},
    "weights": KEY | {"weights": "weight"},
    "cluster": KEY | {"cluster": "school"},
    "scores": {"scores": "scores.csv"},
    "export": {"export": "manuscript"},
    "report": {"report": "page.html"},
}


class Cost(NamedTuple):
    cpu_seconds: float
    megabytes: float


def write_inputs(folder: Path, persons: int, items: int, measurements: bool) -> None:
    """Ratings with a few gaps and careless persons, in two groups, with weights and clusters; and a key."""
    rng = np.random.default_rng([persons, items])
    data = simulated(persons, items, SCALES, CATEGORIES).astype(float)
    careless = rng.random(persons) < CARELESS_SHARE
    data.loc[careless] = rng.integers(CATEGORIES, size=(careless.sum(), items))
    if measurements:
        data += rng.normal(0, 0.5, data.shape)
    data = data.mask(rng.random(data.shape) < MISSING_SHARE)
    scales = {f"S{k + 1}": list(data.columns[k::SCALES]) for k in range(SCALES)}
    design = [
        rng.integers(2, size=persons),
        rng.lognormal(0, 0.5, persons),
        np.arange(persons) // CLUSTER_SIZE,
    ]
    data = data.join(pd.DataFrame(dict(zip(DESIGN_COLUMNS, design, strict=True))))
    folder.mkdir()
    data.to_csv(folder / "responses.csv", index=False, float_format="%.4g")
    (folder / "key.yaml").write_text(yaml.safe_dump({"scales": scales}))


def options_of(row: str) -> dict:
    """A key chooses the items. Without one, the other columns have to be left out."""
    return ROWS[row] if "scales" in ROWS[row] else ROWS[row] | {"exclude": DESIGN_COLUMNS}


def command(row: str) -> list[str]:
    words = [*SIMSTUDY, "analyze", "responses.csv"]
    for keyword, value in options_of(row).items():
        words.append("--" + keyword.replace("_", "-"))
        if value is not True:
            words.append(value if isinstance(value, str) else ",".join(value))
    return words


def call(row: str, data: pd.DataFrame) -> None:
    import simstudy

    options = dict(options_of(row))
    scores, export, report = (options.pop(name, None) for name in ("scores", "export", "report"))
    result = simstudy.analyze(data, **options)
    if scores:
        result.scores.to_csv(scores)
    if export:
        result.export(export)
    if report:
        result.report(report)


def print_seconds_of_call(row: str) -> None:
    data = pd.read_csv("responses.csv")
    call("plain", data.iloc[: WARM_UP[0]][[*data.columns[: WARM_UP[1]], *DESIGN_COLUMNS]])
    start = time.process_time()
    call(row, data)
    print(time.process_time() - start)


def cost_of(row: str, in_python: bool, inputs: Path, limit: int) -> Cost | None:
    """None if the process used up its `limit` of CPU seconds."""
    words = [sys.executable, str(Path(__file__).resolve()), "--call", row] if in_python else command(row)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        for file in inputs.iterdir():
            Path(folder, file.name).symlink_to(file)
        before = children_cpu()
        process = psutil.Popen(words, cwd=folder, env=ONE_CORE, stdout=output, stderr=output)
        megabytes = peak_memory(process, limit)
        output.seek(0)
        printed = output.read()
    if megabytes is None:
        return None
    if process.returncode:
        sys.exit(f"{' '.join(words)} ended with status {process.returncode}:\n{printed}")
    return Cost(float(printed.split()[-1]) if in_python else children_cpu() - before, megabytes)


def peak_memory(process: psutil.Popen, limit: int) -> float | None:
    """In MB, once the process has ended. None if it had to be stopped at its `limit` of CPU seconds."""
    peak = 0.0
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss / 1e6)
            used = process.cpu_times()
            if used.user + used.system > limit:
                process.kill()
                process.wait()
                return None
        time.sleep(0.02)
    return peak


def cell(cost: Cost | None, limit: int) -> str:
    return f"{cost.cpu_seconds:8.2f} s {cost.megabytes:5.0f} MB" if cost else f"over {limit} s".rjust(19)


def main(arguments: argparse.Namespace, scratch: Path) -> None:
    write_inputs(scratch / "small", *WARM_UP, arguments.measurements)
    for row in ("compare", "weights", "cluster"):  # so that no case pays for compiling
        cost_of(row, False, scratch / "small", limit=600)
    print(f"{'persons x items':<17}{'option':<14}{'command':>19}{'Python':>19}")
    for size in arguments.sizes:
        write_inputs(scratch / size, *SIZES[size], arguments.measurements)
        for row in arguments.rows:
            as_command = cost_of(row, False, scratch / size, arguments.limit)
            # A call does the same work, so it is not tried where the command ran out of time.
            as_call = as_command and cost_of(row, True, scratch / size, arguments.limit)
            costs = cell(as_command, arguments.limit) + (cell(as_call, arguments.limit) if as_command else "")
            print("{:,} x {}".format(*SIZES[size]).ljust(17) + row.ljust(14) + costs, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--limit", type=int, default=25, help="CPU seconds for each case")
    parser.add_argument("--measurements", action="store_true", help="continuous items in place of ratings")
    parser.add_argument("--call", choices=ROWS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.call:
        print_seconds_of_call(arguments.call)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(arguments, Path(scratch))
