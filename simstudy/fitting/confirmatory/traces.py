"""WLSMV's test, in one group or several, and what few clusters do to it.

The plain statistic is a sum of chi-squares, whose coefficients are the eigenvalues of a matrix U. So the
traces of U and UU give its mean and variance.
"""

from typing import NamedTuple

import numpy as np

from simstudy.errors import MethodError
from simstudy.responses import Responses
from simstudy.survey import cluster_shares, effective_count

_FEWEST_CLUSTERS = 4  # both corrections divide by the number of clusters less 3


class Traces(NamedTuple):
    """Of U and of UU."""

    trace: float
    square_trace: float

    def widened(self, widening: float) -> "Traces":
        """Those of U times `widening`."""
        return Traces(self.trace * widening, self.square_trace * widening**2)


def scaled_and_shifted(plain: float, df: int, traces: Traces) -> float:
    """The statistic, given the mean and variance of a chi-square (Asparouhov & Muthén, 2010)."""
    if not traces.square_trace > 0:
        raise MethodError("there are too few persons to test the model")
    return float(np.sqrt(df / traces.square_trace) * (plain - traces.trace) + df)


def unbiased_traces(square_trace: float, by_cluster: np.ndarray, rank: int) -> Traces:
    """From the plain trace of UU, each cluster's part of the trace of U, and a bound on U's rank.

    There may be far fewer clusters than pairs. Each cluster's product with itself then makes up most of the
    plain trace, and hides any misfit. Himeno and Yamada's (2014) estimate is free of that.
    """
    count, trace = len(by_cluster), float(by_cluster.sum())
    if count < _FEWEST_CLUSTERS:
        raise MethodError(f"{count} clusters are too few to test the model")
    with_themselves = count * (count - 1) * (by_cluster @ by_cluster)
    total = (count - 1) * (count - 2) * square_trace + trace**2 - with_themselves
    unbiased = float(total * (count - 1) / (count * (count - 2) * (count - 3)))
    of_equal_eigenvalues = trace**2 / rank  # no trace of UU lies below it
    return Traces(trace, max(unbiased, of_equal_eigenvalues))


def cluster_widening(responses: Responses) -> float:
    """What U is multiplied by for these clusters. It is 1 without any.

    A residual is a product of two scores, and the fit takes a degree of freedom from each. Without this, 40
    clusters reject a true model twice as often as they should.
    """
    if responses.clusters is None:
        return 1.0
    count = max(effective_count(cluster_shares(responses)), _FEWEST_CLUSTERS)
    return (count - 1) / (count - 3)
