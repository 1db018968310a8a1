"""The persons' component scores, the outliers among them, and the regression of an outcome."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from simstudy.analysis.labels import frame
from simstudy.analysis.sample import Sample, centred
from simstudy.errors import InputError, counted, option
from simstudy.files.codes import CodeCounts, count_codes
from simstudy.files.sampling_columns import FEWEST_CLUSTERS
from simstudy.fitting.scores import Standardised, regress, score_weights, unit_weights
from simstudy.models.base import numbered
from simstudy.models.components import ComponentFit

if TYPE_CHECKING:
    import pandas as pd

_OUTLIER_LEVEL = 0.001  # the p value below which a person is listed
_NO_SPREAD = 1e-12  # what rounding leaves of an outcome that is constant within groups
STATISTICS = ("estimate", "se", "t", "p_value")


@dataclass(frozen=True, eq=False)
class Outcome:
    """The outcome regressed on the principal component scores, and on the varimax ones. Each table has
    the `STATISTICS` of each term. `codes` counts the values of its `persons`."""

    name: str
    persons: int
    codes: CodeCounts
    r_squared: float
    df: int
    on_principal: dict[str, list[float]]
    on_varimax: dict[str, list[float]]

    @property
    def coefficients(self) -> "pd.DataFrame":
        return frame(list(self.on_principal.values()), list(self.on_principal), STATISTICS)

    @property
    def rotated_coefficients(self) -> "pd.DataFrame":
        return frame(list(self.on_varimax.values()), list(self.on_varimax), STATISTICS)


@dataclass(frozen=True, eq=False)
class Outliers:
    """The `rows` (by id, or by place in the source) whose minor components have a p value below `level`."""

    df: int
    level: float
    rows: list[str]


@dataclass(frozen=True, eq=False)
class PersonResults:
    """`scores` have a value for each person. `covariance` is that of the standardised responses."""

    scores: dict[str, np.ndarray]
    outliers: Outliers
    outcome: Outcome | None
    covariance: np.ndarray


def person_results(
    sample: Sample, components: ComponentFit, cutoff: float, outcome: str | None
) -> PersonResults:
    data, count = Standardised(sample.scores), components.count
    principal = _named("PC", data.scores(score_weights(components.unrotated)))
    varimax = _named("RC", data.scores(score_weights(components.loadings)))
    weights = unit_weights(components.loadings, cutoff)
    sums = _named("RC", np.where(weights.any(axis=0), data.sums(weights), np.nan))
    distance, p_value, df = data.minor_distances(count)
    scores = principal | (varimax if count > 1 else {})
    scores |= {f"{name}_composite": values for name, values in sums.items()}
    scores |= {"outlier_distance": distance, "outlier_p": p_value}
    outlying_rows = np.sort(sample.rows[p_value < _OUTLIER_LEVEL])
    outliers = Outliers(df, _OUTLIER_LEVEL, _labels(sample, outlying_rows))
    regression = _regression(sample, outcome, principal, varimax) if outcome else None
    return PersonResults(scores, outliers, regression, data.covariance)


def _named(prefix: str, scores: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip(numbered(prefix, scores.shape[1]), scores.T, strict=True))


def _labels(sample: Sample, rows: np.ndarray) -> list[str]:
    """What these rows are called. An id may be a name or an address, and pages get passed on, so it shows
    only if the user named it."""
    table = sample.table
    if sample.named_id is None:
        return [f"{table.unit} {line}" for line in table.lines[rows]]
    cells = sample.named_id.as_written()
    return [f"{sample.named_id.name} {cells[row]}" for row in rows]


def _regression(
    sample: Sample, name: str, principal: dict[str, np.ndarray], varimax: dict[str, np.ndarray]
) -> Outcome:
    assert sample.outcome is not None
    outcome = sample.outcome.values()[sample.rows]
    seen = np.isfinite(outcome)
    persons = sample.responses.take(np.flatnonzero(seen))
    groups = persons.groups

    def within(values: np.ndarray) -> np.ndarray:
        return values[seen] if groups is None else centred(values[seen], groups)

    terms = 1 + len(principal)
    too_few = not seen.any() or persons.effective_persons <= terms
    if too_few or np.ptp(within(outcome)) < _NO_SPREAD:
        raise InputError(
            f"{sample.table.source}: {name} has too few values, or does not vary. "
            f"Choose another {option('outcome')}."
        )
    if persons.clusters is not None and persons.units < FEWEST_CLUSTERS:
        raise InputError(
            f"{sample.table.source}: {name} has values in {counted(persons.units, 'cluster')}, and its "
            f"standard errors need at least {FEWEST_CLUSTERS}. Choose another {option('outcome')}."
        )
    tables = []
    for scores in (principal, varimax):
        predictors = np.array([within(column) for column in scores.values()]).reshape(-1, seen.sum()).T
        fit = regress(within(outcome), predictors, persons)
        tables.append(dict(zip(["intercept", *scores], fit.table.tolist(), strict=True)))
    # A rotation changes neither R squared nor its degrees of freedom, so either fit gives them.
    codes = count_codes([sample.outcome], sample.rows[seen])
    return Outcome(name, int(seen.sum()), codes, fit.r_squared, fit.df, *tables)
