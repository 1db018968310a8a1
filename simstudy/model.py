"""The factor model that populations draw, fits return and measures compare.

Item i has the standardised latent response y_i = sum_k loading_ik factor_k + error_i. A continuous item
reports y_i. Any other reports how many of its thresholds y_i exceeds.
"""

import copy
import math
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from simstudy.errors import InputError
from simstudy.group_differences import GroupDifferences
from simstudy.numerics.normals import standard_normal
from simstudy.responses import MISSING, Responses, read_only

Link = Literal["logistic", "normal"]
CountLevel = Literal["broad", "verdict", "narrow"]
LOGISTIC_SD = math.pi / math.sqrt(3)
MAX_CUTS = 126  # category codes are int8
_ROUNDING = 1e-9
_AS_TYPED = 1e-6  # how far a given matrix may be from symmetric, or its diagonal from 1
_NO_SKEW = 1e-6


class ImpossibleModel(InputError):
    """No population has these parameters: a communality is above 1, or the factors cannot so correlate."""


@dataclass(frozen=True, eq=False, init=False)
class FactorModel:
    """A common factor model for continuous, binary and ordered items. Its arrays are read-only copies.

    Parameters
    ----------
    loadings
        Items x factors, on the standardised latent responses. The major factors come first. Minor factors,
        testlets and dependent pairs are further columns.
    factor_correlations
        Of the leading factors. Those that it does not cover are independent, as are all if it is left out.
    thresholds
        Items x cuts, each row rising and padded with +inf; or one list of cuts for all items. An item
        without a finite cut is continuous, as are all if it is left out.
    link
        The distribution of the errors, "normal" or "logistic". Their variance is 1 - communality under both.
    guessing
        The lower asymptote, for all items or for each: the chance of the top category whatever the latent
        response. Continuous items are not guessed.
    dimensions
        The stated number of major dimensions. The default is the number of factors.
    skew
        The skewness of the major factors; or a list, for the leading factors. Correlations are unchanged.
    missing
        The chance that a response is missing completely at random, for all items or for each.
    booklets
        Items x booklets, true where a booklet holds an item. The persons are split evenly among them, in
        order. So with as many booklets as persons, this is a given pattern of answered items.
    names
        One per item. The default is item1, item2, ...
    broad, narrow
        The true counts at a broader and at a narrower level than `dimensions`, where there is one.

    Attributes
    ----------
    groups
        In a study with `groups`, how they differ from this model; otherwise None. `sample` draws no groups.

    Raises
    ------
    InputError
        If the parameters do not fit each other, or no population has them.
    """

    loadings: np.ndarray
    factor_correlations: np.ndarray
    thresholds: np.ndarray
    link: Link
    guessing: np.ndarray
    dimensions: int
    skew: np.ndarray
    missing: np.ndarray
    booklets: np.ndarray | None
    names: tuple[str, ...]
    broad: int | None
    narrow: int | None
    groups: GroupDifferences | None = field(default=None, init=False)

    def __init__(
        self,
        loadings: ArrayLike,
        factor_correlations: ArrayLike | None = None,
        thresholds: ArrayLike | None = None,
        link: Link = "normal",
        guessing: ArrayLike = 0.0,
        dimensions: int | None = None,
        skew: ArrayLike = 0.0,
        missing: ArrayLike = 0.0,
        booklets: ArrayLike | None = None,
        names: tuple[str, ...] | None = None,
        broad: int | None = None,
        narrow: int | None = None,
    ) -> None:
        loadings = np.array(loadings, dtype=float, order="C")
        if loadings.ndim != 2 or not len(loadings) or not np.isfinite(loadings).all():
            raise InputError("loadings should be finite numbers, in one row for each item.")
        items, factors = loadings.shape
        dimensions = factors if dimensions is None else dimensions
        if not isinstance(dimensions, int | np.integer) or not 0 <= dimensions <= factors:
            raise InputError(f"dimensions should be from 0 to the {factors} factors, but is {dimensions!r}.")
        if link not in ("normal", "logistic"):
            raise InputError(f"link should be 'normal' or 'logistic', but is {link!r}.")
        if names is not None and len(names) != items:
            raise InputError(f"names should name all {items} items, but has {len(names)}.")
        fields = {
            "loadings": loadings,
            "factor_correlations": _factor_correlations(factor_correlations, factors),
            "thresholds": _thresholds(thresholds, items),
            "link": link,
            "guessing": _chances("guessing", guessing, items),
            "dimensions": int(dimensions),
            "skew": _skewness(skew, int(dimensions), factors),
            "missing": _chances("missing", missing, items),
            "booklets": _booklets(booklets, items),
            "names": item_names(items) if names is None else tuple(names),
            "broad": _level_count("broad", broad, range(dimensions + 1)),
            "narrow": _level_count("narrow", narrow, range(dimensions, factors + 1)),
        }
        for name, value in fields.items():
            object.__setattr__(self, name, read_only(value) if isinstance(value, np.ndarray) else value)
        highest = int(self.communalities.argmax())
        if self.communalities[highest] > 1 + _ROUNDING:
            raise ImpossibleModel(
                f"{self.names[highest]} has a communality of {self.communalities[highest]:.4g}, and none can "
                "be above 1. Use lower loadings."
            )

    @property
    def items(self) -> int:
        return len(self.loadings)

    @cached_property
    def continuous(self) -> np.ndarray:
        """Which items have no threshold."""
        return read_only(~np.isfinite(self.thresholds).any(axis=1))

    @property
    def categories(self) -> int | None:
        """The most categories that an item has, or None if any item is continuous."""
        return None if self.continuous.any() else int(self._top_codes.max()) + 1

    @cached_property
    def orthogonal_loadings(self) -> np.ndarray:
        """The loadings on uncorrelated factors that imply the same correlations."""
        return read_only(self.loadings @ self._mixing)

    @cached_property
    def communalities(self) -> np.ndarray:
        """The share of each latent response's variance that all the factors explain, minor ones too."""
        return read_only(np.square(self.orthogonal_loadings).sum(axis=1))

    @cached_property
    def correlations(self) -> np.ndarray:
        """Items x items: the correlations of the latent responses."""
        matrix = self.orthogonal_loadings @ self.orthogonal_loadings.T
        np.fill_diagonal(matrix, 1.0)
        return read_only(matrix)

    @property
    def biased(self) -> np.ndarray:
        """Which items work differently in some of its `groups`."""
        return self.groups.biased if self.groups else np.zeros(self.items, dtype=bool)

    def with_groups(self, groups: GroupDifferences) -> Self:
        """The same model, as that from which these groups differ."""
        return self._changed(groups=groups)

    def at_level(self, level: CountLevel) -> Self:
        """The same model, with that level's true count as its `dimensions`."""
        count = {"broad": self.broad, "verdict": self.dimensions, "narrow": self.narrow}[level]
        return self if count is None else self._changed(dimensions=count)

    def mirrored(self, items: np.ndarray) -> Self:
        """The same model, with the responses to the marked items reversed. They must not be guessed."""
        # Unlike a minus sign, subtracting from 0 makes no -0.0.
        opposite = np.sort(np.where(self.thresholds < np.inf, 0 - self.thresholds, np.inf), axis=1)
        return self._changed(
            loadings=read_only(np.where(items[:, None], 0 - self.loadings, self.loadings)),
            thresholds=read_only(np.where(items[:, None], opposite, self.thresholds)),
            groups=self.groups and self.groups.mirrored(items),
        )

    def _changed(self, **fields: Any) -> Self:
        """An unchecked copy, without what was derived from the old fields."""
        twin = copy.copy(self)
        for name, member in vars(FactorModel).items():
            if isinstance(member, cached_property):
                vars(twin).pop(name, None)
        vars(twin).update(fields)
        return twin

    def sample(self, persons: int, rng: np.random.Generator) -> Responses:
        """Simulate a data set.

        Parameters
        ----------
        persons
            The sample size.
        rng
            The source of all randomness.

        Returns
        -------
        Responses
            Category codes from 0; or floats, if any item is continuous.
        """
        return self.respond(self.traits(persons, rng), rng)

    def traits(self, persons: int, rng: np.random.Generator) -> np.ndarray:
        """The first half of `sample`: factors x persons, each factor with mean 0 and variance 1."""
        sources = standard_normal(rng, (len(self.skew), persons))
        if self.skew.any():
            # Independent generators (Foldnes & Olsson, 2016): third cumulants add up as the weights' cubes.
            source_skews = np.linalg.lstsq(self._mixing**3, self.skew, rcond=1e-8)[0]
            for k in np.flatnonzero(np.abs(source_skews) > _NO_SKEW):
                # A standardised gamma variable. Its skewness is 2 / sqrt(shape).
                shape = 4 / source_skews[k] ** 2
                sources[k] = (rng.standard_gamma(shape, persons) - shape) * source_skews[k] / 2
        return sources if self._independent else self._mixing @ sources

    def trait_part(self, share: float, persons: int, rng: np.random.Generator) -> np.ndarray:
        """As `traits`, with this share of the variance. Parts whose shares make 1 add up to such traits."""
        # Gamma variables of one scale add up to another, and the smaller of them are more skewed.
        return math.sqrt(share) * self._changed(skew=self.skew / math.sqrt(share)).traits(persons, rng)

    def respond(self, traits: np.ndarray, rng: np.random.Generator) -> Responses:
        """The second half of `sample`: the responses of persons with these factor scores."""
        errors = self.errors(traits.shape[1], rng)
        return self.with_missing(self.complete_values(traits, errors, rng), rng)

    def errors(self, persons: int, rng: np.random.Generator) -> np.ndarray:
        """Items x persons: standardised errors."""
        shape = (self.items, persons)
        return standard_normal(rng, shape) if self.link == "normal" else _standard_logistic(shape, rng)

    def complete_values(
        self,
        traits: np.ndarray,
        errors: np.ndarray,
        rng: np.random.Generator,
        group: np.ndarray | None = None,
    ) -> np.ndarray:
        """Items x persons: the responses before any is missing. The `errors` are overwritten."""
        latent = errors
        latent *= np.sqrt(np.maximum(1 - self.communalities, 0))[:, None]
        latent += self.loadings @ traits
        if self.groups and group is not None:
            for item in range(self.items):
                latent[item] += self.groups.bias(item, traits, group)
        codes = self._categorise(latent, rng)
        if not self.continuous.any():
            return codes
        np.copyto(latent, codes, where=~self.continuous[:, None])
        return latent

    def with_missing(self, values: np.ndarray, rng: np.random.Generator) -> Responses:
        """The complete values, less those that are missing or in no booklet. They are overwritten."""
        persons = values.shape[1]
        absent = np.nan if self.continuous.any() else MISSING
        if self.missing.any():
            values[rng.random((self.items, persons)) < self.missing[:, None]] = absent
        if self.booklets is not None:
            booklet_of_person = np.arange(persons) * self.booklets.shape[1] // persons
            values[~self.booklets[:, booklet_of_person]] = absent
        return Responses(values, self.names)

    def _categorise(self, latent: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        codes = np.zeros(latent.shape, dtype=np.int8)
        for cut in self.thresholds.T:
            codes += (latent > cut[:, None]).view(np.int8)
        if self.guessing.any():
            guessed = rng.random(latent.shape) < self.guessing[:, None]
            np.maximum(codes, guessed * self._top_codes[:, None], out=codes)
        return codes

    @property
    def _top_codes(self) -> np.ndarray:
        return (self.thresholds < np.inf).sum(axis=1, dtype=np.int8)

    @cached_property
    def _independent(self) -> bool:
        return np.count_nonzero(self.factor_correlations) == len(self.factor_correlations)

    @cached_property
    def _mixing(self) -> np.ndarray:
        """The symmetric root of the factor correlations. Unlike Cholesky's, it exists if they reach 1."""
        mixing = np.eye(len(self.factor_correlations))
        if self._independent:
            return mixing
        correlated = np.flatnonzero(np.count_nonzero(self.factor_correlations, axis=1) > 1)
        block = np.ix_(correlated, correlated)
        values, vectors = np.linalg.eigh(self.factor_correlations[block])
        if values[0] < -_ROUNDING:
            raise ImpossibleModel(
                f"factor_correlations has the negative eigenvalue {values[0]:.3g}, so no factors can "
                "correlate like that. Move the correlations towards 0."
            )
        mixing[block] = (vectors * np.sqrt(np.where(values > _ROUNDING, values, 0))) @ vectors.T
        return mixing


@lru_cache(maxsize=64)
def item_names(items: int) -> tuple[str, ...]:
    return tuple(f"item{number + 1}" for number in range(items))


def _standard_logistic(shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    # Whole-array logarithms run in vector lanes, which `rng.logistic` does not.
    odds = rng.random(shape)
    np.maximum(odds, 2.0**-54, out=odds)  # a draw of exactly 0 has no logarithm
    odds /= 1 - odds
    np.log(odds, out=odds)
    odds *= 1 / LOGISTIC_SD
    return odds


def _level_count(keyword: str, given: int | None, allowed: range) -> int | None:
    if given is None:
        return None
    if not isinstance(given, int | np.integer) or given not in allowed:
        raise InputError(f"{keyword} should be from {allowed[0]} to {allowed[-1]}, but is {given!r}.")
    return int(given)


def _factor_correlations(given: ArrayLike | None, factors: int) -> np.ndarray:
    matrix = np.eye(factors)
    if given is None:
        return matrix
    leading = np.asarray(given, dtype=float)
    if leading.ndim != 2 or not leading.shape[0] == leading.shape[1] <= factors:
        raise InputError(f"factor_correlations should be a square matrix, for at most the {factors} factors.")
    symmetric = (np.abs(leading - leading.T) < _AS_TYPED).all()
    unit_diagonal = (np.abs(leading.diagonal() - 1) < _AS_TYPED).all()
    if not (symmetric and unit_diagonal):
        raise InputError("factor_correlations should be symmetric, with ones on the diagonal.")
    matrix[: len(leading), : len(leading)] = (leading + leading.T) / 2
    np.fill_diagonal(matrix, 1.0)
    return matrix


def _thresholds(given: ArrayLike | None, items: int) -> np.ndarray:
    cuts = np.array([] if given is None else given, dtype=float)
    if cuts.ndim == 1:
        cuts = np.tile(cuts, (items, 1))
    if cuts.ndim != 2 or len(cuts) != items or cuts.shape[1] > MAX_CUTS:
        raise InputError(
            f"thresholds should have a row of at most {MAX_CUTS} cuts for each of {items} items."
        )
    if np.isnan(cuts).any() or (cuts[:, 1:] < cuts[:, :-1]).any():
        raise InputError("thresholds should rise along each row. Pad a short row with +inf.")
    return cuts


def _chances(keyword: str, given: ArrayLike, items: int) -> np.ndarray:
    chances = np.asarray(given, dtype=float)
    if chances.shape not in ((), (items,)) or not 0 <= chances.min() <= chances.max() < 1:
        raise InputError(f"{keyword} should be from 0 to below 1: one number, or one for each item.")
    return np.full(items, chances)


def _skewness(given: ArrayLike, dimensions: int, factors: int) -> np.ndarray:
    leading = np.asarray(given, dtype=float)
    if leading.ndim == 0:
        leading = np.full(dimensions, leading)
    if leading.ndim != 1 or len(leading) > factors or not np.isfinite(leading).all():
        raise InputError(f"skew should be one number, or a list for at most the {factors} factors.")
    return np.concatenate([leading, np.zeros(factors - len(leading))])


def _booklets(given: ArrayLike | None, items: int) -> np.ndarray | None:
    if given is None:
        return None
    booklets = np.array(given, dtype=bool)
    if booklets.ndim != 2 or len(booklets) != items or not booklets.size:
        raise InputError(f"booklets should have a row for each of {items} items, and a column a booklet.")
    return booklets
