"""The Python functions. They take arrays or data frames, and give labelled results for data frames."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count

from simstudy.analysis.choices import Choices
from simstudy.analysis.result import Analysis
from simstudy.analysis.run import analyse_matrix, analyse_sample
from simstudy.analysis.sample import check_categories, make_sample
from simstudy.correlations import ESTIMATORS, Estimator
from simstudy.errors import InputError, MethodError
from simstudy.files import matrix as matrices
from simstudy.files.coding import code_item, meanings
from simstudy.files.items import Reading, check_count, ranked
from simstudy.files.table import from_data, read_table
from simstudy.numerics.spectrum import Spectrum
from simstudy.numerics.work import Progress, Work, silent
from simstudy.pipeline import Pipeline, Settings
from simstudy.smoothers import SMOOTHERS
from simstudy.smoothers.base import Context
from simstudy.study.frames import load_rows
from simstudy.study.loading import load_request
from simstudy.study.plan import Shard
from simstudy.study.runner import Execution, default_folder, run_study
from simstudy.study.store import Store

Location = str | PathLike[str]


@dataclass(frozen=True, eq=False)
class Correlations:
    """An unsmoothed matrix of the items in `names`. Constant items are in `dropped_items` instead."""

    matrix: np.ndarray | pd.DataFrame
    thresholds: np.ndarray | list[np.ndarray]
    names: list[str]
    dropped_items: list[str]
    empty_cells: int


@dataclass(frozen=True, eq=False)
class Smoothed:
    """`changed` is False where the input was a correlation matrix already."""

    matrix: np.ndarray | pd.DataFrame
    changed: bool
    distance: float
    iterations: int
    fallback: bool


def tetrachoric(data: Any, zero_cells: str = "capped") -> Correlations:
    """Maximum-likelihood tetrachoric correlations.

    Parameters
    ----------
    data
        Persons x items, with any two codes per item and NaN for a missing response.
    zero_cells
        What an empty cell counts as: 0.5 (`half`), the lesser of that and half its expected count
        (`capped`), or 0 (`none`).
    """
    return _correlate(data, ESTIMATORS.build("tetrachoric", zero_cells=zero_cells))


def polychoric(data: Any) -> Correlations:
    """Two-step maximum-likelihood polychoric correlations of persons x items with ordered codes."""
    return _correlate(data, ESTIMATORS.build("polychoric"))


def _correlate(data: Any, estimator: Estimator) -> Correlations:
    table = from_data(data)
    items = [code_item(column, meanings(column, ()), table) for column in table.columns]
    check_count(items, table)
    check_categories(items, estimator.method, table)
    pipeline = Pipeline.from_responses(ranked(items, np.arange(len(table.lines))), 0, Settings(0))
    try:
        estimate = pipeline.estimate(estimator)
    except MethodError as error:
        raise InputError(f"{table.source}: {error}. Leave out the items at fault.") from None
    responses, kept = pipeline.references.data, pipeline.context.kept
    cuts = estimator.thresholds(responses) or []
    return Correlations(
        _labelled(estimate.matrix, data.columns[kept] if isinstance(data, pd.DataFrame) else None),
        np.concatenate(cuts) if estimator.method == "tetrachoric" else cuts,
        list(responses.names),
        [item.name for item in items if item.name not in responses.names],
        estimate.empty_cells,
    )


def _labelled(matrix: np.ndarray, labels: pd.Index | None) -> np.ndarray | pd.DataFrame:
    return matrix if labels is None else pd.DataFrame(matrix, labels, labels)


def smooth(matrix: Any, method: str = "bentler_yuan", **options: Any) -> Smoothed:
    """Repair an indefinite matrix; return any other as it is.

    Parameters
    ----------
    matrix
        Symmetric, with a unit diagonal. It is not changed.
    method, **options
        A smoother and its options, as in a config.
    """
    values = matrices.from_array(matrix, bounded=False).values
    smoother = SMOOTHERS.build(method, **options)
    if reason := smoother.unsuited(len(values), None):
        raise InputError(f"{method} {reason}.")
    spectrum = Spectrum(values)
    repair = smoother.apply(spectrum, Context())
    return Smoothed(
        _labelled(repair.spectrum.matrix, getattr(matrix, "columns", None)),
        repair.spectrum is not spectrum,
        float(np.linalg.norm(repair.spectrum.matrix - values)),
        repair.iterations,
        repair.fallback,
    )


def analyze(
    data: Any,
    *,
    matrix: bool = False,
    persons: int | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    columns: Sequence[str] = (),
    exclude: Sequence[str] = (),
    ids: Sequence[str] = (),
    missing: Sequence[object] = (),
    order: Sequence[str] = (),
    keep_codes: bool = False,
    rules: Sequence[str] = (),
    progress: Progress = silent,
    **choices: Any,
) -> Analysis:
    """The dimensionality and principal components of one data set.

    Parameters
    ----------
    data
        Persons x items, or the path of a file; with `matrix` and `persons`, their correlations.
    **choices
        The other options of `simstudy analyze`, such as `components`, `draws` or `group`.
    """
    chosen, work = Choices(rules=_names(rules), **choices), Work(cpu_count(), progress)
    reading = Reading(
        _names(columns), _names(exclude), _names(ids), _names(missing), _names(order), keep_codes
    )
    path = Path(data) if isinstance(data, str | PathLike) else None
    if matrix != (persons is not None):
        raise InputError("--matrix and --persons N go together: a matrix needs its number of persons.")
    if persons is None:
        table = read_table(path, header, sheet) if path else from_data(data)
        return analyse_sample(make_sample(table, reading, chosen), chosen, work)
    if reading != Reading():
        raise InputError(
            "Options that choose columns or codes need the responses. With --matrix, leave them out."
        )
    given = matrices.read_matrix(path, True, sheet) if path else matrices.from_array(data, bounded=True)
    return analyse_matrix(given, persons, chosen, work)


def _names(values: Any) -> tuple[str, ...]:
    """One value stands for a list of one."""
    return (str(values),) if np.isscalar(values) else tuple(map(str, values))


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
