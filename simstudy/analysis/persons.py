"""Scores, outliers and the regression of an outcome, laid out by the rows of the user's table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from simstudy.analysis.result import Outcome, Outliers
from simstudy.analysis.sample import Sample, centred
from simstudy.errors import InputError
from simstudy.files.cells import tidy
from simstudy.files.items import answered
from simstudy.fitting.scores import Standardised, regress, score_weights, unit_weights

_OUTLIER_LEVEL = 0.001


@dataclass(frozen=True, eq=False)
class PersonResults:
    scores: pd.DataFrame
    outliers: Outliers
    outcome: Outcome | None
    covariance: np.ndarray


def person_results(
    sample: Sample, loadings: pd.DataFrame, rotated: pd.DataFrame, cutoff: float, outcome_name: str | None
) -> PersonResults:
    data = Standardised(sample.scores)
    principal, varimax = (
        pd.DataFrame(data.scores(score_weights(frame.to_numpy())), columns=frame.columns)
        for frame in (loadings, rotated)
    )
    weights = unit_weights(rotated.to_numpy(), cutoff)
    sums = np.where(weights.any(axis=0), data.sums(weights), np.nan)
    distance, p_value, df = data.minor_distances(loadings.shape[1])
    parts = [principal, *([varimax] if loadings.shape[1] > 1 else [])]
    parts.append(pd.DataFrame(sums, columns=[f"{name}_composite" for name in rotated.columns]))
    scores = pd.concat(parts, axis=1).assign(outlier_distance=distance, outlier_p=p_value)
    scores = _beside_ids(scores.set_axis(sample.rows), sample)
    flagged = scores.iloc[:, 0][scores["outlier_p"] < _OUTLIER_LEVEL]
    outliers = Outliers(df, _OUTLIER_LEVEL, [f"{scores.columns[0]} {label}" for label in flagged])
    outcome = _regression(sample, outcome_name, principal, varimax) if outcome_name else None
    return PersonResults(scores, outliers, outcome, data.covariance)


def _beside_ids(scores: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    """A row for each of the table's, so that the two can be put side by side. Rows that hold nothing are
    left out where ids identify the others, and at the end of a file."""
    table, ids = sample.table, sample.selection.ids
    counts = answered(sample.selection.items)
    scores = scores.reindex(range(len(counts))).assign(answered=counts)
    labels = {f"{c.name}_" if c.name in scores else c.name: c.as_written() for c in ids} or {
        table.unit: table.lines.tolist()
    }
    frame = pd.concat([pd.DataFrame(labels), scores], axis=1)
    if table.unit == "row":
        return frame
    if not ids:
        return frame[: np.flatnonzero(counts)[-1] + 1]
    named = np.array([any(tidy(str(cell)) for cell in cells) for cells in zip(*labels.values(), strict=True)])
    return frame[named | (counts > 0)].reset_index(drop=True)


def _regression(sample: Sample, name: str, principal: pd.DataFrame, varimax: pd.DataFrame) -> Outcome:
    assert sample.outcome is not None
    seen = np.isfinite(sample.outcome)
    groups = (
        np.zeros(seen.sum(), dtype=int) if sample.groups is None else pd.factorize(sample.groups[seen])[0]
    )
    lost = int(groups.max(initial=0))

    def within(values: np.ndarray) -> np.ndarray:
        return values[seen] if sample.groups is None else centred(values[seen], groups)

    if seen.sum() - lost <= principal.shape[1] + 1 or np.ptp(within(sample.outcome)) < 1e-12:
        raise InputError(
            f"{sample.table.source}: {name} has too few values, or does not vary. Choose another --outcome."
        )
    tables = []
    for scores in (principal, varimax):
        predictors = np.array([within(column) for column in scores.to_numpy().T]).reshape(-1, seen.sum()).T
        fit = regress(within(sample.outcome), predictors, lost)
        tables.append(
            pd.DataFrame(fit.table, ["intercept", *scores.columns], ["estimate", "se", "t", "p_value"])
        )
    return Outcome(name, int(seen.sum()), fit.r_squared, fit.df, *tables)
