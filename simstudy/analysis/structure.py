"""The factors of an analysis, and all that follows from them."""

from dataclasses import dataclass

from simstudy.analysis.dependence import Dependence, find_dependence
from simstudy.analysis.factors import Factors
from simstudy.analysis.scales import Observed, Scales, describe_scales
from simstudy.errors import MethodError, option
from simstudy.evidence import Evidence
from simstudy.retention.detectable import ladder_of

# Kaiser's rule can keep hundreds of components. A ladder that high takes hours, and shows only noise.
_MOST_FACTORS = 60


@dataclass(frozen=True, eq=False)
class Structure:
    """Without `factors`, `obstacle` says why there are none."""

    factors: Factors | None
    scales: Scales
    dependence: Dependence
    obstacle: str | None = None


def fit_structure(
    evidence: Evidence, observed: Observed, names: list[str], count: int, rotation: str
) -> Structure:
    try:
        ladder = ladder_of(evidence)
        most = min(ladder.limit, _MOST_FACTORS)
        if count > most:
            raise MethodError(
                f"{count} factors are more than the {most} that can be fitted here; "
                f"{option('components')} sets their number"
            )
        factors = Factors.of(ladder, count, rotation, tuple(names))
    except MethodError as error:
        return Structure(None, describe_scales(names, observed, None), Dependence([], []), str(error))
    return Structure(
        factors, describe_scales(names, observed, factors), find_dependence(ladder, count, names)
    )
