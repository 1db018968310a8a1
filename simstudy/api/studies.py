"""Run a study, and read its results."""

import sys
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from simstudy.config.loading import load_request
from simstudy.errors import InputError
from simstudy.store.folder import Store
from simstudy.store.frames import load_rows
from simstudy.study.plan import Shard
from simstudy.study.runner import Execution, default_folder, run_study

Location = str | PathLike[str]


def run(
    config: Location | Mapping[str, Any],
    out: Location | None = None,
    *,
    replications: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    shard: str = "1/1",
    scheduler: str | None = None,
) -> Path:
    """Run a study, or the part of it that its folder lacks, as `simstudy run` does. Return the folder."""
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs should be at least 1, or None for all cores, but is {jobs}.")
    request = load_request(config, replications=replications, seed=seed)
    store = Store(Path(out) if out else default_folder(request.config))
    execution = Execution(
        jobs, Shard.parse(shard), scheduler, notify=lambda text: print(text, file=sys.stderr)
    )
    run_study(request, store, execution)
    return store.path


def load(path: Location) -> pd.DataFrame:
    """Every stored row of a study: one per data set and method. A folder of studies adds `study`."""
    return load_rows(Path(path))
