"""The model fitted to all groups at once, under one set of constraints."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from simstudy.fitting.confirmatory.solution import NoSolution, impossible
from simstudy.fitting.invariance.arrow import Arrow
from simstudy.fitting.invariance.parameters import Constraints, ParameterTable
from simstudy.fitting.invariance.sampling import JointErrors, fewest_columns
from simstudy.fitting.invariance.summaries import GroupSummary

_MOST_STEPS = 150  # a proper solution takes about ten; an estimate that runs off never stops
_AT_REST = 1e-7  # the chi-square that is still to be gained. Each estimate is then within 0.001 of its error
_LONGEST_STEP = 1.0  # in standardised units
_MOST_HALVINGS = 20
_REMEMBERED = 6  # steps, whose changes of slope correct the expected curvature
_STALE = 0.05  # how far an estimate may move before the information is computed again
# Over an error variance of 1, a loading runs off to infinity where its item is a Heywood case, as in small
# groups one often is. Beyond this (0.97 when standardised), its square adds a little to the chi-square.
_STEEPEST, _PENALTY = 4.0, 0.1
_SPARSE_FROM = 300  # parameters. With fewer, making a sparse matrix takes longer than it saves


class JointPoint:
    """The model at some values, which are groups x parameters.

    `standard` has the groups' standardised solutions, and `standard_slopes` their derivatives.
    """

    def __init__(self, table: ParameterTable, summaries: Sequence[GroupSummary], values: np.ndarray) -> None:
        self.table, self.summaries, self.values = table, summaries, values
        self.standard, self.standard_slopes = table.standardised(values)
        pattern = table.pattern
        self.locations = self.standard[:, pattern.parameters :]
        self.estimates = [pattern.estimates(own) for own in self.standard]
        self.implied = [estimates.implied for estimates in self.estimates]
        self.directions = [pattern.directions(estimates) for estimates in self.estimates]
        self.discrepancy, pulls = 0.0, np.empty_like(self.standard)
        for group, summary in enumerate(summaries):
            discrepancy, of_matrix, of_locations = summary.misfit(self.implied[group], self.locations[group])
            self.discrepancy += discrepancy
            pulls[group] = np.concatenate([self.directions[group].along(of_matrix), of_locations])
        # Half the rate at which the discrepancy falls with each parameter in each group.
        self.slopes = (pulls[:, None] @ self.standard_slopes)[:, 0]
        self._steep: tuple[np.ndarray, ...] = ()  # the groups and places of the loadings that are held back
        if table.unit_errors.any():
            self._hold_back_steep_loadings()

    def _hold_back_steep_loadings(self) -> None:
        section, (items, _) = self.table.sections["lambda"], self.table.pattern.free
        loadings = self.values[:, section]
        excess = np.where(self.table.unit_errors[items], loadings - loadings.clip(-_STEEPEST, _STEEPEST), 0.0)
        self.discrepancy += _PENALTY * np.vdot(excess, excess)
        self.slopes[:, section] -= _PENALTY * excess
        self._steep = np.nonzero(excess)

    @cached_property
    def transposed_slopes(self) -> list[np.ndarray | csr_array]:
        """Each group's `standard_slopes`. They are mostly 0: a parameter moves little beyond its own item."""
        if self.table.parameters < _SPARSE_FROM:
            return list(self.standard_slopes.mT)
        return [csr_array(slopes).T for slopes in self.standard_slopes]

    def information(self, other_slopes: np.ndarray | None = None) -> np.ndarray:
        """Groups x parameters x parameters. `other_slopes` take the place of `transposed_slopes`."""
        information = np.empty((self.table.groups, self.table.parameters, self.table.parameters))
        standard, split = np.zeros((self.standard.shape[1],) * 2), self.table.pattern.parameters
        for group, slopes in enumerate(self.transposed_slopes if other_slopes is None else other_slopes):
            blocks = self.summaries[group].information(self.implied[group], self.directions[group])
            standard[:split, :split], standard[split:, split:] = blocks
            information[group] = slopes @ (slopes @ standard).T
        if self._steep:
            groups, places = self._steep
            information[groups, places, places] += _PENALTY
        return information

    def misfit_curvature(self) -> np.ndarray:
        """What the misfit of each group's pattern adds to `information` in the actual second derivatives."""
        pattern, added = self.table.pattern, []
        for group, summary in enumerate(self.summaries):
            at = self.implied[group], self.directions[group]
            pulls = summary.misfit(self.implied[group], self.locations[group]).of_matrix
            actual = summary.curvature(*at, pulls) - pattern.bend(self.estimates[group], pulls)
            expected, _ = summary.information(*at)
            slopes = self.transposed_slopes[group][:, : pattern.parameters]
            added.append(slopes @ (slopes @ (actual - expected)).T)
        return np.stack(added)


class JointSolution:
    """Raises `NoSolution` if it is unconverged or unidentified. It may be improper: `impossible` says."""

    def __init__(self, start: JointPoint, constraints: Constraints, errors: JointErrors) -> None:
        self.table, self.constraints, self.errors = start.table, constraints, errors
        self.df = sum(summary.moment_count for summary in start.summaries) - constraints.free
        if self.df < 0:
            raise NoSolution("unidentified", "it has more parameters than these items can determine")
        try:
            self.point = _minimise(start, constraints)
            self.information = self.point.information()
            self.arrow = Arrow(self.information, constraints)
        except np.linalg.LinAlgError:
            raise NoSolution("unconverged", "the estimates never settle") from None
        if not self.arrow.determined:
            raise NoSolution("unidentified", "the data cannot determine all its parameters in every group")

    def impossible(self, items: Sequence[str], factors: Sequence[str], groups: Sequence[str]) -> str | None:
        """What no population could have, in the first group that has any such thing."""
        for name, estimates in zip(groups, self.point.estimates, strict=True):
            if reason := impossible(self.table.pattern, estimates, items, factors):
                return f"in {name}, {reason}"
        return None

    @cached_property
    def curvature(self) -> tuple[np.ndarray, Arrow]:
        """The actual second derivatives, or the expected ones where those are not positive definite.

        No scales fit real items exactly, and tests that assume so find too many differences.
        """
        actual = self.information + self.point.misfit_curvature()
        try:
            return actual, Arrow(actual, self.constraints)
        except np.linalg.LinAlgError:
            return self.information, self.arrow

    @cached_property
    def standard_scores(self) -> list[np.ndarray]:
        """For each group, what each column of its errors adds to the slopes of its standardised solution."""
        point = self.point
        parts = zip(point.summaries, point.implied, point.directions, self.errors.by_group, strict=True)
        return [summary.scores(implied, directions, errors) for summary, implied, directions, errors in parts]

    @cached_property
    def scores(self) -> list[np.ndarray]:
        """The same for the slopes of its parameters."""
        return [
            slopes @ part
            for slopes, part in zip(self.point.transposed_slopes, self.standard_scores, strict=True)
        ]

    def covariance(self, combinations: np.ndarray) -> np.ndarray:
        """The sampling covariances of combinations of the slopes, given as groups x parameters x columns."""
        covariance = np.zeros((combinations.shape[2],) * 2)
        for block, scores in zip(self.errors.blocks, self._block_scores, strict=True):
            spread = scores.T @ combinations[block].reshape(len(scores), -1)
            covariance += spread.T @ spread
        return covariance

    def standard_errors(self, places: np.ndarray) -> np.ndarray:
        """Groups x these parameters."""
        groups, columns = np.arange(self.table.groups)[:, None], np.arange(self.table.groups * len(places))
        chosen = np.zeros((*self.point.values.shape, len(columns)))
        chosen[groups, places, columns.reshape(len(groups), -1)] = 1.0
        return np.sqrt(self.covariance(self.arrow.solve(chosen)).diagonal()).reshape(len(groups), -1)

    @cached_property
    def _block_scores(self) -> list[np.ndarray]:
        """For each block of errors: its groups' parameters x columns."""
        return [
            fewest_columns(np.vstack([self.scores[group] for group in block])) for block in self.errors.blocks
        ]


def _minimise(point: JointPoint, constraints: Constraints) -> JointPoint:
    """By L-BFGS, with the inverse information as its first guess. That alone would circle the solution of a
    model that fits badly."""
    arrow, informed_at = Arrow(point.information(), constraints), point.values
    history: list[tuple[np.ndarray, np.ndarray]] = []
    for _ in range(_MOST_STEPS):
        step = _quasi_newton_step(arrow, point.slopes, history[-_REMEMBERED:])
        if np.vdot(step, point.slopes) < _AT_REST:
            return point
        moved = _downhill(point, step * min(1.0, _LONGEST_STEP / np.abs(step).max()))
        if moved is None:
            break
        taken, change = moved.values - point.values, point.slopes - moved.slopes
        if np.abs(moved.values - informed_at).max() > _STALE:
            arrow, informed_at = Arrow(moved.information(), constraints), moved.values
        if np.abs(taken).max() > _STALE:  # over a long step, the curvature itself has changed
            history.clear()
        elif np.vdot(taken, change) > 0:
            history.append((taken, change))
        point = moved
    raise NoSolution("unconverged", "the estimates never settle")


def _quasi_newton_step(
    arrow: Arrow, slopes: np.ndarray, history: list[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """`history` has earlier steps, each with the fall of the slopes along it."""
    if not history:
        return arrow.solve(slopes[:, :, None])[:, :, 0]
    *earlier, (taken, change) = history
    curvature = np.vdot(taken, change)
    share = np.vdot(taken, slopes) / curvature
    step = _quasi_newton_step(arrow, slopes - share * change, earlier)
    return step + (share - np.vdot(change, step) / curvature) * taken


def _downhill(point: JointPoint, step: np.ndarray) -> JointPoint | None:
    for halvings in range(_MOST_HALVINGS):
        with np.errstate(all="ignore"):  # a step may lead to where the model has no value
            moved = JointPoint(point.table, point.summaries, point.values + step / 2**halvings)
        if moved.discrepancy < point.discrepancy:
            return moved
    return None
