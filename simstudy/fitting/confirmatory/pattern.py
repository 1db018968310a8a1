"""A confirmatory model's table of parameters, and the covariances that their values imply.

Factors have variance 1. The parameters are, in this order: the free loadings; the factors' correlations, or
their loadings on a second-order factor; the dependent pairs' error covariances; and, for measurements, the
error variances. A categorical item's error variance is whatever gives its latent response variance 1.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from simstudy.fitting.general_factor import general_direction

Form = Literal["correlated", "one", "second_order", "bifactor"]
FORMS: tuple[Form, ...] = ("correlated", "one", "second_order", "bifactor")

_STRONGEST_START = 0.9  # a start near a bound can lead into an improper solution
_WEAKEST_START = 0.1  # at 0 a loading has no slope, and would stay there


class Estimates(NamedTuple):
    """The parameters as matrices. `second_order` is empty in the other forms."""

    loadings: np.ndarray
    factor_correlations: np.ndarray
    second_order: np.ndarray
    implied: np.ndarray

    @property
    def common_variances(self) -> np.ndarray:
        return (self.loadings @ self.factor_correlations * self.loadings).sum(axis=1)


class Sections(NamedTuple):
    """Where the four kinds of parameters lie among the values."""

    loadings: slice
    between_factors: slice
    covariances: slice
    variances: slice


class Directions(NamedTuple):
    """Items x parameters, twice. Parameter a moves the covariances by u_a v_a' + v_a u_a'."""

    u: np.ndarray
    v: np.ndarray

    @classmethod
    def without_factors(cls, items: int, free_variances: bool) -> "Directions":
        """Those of a model that has only the items' variances, or no parameter at all."""
        variances = np.eye(items, items if free_variances else 0)
        return cls(variances, variances / 2)

    def beside(self, other: "Directions") -> "Directions":
        return Directions(np.hstack([self.u, other.u]), np.hstack([self.v, other.v]))

    def select(self, columns: np.ndarray) -> "Directions":
        return Directions(self.u[:, columns], self.v[:, columns])

    def of_entries(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Entries x directions: how fast each of these entries of the matrix moves."""
        jacobian = self.u[rows] * self.v[columns]
        jacobian += self.u[columns] * self.v[rows]
        return jacobian

    def along(self, matrix: np.ndarray) -> np.ndarray:
        """u_a' matrix v_a, for each parameter."""
        return (self.u * (matrix @ self.v)).sum(axis=0)


@dataclass(frozen=True, eq=False)
class Pattern:
    """
    Attributes
    ----------
    signs
        Items x scales: 1 for an item of the scale, -1 for one that runs against it, and 0 for the others.
    dependent
        Pairs x 2: the items whose errors may correlate.
    free_variances
        Whether the error variances are parameters.
    """

    form: Form
    signs: np.ndarray
    dependent: np.ndarray
    free_variances: bool

    @cached_property
    def keyed(self) -> np.ndarray:
        """`signs` with a column for each factor that has items. A general factor is the last."""
        if self.form in ("correlated", "second_order"):
            return self.signs
        first_scale = (self.signs != 0).argmax(axis=1)
        general = self.signs[np.arange(len(self.signs)), first_scale, None]
        return general if self.form == "one" else np.hstack([self.signs, general])

    @cached_property
    def free(self) -> tuple[np.ndarray, ...]:
        """The item and the factor of each free loading."""
        return np.nonzero(self.keyed)

    @cached_property
    def factor_pairs(self) -> tuple[np.ndarray, ...]:
        """The two factors of each free correlation."""
        correlated = self.keyed.shape[1] if self.form == "correlated" else 0
        return np.tril_indices(correlated, -1)

    @cached_property
    def sections(self) -> Sections:
        items, factors = self.keyed.shape
        between = factors if self.form == "second_order" else len(self.factor_pairs[0])
        sizes = [len(self.free[0]), between, len(self.dependent), items if self.free_variances else 0]
        ends = np.cumsum(sizes).tolist()
        return Sections(*(slice(end - size, end) for size, end in zip(sizes, ends, strict=True)))

    @property
    def parameters(self) -> int:
        return self.sections.variances.stop

    def estimates(self, values: np.ndarray) -> Estimates:
        """Any values after the pattern's own are ignored."""
        own, between, covariances, variances = (values[section] for section in self.sections)
        loadings = np.zeros(self.keyed.shape)
        loadings[self.free] = own
        if self.form == "second_order":
            correlations, second_order = np.outer(between, between), between
            np.fill_diagonal(correlations, 1.0)
        else:
            correlations, second_order = np.eye(self.keyed.shape[1]), np.empty(0)
            correlations[self.factor_pairs] = correlations.T[self.factor_pairs] = between
        implied = loadings @ correlations @ loadings.T
        if len(covariances):
            first, second = self.dependent.T
            implied[first, second] = implied[second, first] = implied[first, second] + covariances
        np.fill_diagonal(implied, implied.diagonal() + variances if self.free_variances else 1.0)
        return Estimates(loadings, correlations, second_order, implied)

    def directions(self, estimates: Estimates) -> Directions:
        loadings, weights = estimates.loadings, estimates.second_order
        own, between = self.sections[:2]
        u, v = (fixed.copy() for fixed in self._fixed_directions)
        v[:, own] = (loadings @ estimates.factor_correlations)[:, self.free[1]]
        if self.form == "second_order":
            u[:, between] = loadings
            v[:, between] = (loadings @ weights)[:, None] - loadings * weights
        else:
            u[:, between] = loadings[:, self.factor_pairs[0]]
            v[:, between] = loadings[:, self.factor_pairs[1]]
        return Directions(u, v)

    def bend(self, estimates: Estimates, residuals: np.ndarray) -> np.ndarray:
        """Parameters x parameters: half the covariances' second derivatives, summed with these weights."""
        own, between = self.sections[:2]
        (items, factors), loadings, general = self.free, estimates.loadings, estimates.second_order
        pulls = residuals @ loadings
        bend = np.zeros((self.parameters, self.parameters))
        bend[own, own] = residuals[items][:, items] * estimates.factor_correlations[factors][:, factors]
        if self.form == "second_order":
            # A second-order loading moves its factor's correlations with all the other factors.
            is_own = factors[:, None] == np.arange(len(general))
            others = np.where(is_own, 0.0, pulls[items])
            bend[own, between] = others * general[factors, None] + is_own * (others @ general)[:, None]
            bend[between, between] = loadings.T @ pulls * (1 - np.eye(len(general)))
        else:
            # A correlation bends with a loading on either of its factors, by the pull of the other.
            first, second = self.factor_pairs
            on_first, on_second = factors[:, None] == first, factors[:, None] == second
            bend[own, between] = on_first * pulls[:, second][items] + on_second * pulls[:, first][items]
        bend[between, own] = bend[own, between].T
        return bend

    @cached_property
    def _fixed_directions(self) -> Directions:
        """The parts of `directions` that do not depend on the values."""
        own, _, covariances, variances = self.sections
        unit = np.eye(len(self.signs))
        u, v = np.zeros((2, len(unit), self.parameters))
        u[:, own] = unit[:, self.free[0]]
        u[:, covariances], v[:, covariances] = unit[:, self.dependent[:, 0]], unit[:, self.dependent[:, 1]]
        if self.free_variances:
            u[:, variances], v[:, variances] = unit, unit / 2
        return Directions(u, v)

    def start(self, correlations: np.ndarray) -> np.ndarray:
        """Values near the solution, from each scale's first principal axis. The key's signs play no part,
        so that a miskeyed item cannot lead the search astray."""
        off_diagonal = np.nan_to_num(correlations) * (1 - np.eye(len(correlations)))
        members = (self.keyed if self.form == "one" else self.signs) != 0
        loadings = np.zeros(members.shape)
        for factor, own in enumerate(members.T):
            loadings[own, factor] = _first_axis(correlations[own][:, own])
        loadings /= members.sum(axis=1, keepdims=True)
        lengths = np.square(loadings).sum(axis=0)
        between = loadings.T @ off_diagonal @ loadings / np.outer(lengths, lengths)
        between = between.clip(-_STRONGEST_START, _STRONGEST_START)

        structure = between[self.factor_pairs]
        if self.form == "second_order":
            structure = _first_axis(between)
        elif self.form == "bifactor":
            general = _first_axis(between)
            loadings = np.column_stack([loadings * np.sqrt(1 - general**2), loadings @ general])
        variances = 1 - np.square(loadings).sum(axis=1) if self.free_variances else ()
        return np.concatenate([loadings[self.free], structure, np.zeros(len(self.dependent)), variances])

    def facing_key(self, values: np.ndarray) -> np.ndarray:
        """The same solution, with each factor turned so that its items load as the key says, on the whole."""
        own, between = self.sections[:2]
        turned = values.copy()
        agreement = np.bincount(self.free[1], values[own] * self.keyed[self.free])
        turn = np.where(agreement < 0, -1.0, 1.0)
        if self.form in ("one", "bifactor"):
            turn[-1] = general_direction(self.estimates(values).loadings[:, -1] @ self.signs)
        turned[own] *= turn[self.free[1]]
        if self.form == "second_order":
            turned[between] *= turn * general_direction(values[between] * turn)
        else:
            turned[between] *= turn[self.factor_pairs[0]] * turn[self.factor_pairs[1]]
        return turned


def _first_axis(correlations: np.ndarray) -> np.ndarray:
    """Loadings on one factor, with each item's largest correlation as its communality."""
    reduced = np.where(np.isnan(correlations), 0.0, correlations)
    np.fill_diagonal(reduced, 0.0)
    np.fill_diagonal(reduced, np.abs(reduced).max(axis=1))
    values, vectors = np.linalg.eigh(reduced)
    axis = vectors[:, -1] * np.sqrt(values[-1])
    return np.copysign(np.abs(axis).clip(_WEAKEST_START, _STRONGEST_START), axis)
