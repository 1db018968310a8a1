"""The test of a narrower joint solution against a wider one. U is as in `statistics.py`.

These tests are not widened for few clusters. They keep their level with 50, but not with 20.
"""

import numpy as np
from scipy.linalg import solve_triangular

from simstudy.fitting.confirmatory.jacobian import Jacobian
from simstudy.fitting.confirmatory.traces import Traces, scaled_and_shifted, unbiased_traces
from simstudy.fitting.invariance.arrow import Arrow
from simstudy.fitting.invariance.joint import JointPoint, JointSolution
from simstudy.fitting.invariance.parameters import Constraints
from simstudy.fitting.invariance.statistics import ScaledTest, projections, traces_left


def mean_scaled_difference(wider: ScaledTest, narrower: ScaledTest) -> float | None:
    """Satorra and Bentler's (2001) statistic. None where small groups make its scale negative."""
    scale = (narrower.trace - wider.trace) / (narrower.df - wider.df)
    return (narrower.plain - wider.plain) / scale if scale > 0 else None


def shifted_difference(wider: JointSolution, narrower: JointSolution) -> float:
    """Satorra's (2000) statistic, scaled and shifted. As in lavaan, it is taken at the wider solution, where
    the narrower model's directions are those nearest to its own, by plain least squares."""
    df, plain = narrower.df - wider.df, narrower.point.discrepancy - wider.point.discrepancy
    own, across = _plain_products(wider.point, narrower.point)
    if wider.constraints.shared.any():
        traces = _traces_of_constraints(wider, narrower.constraints, own, across)
    else:
        traces = _traces_against_configural(wider, narrower, own, across)
    return scaled_and_shifted(plain, df, traces)


def _plain_products(wider: JointPoint, narrower: JointPoint) -> tuple[np.ndarray, np.ndarray]:
    """For each group, the unweighted products of the wider Jacobian with itself, and with the narrower."""
    split = wider.table.pattern.parameters
    own: list[np.ndarray] = []
    across: list[np.ndarray] = []
    for group, summary in enumerate(wider.summaries):
        jacobian = Jacobian(wider.directions[group], summary.entries, np.ones(len(summary.entries[0])))
        for point, products in ((wider, own), (narrower, across)):
            slopes = point.standard_slopes[group]
            in_pattern = jacobian.products(jacobian._replace(directions=point.directions[group]))
            products.append(
                wider.transposed_slopes[group] @ np.vstack([in_pattern @ slopes[:split], slopes[split:]])
            )
    return np.stack(own), np.stack(across)


def _traces_against_configural(
    wider: JointSolution, narrower: JointSolution, own: np.ndarray, across: np.ndarray
) -> Traces:
    """Without shared parameters the nearest directions keep the shape of an arrow, which is far less work."""
    point, errors = wider.point, wider.errors
    free = np.flatnonzero(wider.constraints.own[0])
    coefficients = np.linalg.solve(own[:, free[:, None], free], across[:, free])
    nearest = (point.standard_slopes[:, :, free] @ coefficients).mT
    arrow = Arrow(point.information(nearest), narrower.constraints)
    scores = [slopes @ part for slopes, part in zip(nearest, wider.standard_scores, strict=True)]
    wholes = [each.own.T @ each.own for each in projections(wider.arrow, wider.scores, errors)]
    return traces_left(wholes, projections(arrow, scores, errors), errors, narrower.df - wider.df)


def _traces_of_constraints(
    wider: JointSolution, narrower: Constraints, own: np.ndarray, across: np.ndarray
) -> Traces:
    """From the constraints that the narrower model adds."""
    constraints = own @ _orthogonal_moves(wider.constraints, narrower, across.mT)
    paths = wider.arrow.solve(constraints)
    count = paths.shape[2]
    root = np.linalg.cholesky(paths.reshape(-1, count).T @ constraints.reshape(-1, count))
    whitened = solve_triangular(root, paths.reshape(-1, count).T, lower=True).T.reshape(paths.shape)
    products = np.zeros((count, count))
    for block in wider.errors.blocks:
        spread = np.sum([wider.scores[group].T @ whitened[group] for group in block], axis=0)
        products += spread.T @ spread
    square_trace = float(np.vdot(products, products))
    if wider.errors.of_clusters:  # there is only one block
        return unbiased_traces(square_trace, np.square(spread).sum(axis=1), rank=count)
    return Traces(float(products.trace()), square_trace)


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
