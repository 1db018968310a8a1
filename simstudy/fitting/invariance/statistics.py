"""The scaled test of a joint solution, and that of the difference between two.

With the weights W, the errors Y and the projection H on a model's Jacobian, the plain statistic is a sum of
chi-squares whose coefficients are the eigenvalues of U = Y'(W - H)Y. WLSMV matches its mean and variance by
the traces of U and UU, and MLM its mean.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, solve_triangular

from simstudy.errors import MethodError
from simstudy.fitting.confirmatory.indices import FitIndices, indices_of
from simstudy.fitting.confirmatory.pattern import Directions
from simstudy.fitting.confirmatory.sampling import unbiased_square_trace
from simstudy.fitting.invariance.arrow import Arrow
from simstudy.fitting.invariance.joint import JointPoint, JointSolution
from simstudy.fitting.invariance.parameters import Constraints
from simstudy.fitting.invariance.sampling import JointErrors
from simstudy.fitting.invariance.summaries import ContinuousSummary, GroupSummary

Projection = list[tuple[np.ndarray, np.ndarray]]  # for each block of errors, as `Arrow.whitened` gives it


class ScaledTest(NamedTuple):
    """`trace` is that of U: the plain statistic's mean where the model holds."""

    statistic: float
    df: int
    trace: float


def scaled_test(solution: JointSolution) -> ScaledTest:
    point, errors = solution.point, solution.errors
    projection = _projection(solution.arrow, point.standard_slopes, solution.standard_scores, errors)
    return _scaled(point.discrepancy, solution.df, point.summaries, point.implied, errors, projection)


def independence_test(summaries: Sequence[GroupSummary], errors: JointErrors) -> ScaledTest:
    """Of the model without factors, which fits each group's locations and any variances."""
    unit = np.eye(len(summaries[0].matrix))
    variances = unit if isinstance(summaries[0], ContinuousSummary) else unit[:, :0]
    directions, implied = (
        Directions(variances, variances / 2),
        [unit * each.matrix.diagonal() for each in summaries],
    )
    plain, information, scores = 0.0, [], []
    for summary, matrix, columns in zip(summaries, implied, errors.by_group, strict=True):
        plain += summary.misfit(matrix, summary.locations)[0]
        information.append(block_diag(*summary.information(matrix, directions)))
        scores.append(summary.scores(matrix, directions, columns))
    all_own = np.ones((len(summaries), len(scores[0])), dtype=bool)
    arrow = Arrow(np.stack(information), Constraints(all_own, ~all_own[0]))
    df = sum(summary.moment_count for summary in summaries) - all_own.size
    return _scaled(plain, df, summaries, implied, errors, _projection(arrow, None, scores, errors))


def joint_indices(point: JointPoint, test: ScaledTest, independence: ScaledTest) -> FitIndices:
    """RMSEA is that of a group of the mean size (Steiger, 1998), and SRMR the groups' weighted mean."""
    summaries = point.summaries
    by_group = [each.srmr(*at) for each, *at in zip(summaries, point.implied, point.locations, strict=True)]
    srmr = float(np.average(by_group, weights=[each.responses.persons for each in summaries]))
    scale = test.trace / test.df if test.df and isinstance(summaries[0], ContinuousSummary) else 1.0
    size = float(np.mean([each.size for each in summaries]))
    return indices_of(test.statistic, test.df, (independence.statistic, independence.df), size, scale, srmr)


def mean_scaled_difference(
    wider: JointSolution, narrower: JointSolution, tests: tuple[ScaledTest, ScaledTest]
) -> float | None:
    """Satorra and Bentler's (2001). None where its scale comes out negative, as it can in small groups."""
    scale = (tests[1].trace - tests[0].trace) / (narrower.df - wider.df)
    return (narrower.point.discrepancy - wider.point.discrepancy) / scale if scale > 0 else None


def shifted_difference(wider: JointSolution, narrower: JointSolution) -> float:
    """Satorra's (2000), scaled and shifted. As in lavaan, it is taken at the wider solution, where the
    narrower model's directions are those nearest to its own, by plain least squares."""
    df, plain = narrower.df - wider.df, narrower.point.discrepancy - wider.point.discrepancy
    own, across = _plain_products(wider.point, narrower.point)
    if wider.constraints.shared.any():
        return _shifted(plain, df, *_traces_of_constraints(wider, narrower.constraints, own, across))
    # Without shared parameters the nearest directions keep the shape of an arrow, which is far less work.
    point, errors, scores = wider.point, wider.errors, wider.standard_scores
    free = np.flatnonzero(wider.constraints.own[0])
    nearest = point.standard_slopes[:, :, free] @ np.linalg.solve(
        own[:, free[:, None], free], across[:, free]
    )
    arrow = Arrow(point.information(nearest), narrower.constraints)
    wholes = [local.T @ local for local, _ in _projection(wider.arrow, point.standard_slopes, scores, errors)]
    return _shifted(plain, df, *_traces(wholes, _projection(arrow, nearest, scores, errors), errors, df))


def _projection(
    arrow: Arrow, slopes: np.ndarray | None, scores: list[np.ndarray], errors: JointErrors
) -> Projection:
    """`slopes` take the `scores` of the standardised solutions to those of the arrow's parameters."""
    projection = []
    for block in errors.blocks:
        parts = [arrow.whitened(g, scores[g] if slopes is None else slopes[g].T @ scores[g]) for g in block]
        projection.append((np.vstack([own for own, _ in parts]), np.sum([part for _, part in parts], axis=0)))
    return projection


def _scaled(
    plain: float,
    df: int,
    summaries: Sequence[GroupSummary],
    implied: list[np.ndarray],
    errors: JointErrors,
    projection: Projection,
) -> ScaledTest:
    if not df:
        return ScaledTest(0.0, 0, 0.0)
    if not isinstance(summaries[0], ContinuousSummary):
        trace, square_trace = _traces(errors.products, projection, errors, df)
        return ScaledTest(_shifted(plain, df, trace, square_trace), df, trace)
    trace = -sum(float(np.vdot(part, part)) for block in projection for part in block)
    for summary, matrix, columns in zip(summaries, implied, errors.by_group, strict=True):
        assert isinstance(summary, ContinuousSummary)
        trace += summary.expected_misfit(matrix, columns)
    return ScaledTest(plain * df / trace, df, trace)


def _shifted(plain: float, df: int, trace: float, square_trace: float) -> float:
    if not square_trace > 0:
        raise MethodError("there are too few persons to test the model")
    return float(np.sqrt(df / square_trace) * (plain - trace) + df)


def _traces(
    wholes: list[np.ndarray], projection: Projection, errors: JointErrors, df: int
) -> tuple[float, float]:
    """Of U and UU, where U is the blocks' `wholes` less what the projection explains."""
    trace = square_trace = 0.0
    between = np.zeros((len(projection[0][1]),) * 2)
    for whole, (own, shared) in zip(wholes, projection, strict=True):
        explained = np.vstack([own, shared])
        left, through_shared = whole - explained.T @ explained, shared @ shared.T
        trace += left.trace()
        square_trace += np.vdot(left, left) - np.vdot(through_shared, through_shared)
        between += through_shared
    # Different blocks meet only through the shared parameters.
    square_trace += np.vdot(between, between)
    return float(trace), _for_clusters(
        square_trace, left.diagonal(), df
    ) if errors.of_clusters else square_trace


def _for_clusters(square_trace: float, lengths: np.ndarray, df: int) -> float:
    """Without the bias that few clusters give it, and no less than `df` equal eigenvalues would make it."""
    return max(unbiased_square_trace(square_trace, lengths), lengths.sum() ** 2 / df)


def _plain_products(wider: JointPoint, narrower: JointPoint) -> tuple[np.ndarray, np.ndarray]:
    """For each group, the unweighted products of the wider Jacobian with itself, and with the narrower."""
    split = wider.table.pattern.parameters
    own: list[np.ndarray] = []
    across: list[np.ndarray] = []
    for group, summary in enumerate(wider.summaries):
        jacobian = summary.jacobian(wider.directions[group])
        for point, products in ((wider, own), (narrower, across)):
            slopes = point.standard_slopes[group]
            top = jacobian.T @ summary.jacobian(point.directions[group]) @ slopes[:split]
            products.append(wider.standard_slopes[group].T @ np.vstack([top, slopes[split:]]))
    return np.stack(own), np.stack(across)


def _traces_of_constraints(
    wider: JointSolution, narrower: Constraints, own: np.ndarray, across: np.ndarray
) -> tuple[float, float]:
    """Of U and UU for the difference, from the constraints that the narrower model adds."""
    constraints = own @ _orthogonal_moves(wider.constraints, narrower, across.mT)
    paths = wider.arrow.solve(constraints)
    count = paths.shape[2]
    root = np.linalg.cholesky(paths.reshape(-1, count).T @ constraints.reshape(-1, count))
    whitened = solve_triangular(root, paths.reshape(-1, count).T, lower=True).T.reshape(paths.shape)
    moves = wider.point.standard_slopes @ whitened
    products = np.zeros((count, count))
    for block in wider.errors.blocks:
        spread = np.sum([wider.standard_scores[group].T @ moves[group] for group in block], axis=0)
        products += spread.T @ spread
    square_trace = float(np.vdot(products, products))
    if wider.errors.of_clusters:
        square_trace = _for_clusters(square_trace, np.square(spread).sum(axis=1), count)
    return float(products.trace()), square_trace


def _orthogonal_moves(wider: Constraints, narrower: Constraints, across: np.ndarray) -> np.ndarray:
    """Groups x parameters x moves: those of the wider model that are orthogonal to all of the narrower.

    `across` is groups x the narrower's parameters x the wider's.
    """
    shared = np.flatnonzero(wider.shared)
    # First those that are orthogonal to each group's own parameters: its own moves, and the shared ones.
    candidates, on_shared, on_own = [], 0.0, []
    for own, narrower_own, products in zip(wider.own, narrower.own, across, strict=True):
        rows = products[narrower_own]
        free = _null_space(rows[:, own])
        moves = np.zeros((len(own), free.shape[1] + len(shared)))
        moves[own] = np.hstack([free, -np.linalg.lstsq(rows[:, own], rows[:, shared])[0]])
        moves[shared, free.shape[1] :] = np.eye(len(shared))
        left = products[narrower.shared] @ moves
        candidates.append(moves)
        on_own.append(left[:, : free.shape[1]])
        on_shared = on_shared + left[:, free.shape[1] :]
    mixtures = _null_space(np.hstack([*on_own, on_shared]))
    *of_own, of_shared = np.split(mixtures, np.cumsum([part.shape[1] for part in on_own]))
    return np.stack(
        [moves @ np.vstack([part, of_shared]) for moves, part in zip(candidates, of_own, strict=True)]
    )


def _null_space(rows: np.ndarray) -> np.ndarray:
    """An orthonormal basis, for rows that are independent."""
    return np.linalg.qr(rows.T, mode="complete")[0][:, len(rows) :]
