"""The scaled test of a joint solution, and its fit indices.

With the weights W, the errors Y and the projection H on a model's Jacobian, the plain statistic is a sum of
chi-squares whose coefficients are the eigenvalues of U = Y'(W - H)Y. WLSMV matches its mean and variance by
the traces of U and UU, and MLM its mean.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from simstudy.fitting.confirmatory.indices import FitIndices, indices_of
from simstudy.fitting.confirmatory.pattern import Directions
from simstudy.fitting.confirmatory.traces import Traces, cluster_widening, scaled_and_shifted, unbiased_traces
from simstudy.fitting.invariance.arrow import Arrow
from simstudy.fitting.invariance.joint import JointPoint, JointSolution
from simstudy.fitting.invariance.parameters import Constraints
from simstudy.fitting.invariance.sampling import JointErrors
from simstudy.fitting.invariance.summaries import ContinuousSummary, GroupSummary


class Projection(NamedTuple):
    """One block of errors, in the whitened coordinates of its groups' own and of the shared parameters."""

    own: np.ndarray
    shared: np.ndarray


class ScaledTest(NamedTuple):
    """`trace` is that of U: the `plain` statistic's mean where the model holds."""

    statistic: float
    df: int
    plain: float
    trace: float


def scaled_test(solution: JointSolution) -> ScaledTest:
    point, errors = solution.point, solution.errors
    fitted = projections(solution.arrow, solution.scores, errors)
    return _scaled(point.discrepancy, solution.df, point.summaries, point.implied, errors, fitted)


def independence_test(summaries: Sequence[GroupSummary], errors: JointErrors) -> ScaledTest:
    """Of the model without factors, which fits each group's locations and any variances."""
    directions = Directions.without_factors(
        len(summaries[0].matrix), isinstance(summaries[0], ContinuousSummary)
    )
    implied = [np.diag(each.matrix.diagonal()) for each in summaries]
    plain, information, scores = 0.0, [], []
    for summary, matrix, columns in zip(summaries, implied, errors.by_group, strict=True):
        plain += summary.misfit(matrix, summary.locations).discrepancy
        information.append(block_diag(*summary.information(matrix, directions)))
        scores.append(summary.scores(matrix, directions, columns))
    all_own = np.ones((len(summaries), len(scores[0])), dtype=bool)
    arrow = Arrow(np.stack(information), Constraints(all_own, ~all_own[0]))
    df = sum(summary.moment_count for summary in summaries) - all_own.size
    return _scaled(plain, df, summaries, implied, errors, projections(arrow, scores, errors))


def joint_indices(point: JointPoint, test: ScaledTest, independence: ScaledTest) -> FitIndices:
    """RMSEA is that of a group of the mean size (Steiger, 1998), and SRMR the groups' weighted mean."""
    summaries = point.summaries
    by_group = [
        each.srmr(point.implied[group], point.locations[group]) for group, each in enumerate(summaries)
    ]
    srmr = float(np.average(by_group, weights=[each.responses.persons for each in summaries]))
    scale = test.trace / test.df if test.df and isinstance(summaries[0], ContinuousSummary) else 1.0
    size = float(np.mean([each.size for each in summaries]))
    return indices_of(test.statistic, test.df, (independence.statistic, independence.df), size, scale, srmr)


def projections(arrow: Arrow, scores: list[np.ndarray], errors: JointErrors) -> list[Projection]:
    """One for each block of errors. `scores` are each group's parameters x columns of errors."""
    found = []
    for block in errors.blocks:
        own, shared = zip(*(arrow.whitened(group, scores[group]) for group in block), strict=True)
        found.append(Projection(np.vstack(own), np.sum(shared, axis=0)))
    return found


def traces_left(wholes: list[np.ndarray], fitted: list[Projection], errors: JointErrors, df: int) -> Traces:
    """For the U that is left of the blocks' `wholes` when the `fitted` parts are taken out."""
    trace = square_trace = 0.0
    between = np.zeros((len(fitted[0].shared),) * 2)
    for whole, (own, shared) in zip(wholes, fitted, strict=True):
        explained = np.vstack([own, shared])
        left, through_shared = whole - explained.T @ explained, shared @ shared.T
        trace += left.trace()
        square_trace += np.vdot(left, left) - np.vdot(through_shared, through_shared)
        between += through_shared
    # Different blocks meet only through the shared parameters.
    square_trace += np.vdot(between, between)
    if errors.of_clusters:  # there is only one block
        return unbiased_traces(square_trace, left.diagonal(), rank=df)
    return Traces(float(trace), float(square_trace))


def _scaled(
    plain: float,
    df: int,
    summaries: Sequence[GroupSummary],
    implied: list[np.ndarray],
    errors: JointErrors,
    fitted: list[Projection],
) -> ScaledTest:
    if not df:
        return ScaledTest(0.0, 0, plain, 0.0)
    if not isinstance(summaries[0], ContinuousSummary):
        # Each group's correlations come from its own clusters, and all groups add about as much to U.
        widening = float(np.mean([cluster_widening(each.responses) for each in summaries]))
        traces = traces_left(errors.products, fitted, errors, df).widened(widening)
        return ScaledTest(scaled_and_shifted(plain, df, traces), df, plain, traces.trace)
    trace = -sum(float(np.vdot(part, part)) for block in fitted for part in block)
    for summary, matrix, columns in zip(summaries, implied, errors.by_group, strict=True):
        assert isinstance(summary, ContinuousSummary)
        trace += summary.expected_misfit(matrix, columns)
    return ScaledTest(plain * df / trace, df, plain, trace)
