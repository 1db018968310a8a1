"""Which scores to report: the scales that are scored, their reliability, and whether a total will do."""

from dataclasses import dataclass

from simstudy.analysis.confirmation import Confirmation
from simstudy.analysis.hierarchy import Hierarchy, find_hierarchy
from simstudy.analysis.implied import ImpliedScores
from simstudy.analysis.key import Key
from simstudy.analysis.scales import Observed, ScaleStatistics, describe_scales
from simstudy.models import Fit
from simstudy.models.exploratory import ExploratoryFit


@dataclass(frozen=True, eq=False)
class Scoring:
    """The scales are those of the user's key if it is `keyed`, or else the exploratory factors.

    Persons are scored by `fit`, under `names`. There is none without a factor, or without a proper solution.
    """

    keyed: bool
    statistics: ScaleStatistics
    hierarchy: Hierarchy | None
    fit: Fit | None
    names: list[str]


def find_scoring(
    observed: Observed,
    items: list[str],
    factors: ExploratoryFit | None,
    confirmation: Confirmation | None,
    verdict: int,
) -> Scoring:
    factors = factors if factors and factors.count else None
    if confirmation is None:
        key = Key.of_factors(factors) if factors else None
        return Scoring(
            keyed=False,
            statistics=describe_scales(items, observed, key, factors, factors),
            hierarchy=_hierarchy_of_factors(observed, factors, verdict),
            fit=factors,
            names=factors.names if factors else [],
        )

    key, correlated = confirmation.key, confirmation.attempts["correlated"].result
    if correlated and len(key.scales) > 1:
        hierarchy: Hierarchy | None = find_hierarchy(key, ImpliedScores(correlated, observed.spreads), "key")
    else:
        hierarchy = _hierarchy_of_factors(observed, factors, verdict)
    return Scoring(
        keyed=True,
        statistics=describe_scales(items, observed, key, correlated, factors),
        hierarchy=hierarchy,
        fit=confirmation.result,
        names=_score_names(confirmation),
    )


def _hierarchy_of_factors(
    observed: Observed, factors: ExploratoryFit | None, verdict: int
) -> Hierarchy | None:
    """None for a single factor that is not the verdict: it would make a total right by assumption."""
    if factors is None or (factors.count == 1 and verdict != 1):
        return None
    return find_hierarchy(
        Key.of_factors(factors), ImpliedScores(factors.oblique, observed.spreads), "factors"
    )


def _score_names(confirmation: Confirmation) -> list[str]:
    """A bifactor model's group factor is not its scale, but what the general factor leaves of it."""
    names = confirmation.result.names if confirmation.result else []
    if confirmation.model != "bifactor":
        return names
    return [*(f"{name}_specific" for name in names[:-1]), *names[-1:]]
