"""What the benchmarks share."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import yaml

CONFIGS = Path(__file__).resolve().parent.parent / "configs"
SIMSTUDY = [sys.executable, "-m", "simstudy_cli"]


@dataclass(frozen=True)
class Usage:
    """Peak resident memory in MB, of the process and of its largest child, and the process's over time."""

    seconds: float
    parent_mb: float
    worker_mb: float
    trace: list[float]


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    value = function(*arguments)
    return time.perf_counter() - start, value


def measure(*arguments: object) -> Usage:
    """Run a simstudy command, watching its memory."""
    start, trace, worker = time.perf_counter(), [0.0], 0.0
    process = psutil.Popen(
        [*SIMSTUDY, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while True:
        try:
            status = process.wait(timeout=0.1)
            break
        except psutil.TimeoutExpired:
            try:
                trace.append(process.memory_info().rss / 1e6)
                if len(trace) % 20 == 0:
                    worker = max([worker, *(child.memory_info().rss / 1e6 for child in process.children())])
            except psutil.NoSuchProcess:
                pass
    if status:
        sys.exit(f"simstudy {' '.join(map(str, arguments))} ended with status {status}")
    return Usage(time.perf_counter() - start, max(trace), worker, trace)


def full_config(**changes: object) -> dict:
    """The paper's study without its tables, with these top-level keys replaced."""
    config = yaml.safe_load((CONFIGS / "full.yaml").read_text())
    del config["tables"]
    return config | changes


def write_config(folder: Path, config: dict) -> Path:
    path = folder / "config.yaml"
    path.write_text(yaml.safe_dump(config))
    return path
