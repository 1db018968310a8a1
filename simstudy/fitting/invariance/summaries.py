"""What is fitted in one group: its matrix and its locations, and how far a model lies from them.

A categorical item's locations are its thresholds. A measurement has one, which is minus its mean, so that a
higher trait lowers the locations of both kinds. The moments are the matrix's entries and then the locations.
Discrepancies are on the scale of a chi-square, so those of the groups add up.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from simstudy.fitting.confirmatory.covariances import Covariances, entry_slopes, expected_misfit
from simstudy.fitting.confirmatory.jacobian import Jacobian, pair_matrix
from simstudy.fitting.confirmatory.likelihood import NormalLikelihood
from simstudy.fitting.confirmatory.pattern import Directions
from simstudy.fitting.confirmatory.wlsmv import polychorics_with_influences
from simstudy.fitting.influence import influences
from simstudy.moments import Moments
from simstudy.responses import MISSING


class Misfit(NamedTuple):
    """The discrepancy, which may be infinite, and the weighted residuals of the matrix and the locations."""

    discrepancy: float
    of_matrix: np.ndarray
    of_locations: np.ndarray


class GroupSummary(ABC):
    """
    Attributes
    ----------
    matrix
        Items x items, with NaN for a pair that has no value.
    entries
        The rows and columns of its entries that are fitted.
    locations, owners
        The locations, and the item of each.
    size
        What the plain discrepancy is multiplied by.
    """

    matrix: np.ndarray
    entries: tuple[np.ndarray, ...]
    locations: np.ndarray
    owners: np.ndarray
    size: int

    def __init__(self, moments: Moments) -> None:
        self.moments, self.responses = moments, moments.responses

    @property
    def moment_count(self) -> int:
        return len(self.entries[0]) + len(self.locations)

    @abstractmethod
    def person_influences(self) -> np.ndarray:
        """Moments x persons, in single precision and before any weights."""

    @abstractmethod
    def misfit(self, implied: np.ndarray, locations: np.ndarray) -> Misfit:
        """How far these lie from the group's own."""

    @abstractmethod
    def information(self, implied: np.ndarray, directions: Directions) -> tuple[np.ndarray, np.ndarray]:
        """Half the discrepancy's expected second derivatives: along the directions, and in the locations."""

    def curvature(self, implied: np.ndarray, directions: Directions, pulls: np.ndarray) -> np.ndarray:
        """Half its actual second derivatives along straight directions, at these weighted residuals."""
        return self.information(implied, directions)[0]

    @abstractmethod
    def scores(self, implied: np.ndarray, directions: Directions, errors: np.ndarray) -> np.ndarray:
        """What each column of errors adds to the slopes of the directions and the locations."""

    @abstractmethod
    def srmr(self, implied: np.ndarray, locations: np.ndarray) -> float:
        """The root mean square of the standardised residuals, over those that lavaan counts."""


class CategoricalSummary(GroupSummary):
    """Polychoric correlations and thresholds, each weighted by the inverse of its sampling variance."""

    def __init__(self, moments: Moments) -> None:
        super().__init__(moments)
        responses, thresholds = moments.responses, moments.thresholds
        self.matrix, tables, variances = polychorics_with_influences(moments)
        self.size = responses.persons - 1
        known, (rows, columns) = variances > 0, np.tril_indices(responses.items, -1)
        self.entries, self._tables, self._known = (rows[known], columns[known]), tables, known

        self.owners, self._cuts = np.nonzero(np.isfinite(thresholds))
        self.locations = thresholds[self.owners, self._cuts]
        self._below = ndtr(self.locations)
        answered = moments.margins.sum(axis=1)[self.owners]
        # How fast the number of persons below each threshold grows with it.
        self._rates = answered * np.exp(-np.square(self.locations) / 2) / np.sqrt(2 * np.pi)
        threshold_variances = answered * self._below * (1 - self._below) / self._rates**2

        # As in a single group, the variances are taken with N - 1 in place of N.
        self._inflation = responses.persons / self.size
        self.weights = 1 / (self._inflation * np.concatenate([variances[known], threshold_variances]))
        self._entry_weights, self._location_weights = np.split(self.weights, [known.sum()])
        self._weight_matrix = pair_matrix(responses.items, self.entries, self._entry_weights)
        self._target = np.where(self._weight_matrix > 0, self.matrix, 0.0)

    def person_influences(self) -> np.ndarray:
        codes = self.responses.by_item
        on_pairs = influences(codes, self._tables, range(self.responses.persons))[self._known]
        own = codes[self.owners]
        surplus_below = (own <= self._cuts[:, None]) - self._below[:, None]
        on_cuts = np.where(own == MISSING, 0.0, surplus_below / self._rates[:, None])
        values = np.vstack([on_pairs, on_cuts], dtype=np.float32)
        values *= np.float32(np.sqrt(self._inflation))
        return values

    def misfit(self, implied: np.ndarray, locations: np.ndarray) -> Misfit:
        residuals, gaps = self._target - implied, self.locations - locations
        pulls, location_pulls = self._weight_matrix * residuals, self._location_weights * gaps
        return Misfit(float(np.vdot(pulls, residuals) / 2 + location_pulls @ gaps), pulls, location_pulls)

    def information(self, implied: np.ndarray, directions: Directions) -> tuple[np.ndarray, np.ndarray]:
        jacobian = Jacobian(directions, self.entries, np.sqrt(self._entry_weights))
        return jacobian.products(jacobian), np.diag(self._location_weights)

    def scores(self, implied: np.ndarray, directions: Directions, errors: np.ndarray) -> np.ndarray:
        weighted = Jacobian(directions, self.entries, self._entry_weights).transposed()
        of_entries, of_locations = np.split(errors, [len(self._entry_weights)])
        return np.vstack([weighted @ of_entries, self._location_weights[:, None] * of_locations])

    def srmr(self, implied: np.ndarray, locations: np.ndarray) -> float:
        residuals = (self.matrix - implied)[self.entries]
        return float(np.sqrt(residuals @ residuals / (len(residuals) + len(implied))))


class ContinuousSummary(GroupSummary):
    """Covariances and means under the normal likelihood. All groups share the `origins` and `units`."""

    def __init__(self, moments: Moments, origins: np.ndarray, units: np.ndarray) -> None:
        super().__init__(moments)
        self._covariances = Covariances(moments, units)
        self.matrix, self.entries = self._covariances.matrix, self._covariances.entries
        self.size = moments.responses.persons
        self.locations, self.owners = (origins - moments.means) / units, np.arange(len(units))
        self._likelihood = NormalLikelihood(self.matrix, self.size)

    def person_influences(self) -> np.ndarray:
        on_locations = -self._covariances.deviations / self.moments.pair_weights.diagonal()[:, None]
        return np.vstack([self._covariances.influences(), on_locations], dtype=np.float32)

    def misfit(self, implied: np.ndarray, locations: np.ndarray) -> Misfit:
        discrepancy = self._likelihood.discrepancy(implied)
        if not np.isfinite(discrepancy):
            return Misfit(np.inf, np.zeros_like(implied), np.zeros_like(locations))
        inverse, gaps = np.linalg.inv(implied), self.locations - locations
        weighted = inverse @ gaps
        pulls = inverse @ (self.matrix - implied) @ inverse + weighted[:, None] * weighted
        return Misfit(
            self.size * float(discrepancy + gaps @ weighted), self.size * pulls, self.size * weighted
        )

    def information(self, implied: np.ndarray, directions: Directions) -> tuple[np.ndarray, np.ndarray]:
        along = self._likelihood.information(implied, directions)
        return self.size * along, self.size * np.linalg.inv(implied)

    def curvature(self, implied: np.ndarray, directions: Directions, pulls: np.ndarray) -> np.ndarray:
        return self.size * self._likelihood.curvature(implied, directions, pulls / self.size)

    def scores(self, implied: np.ndarray, directions: Directions, errors: np.ndarray) -> np.ndarray:
        inverse = np.linalg.inv(implied)
        of_entries, of_locations = np.split(errors, [len(self.entries[0])])
        return self.size * np.vstack([entry_slopes(inverse, directions) @ of_entries, inverse @ of_locations])

    def expected_misfit(self, implied: np.ndarray, errors: np.ndarray) -> float:
        """The discrepancy that sampling alone would give if nothing were fitted."""
        inverse = np.linalg.inv(implied)
        of_entries, of_locations = np.split(errors, [len(self.entries[0])])
        in_locations = float(np.vdot(inverse @ of_locations, of_locations))
        return self.size * (expected_misfit(inverse, of_entries) + in_locations)

    def srmr(self, implied: np.ndarray, locations: np.ndarray) -> float:
        spreads = np.sqrt(self.matrix.diagonal())
        of_entries = ((self.matrix - implied) / np.outer(spreads, spreads))[self.entries]
        return float(np.sqrt(np.square(np.append(of_entries, (self.locations - locations) / spreads)).mean()))
