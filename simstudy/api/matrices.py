"""Correlation matrices and their repair. A data frame gives labelled results."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from simstudy.analysis.labels import frame
from simstudy.analysis.sample import check_categories
from simstudy.correlations import ESTIMATORS, Estimator
from simstudy.correlations.skip_logic import with_skipped_pairs
from simstudy.errors import InputError, MethodError
from simstudy.evidence import Evidence
from simstudy.files import matrix as matrices
from simstudy.files.coding import ranked
from simstudy.files.items import all_as_items
from simstudy.numerics.spectrum import Spectrum
from simstudy.r.session import leaving_no_r
from simstudy.smoothers import SMOOTHERS

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Correlations:
    """An unsmoothed matrix of the items in `names`. Constant items are in `dropped_items` instead."""

    matrix: "np.ndarray | pd.DataFrame"
    thresholds: np.ndarray | list[np.ndarray]
    names: list[str]
    dropped_items: list[str]
    empty_cells: int


@dataclass(frozen=True, eq=False)
class Smoothed:
    """`changed` is False where the input was a correlation matrix already."""

    matrix: "np.ndarray | pd.DataFrame"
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

    Returns
    -------
    Correlations
        `matrix` is a data frame if `data` is one. `thresholds` has one per item.
    """
    return _correlate(data, ESTIMATORS.build("tetrachoric", zero_cells=zero_cells))


def polychoric(data: Any, zero_cells: str = "capped") -> Correlations:
    """Two-step maximum-likelihood polychoric correlations.

    Parameters
    ----------
    data
        Persons x items, with ordered codes and NaN for a missing response.
    zero_cells
        As for `tetrachoric`. It acts only where an empty cell would decide the estimate.

    Returns
    -------
    Correlations
        `matrix` is a data frame if `data` is one. `thresholds` has an array for each item.
    """
    return _correlate(data, ESTIMATORS.build("polychoric", zero_cells=zero_cells))


def _correlate(data: Any, estimator: Estimator) -> Correlations:
    table, items = all_as_items(data)
    check_categories(items, estimator.method, table)
    responses = with_skipped_pairs(ranked(items, np.arange(len(table.lines))))
    evidence = Evidence.of(responses, 0, 0, estimator=estimator)
    try:
        estimate = evidence.estimate
    except MethodError as error:
        raise InputError(f"{table.source}: {error}. Leave out the items at fault.") from None
    responses, kept = evidence.data, evidence.kept
    cuts = estimator.thresholds(responses) or []
    return Correlations(
        matrix=_labelled(estimate.matrix, data.columns[kept] if hasattr(data, "columns") else None),
        thresholds=np.concatenate(cuts) if estimator.method == "tetrachoric" else cuts,
        names=list(responses.names),
        dropped_items=[item.name for item in items if item.name not in responses.names],
        empty_cells=estimate.empty_cells,
    )


def _labelled(matrix: np.ndarray, labels: Any) -> "np.ndarray | pd.DataFrame":
    return matrix.copy() if labels is None else frame(matrix, labels, labels)


@leaving_no_r()
def smooth(matrix: Any, method: str = "bentler_yuan", **options: Any) -> Smoothed:
    """Repair an indefinite matrix; return any other as it is.

    Parameters
    ----------
    matrix
        Symmetric, with a unit diagonal. It is not changed.
    method, **options
        A smoother and its options, as in a config.

    Returns
    -------
    Smoothed
        `matrix` is a data frame if one was given. `distance` is the Frobenius norm of the change.
        `iterations` are the solver's, and `fallback` says that it handed over to cvxpy.
    """
    values = matrices.from_array(matrix, bounded=False).values
    smoother = SMOOTHERS.build(method, **options)
    if reason := smoother.unsuited(len(values), None):
        raise InputError(f"{method} {reason}.")
    spectrum = Spectrum(values)
    repair = smoother.apply(spectrum)
    return Smoothed(
        matrix=_labelled(repair.spectrum.matrix, getattr(matrix, "columns", None)),
        changed=repair.spectrum is not spectrum,
        distance=float(np.linalg.norm(repair.spectrum.matrix - values)),
        iterations=repair.iterations,
        fallback=repair.fallback,
    )
