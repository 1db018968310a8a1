"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
import yaml

from simstudy.model import FactorModel

ROOT = Path(__file__).resolve().parent.parent
CONFIGS = ROOT / "configs"
ONE_CORE = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
SIMSTUDY = [sys.executable, "-m", "simstudy_cli"]


@dataclass(frozen=True)
class Usage:
    """Peak resident memory in MB, of the process and of its largest child, and the process's over time."""

    seconds: float
    cpu_seconds: float
    parent_mb: float
    worker_mb: float
    trace: list[float]


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    value = function(*arguments)
    return time.perf_counter() - start, value


def children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def command_seconds(command: list, **options: Any) -> float:
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True, **options)
    return time.perf_counter() - start


def simulated(persons: int, items: int, factors: int, categories: int = 2) -> pd.DataFrame:
    """Loadings from 0.4 to 0.8, factors that correlate 0.3, and items from easy to hard."""
    rng = np.random.default_rng([persons, items])
    loadings = rng.uniform(0.4, 0.8, (items, 1)) * (np.arange(items)[:, None] % factors == np.arange(factors))
    thresholds = rng.uniform(-1, 1, (items, 1)) + np.linspace(-2, 2, categories + 1)[1:-1]
    responses = FactorModel(loadings, 0.3 + 0.7 * np.eye(factors), thresholds).sample(persons, rng)
    return pd.DataFrame(responses.by_item.T, columns=responses.names)


def measure(*arguments: object) -> Usage:
    """Run a simstudy command, watching its memory."""
    start, cpu, trace, worker = time.perf_counter(), children_cpu(), [0.0], 0.0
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
    return Usage(time.perf_counter() - start, children_cpu() - cpu, max(trace), worker, trace)


def full_config(**changes: object) -> dict:
    """The paper's study without its tables, with these top-level keys replaced."""
    config = yaml.safe_load((CONFIGS / "full.yaml").read_text())
    del config["tables"]
    return config | changes


def write_config(folder: Path, config: dict) -> Path:
    path = folder / "config.yaml"
    path.write_text(yaml.safe_dump(config))
    return path
