"""The models in turn: each starts from the one below and from what that left unexplained."""

from functools import cached_property

import numpy as np

from simstudy.fitting.ladder.descent import fit
from simstudy.fitting.ladder.discrepancy import implied_moments
from simstudy.fitting.ladder.score_moments import ScoreMoments
from simstudy.model import FactorModel
from simstudy.numerics.eigen import eigenpairs

_THIN_OVERLAP = 0.05  # of a pair's persons: with less, the items may hang together only as a chain
_STEEPEST_START = 2.0  # a rare item's residuals would otherwise start it where the discrepancy is flat
# The prior holds a Heywood case above the first, even with 100 persons. Under the vague prior it passes
# the second, and an item that is merely very reliable stays where it was.
_SUSPECT_COMMUNALITY, _BOUND_COMMUNALITY = 0.7, 0.98
_VAGUE_SLOPE_SD = 50.0


class Rung:
    """A fitted model, and its misfit.

    Attributes
    ----------
    slopes
        Factors x items: the parameters that were fitted.
    loadings
        Items x factors, unrotated, on the standardised latent responses.
    standardised
        The whitened residuals as z scores: zero on the diagonal, and for a pair that nobody answered.
    chi
        The sum of their squares over all pairs. It is near `degrees_of_freedom` if the model is true.
    """

    def __init__(self, moments: ScoreMoments, slopes: np.ndarray) -> None:
        self._moments, self.slopes = moments, slopes
        loadings, self._implied, _ = implied_moments(slopes, moments.hermite, moments.attenuation)
        self.loadings = loadings.T
        self.communalities = np.vecdot(self.loadings, self.loadings)
        values, vectors = eigenpairs(self._implied)
        self._whitening = (vectors.T / np.sqrt(values)) @ vectors
        self._whitened = self._whitening @ (moments.matrix - self._implied) @ self._whitening
        errors = np.sqrt(np.where(moments.paired, moments.variances(self._whitening), np.inf))
        self.standardised = self._whitened / errors
        self.chi = float(np.vdot(self.standardised, self.standardised)) / 2
        self.loadings.flags.writeable = self.standardised.flags.writeable = False

    @property
    def degrees_of_freedom(self) -> int:
        items, factors = self.loadings.shape
        return self._moments.pairs - items * factors + factors * (factors - 1) // 2

    @property
    def residuals(self) -> np.ndarray:
        """Observed minus implied Pearson correlations, with NaN for a pair that nobody answered."""
        overlap = self._moments.overlap
        return (self._moments.matrix - self._implied) / np.where(overlap > 0, overlap, np.nan)

    @cached_property
    def residual_spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """The eigenvalues of `standardised`, and its eigenvectors as rows."""
        return eigenpairs(self.standardised)

    @cached_property
    def largest_square(self) -> float:
        """What the worst pair adds to `chi`."""
        return float(np.square(self.standardised).max())

    def with_one_more_factor(self) -> np.ndarray:
        """Slopes to start the next model from."""
        direction = self.residual_spectrum[1][0]
        size = max(direction @ self._whitened @ direction, 1 / np.sqrt(self._moments.persons))
        loadings = np.sqrt(size) * (self._implied @ (self._whitening @ direction)) / self._moments.hermite[0]
        slopes = loadings / np.sqrt(1 - self.communalities)
        return np.vstack([self.slopes, slopes.clip(-_STEEPEST_START, _STEEPEST_START)])


class Ladder:
    """Models are fitted when they are first asked for."""

    def __init__(self, moments: ScoreMoments) -> None:
        self.moments = moments
        self._rungs = [Rung(moments, np.empty((0, moments.items)))]

    @cached_property
    def limit(self) -> int:
        """The fewest factors that leave no degree of freedom, so that more could explain nothing."""
        items, pairs = self.moments.items, self.moments.pairs
        return next(k for k in range(1, items) if items * k - k * (k - 1) // 2 >= pairs)

    def rung(self, factors: int) -> Rung:
        while len(self._rungs) <= factors:
            self._rungs.append(self._above(self._rungs[-1]))
        return self._rungs[factors]

    def _above(self, below: Rung) -> Rung:
        """The model with one more factor."""
        moments = self.moments
        rung = Rung(moments, fit(moments, below.with_one_more_factor()))
        if moments.overlap.min() > _THIN_OVERLAP:
            return rung
        # Along a chain of booklets a factor can come out reflected, which no small step undoes. With a
        # factor to spare it can turn round.
        roomy = fit(moments, rung.with_one_more_factor())
        axes = eigenpairs(roomy @ roomy.T)[1][:-1]
        return min(rung, Rung(moments, fit(moments, axes @ roomy)), key=lambda fitted: fitted.chi)

    def model(self, factors: int) -> FactorModel:
        return FactorModel(self.rung(factors).loadings, thresholds=self.moments.thresholds)

    def at_bound(self, factors: int) -> np.ndarray:
        """Which items' communalities only the prior keeps from reaching 1: the Heywood cases."""
        rung = self.rung(factors)
        high = rung.communalities > _SUSPECT_COMMUNALITY
        if not high.any():
            return high
        lengths = np.square(fit(self.moments, rung.slopes, _VAGUE_SLOPE_SD)).sum(axis=0)
        return high & (lengths / (1 + lengths) > _BOUND_COMMUNALITY)

    def gain(self, dimension: int) -> float:
        """The misfit that this dimension removes, where a dimension of noise removes about 1."""
        if dimension > self.limit:
            return 0.0
        removed = self.rung(dimension - 1).chi - self.rung(dimension).chi
        return removed / (2 * (self.moments.items - dimension + 1))
