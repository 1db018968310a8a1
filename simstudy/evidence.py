"""One data set, and all that is derived from it: lazily, and once. It holds no truth.

Studies and `analyze` both go through `Evidence`, so a study vouches for the code that users run.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from simstudy.correlations import Estimator, Pearson
from simstudy.correlations.base import Estimate
from simstudy.errors import MethodError, listing
from simstudy.model import item_names
from simstudy.moments import Moments
from simstudy.numerics import seeds
from simstudy.numerics.eigen import eigenvalues, leading_above
from simstudy.numerics.global_generators import for_data_set
from simstudy.numerics.spectrum import Spectrum
from simstudy.numerics.work import Work
from simstudy.responses import Responses, read_only
from simstudy.smoothers import BentlerYuan, Smoother
from simstudy.smoothers.base import Repair
from simstudy.survey import as_simple_sample

T = TypeVar("T")
_PEARSON, _BENTLER_YUAN, _ONE_THREAD = Pearson(), BentlerYuan(), Work()
_FEWEST_PERSONS = 3  # that can have a correlation


@dataclass(eq=False)
class Evidence:
    """A data set as one estimator and one smoother see it. `under` gives the view of another pair.

    Attributes
    ----------
    source
        The responses to the items that vary, or a given correlation matrix.
    kept, names
        Which of the original items those are, and what they are called.
    persons
        The size of a simple random sample without groups that would hold as much evidence.
    seed, shared_seed
        This data set's own; and that of the references which depend only on its sizes.
    tight
        Solve to rounding error. Otherwise solve only as far as a count of dimensions needs.
    """

    source: Responses | np.ndarray
    kept: np.ndarray
    names: tuple[str, ...]
    persons: int
    seed: int
    shared_seed: int
    tight: bool = True
    work: Work = _ONE_THREAD
    estimator: Estimator = _PEARSON
    smoother: Smoother = _BENTLER_YUAN
    _derived: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    _streams: dict[object, np.random.Generator] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, responses: Responses, seed: int, shared_seed: int, **settings: Any) -> "Evidence":
        """The evidence of the items that vary."""
        kept = read_only(responses.varying())
        data = responses.select(kept)
        evidence = cls(data, kept, data.names, data.effective_persons, seed, shared_seed, **settings)
        return evidence._at_effective_size()

    @classmethod
    def of_matrix(
        cls, matrix: np.ndarray, persons: int, seed: int, names: tuple[str, ...] = (), **settings: Any
    ) -> "Evidence":
        kept = np.ones(len(matrix), dtype=bool)
        return cls(matrix, kept, names or item_names(len(matrix)), persons, seed, seed, **settings)

    def __getstate__(self) -> dict[str, Any]:
        """Without what can be derived again, or belongs to one process."""
        return vars(self) | {"_derived": {}, "work": _ONE_THREAD}

    def under(self, estimator: Estimator, smoother: Smoother) -> "Evidence":
        """The view of this pair. All views of one data set share what has been derived from it."""
        return Evidence(
            self.source,
            self.kept,
            self.names,
            self.persons,
            self.seed,
            self.shared_seed,
            self.tight,
            self.work,
            estimator,
            smoother,
            self._derived,
        )

    def among(self, persons: np.ndarray) -> "Evidence":
        """This view of some of the persons, by their numbers. Every item must still vary."""
        data = self.data.take(persons)
        return replace(self, source=data, persons=data.effective_persons, _derived={})._at_effective_size()

    def _at_effective_size(self) -> "Evidence":
        """With `persons` divided by the design effect. It keeps the moments that this took."""
        if self.simple_random or not self.items:
            return self
        assert isinstance(self.source, Responses)
        moments = self._derived["moments"] = Moments(self.source)
        return replace(self, persons=max(round(self.source.persons / moments.design_effect), _FEWEST_PERSONS))

    def private(self) -> "Evidence":
        """This view for a user's function, with random streams and arrays of its own."""
        return _PrivateEvidence(*(getattr(self, each.name) for each in fields(self) if each.init))

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, or what it gave or raised before. `key` holds the value of each method involved."""
        if key not in self._derived:
            try:
                self._derived[key] = compute()
            except MethodError as error:
                self._derived[key] = type(error)(*error.args)  # without the traceback, which holds arrays
            except np.linalg.LinAlgError as error:
                self._derived[key] = MethodError(str(error))
        found = self._derived[key]
        if isinstance(found, MethodError):
            raise type(found)(*found.args)
        return found

    def random(self, *purpose: object) -> np.random.Generator:
        """A stream that depends only on the data set's seed and on `purpose`. It runs on from call to
        call, and starts afresh in each view, so that one rule's draws cannot change another's."""
        if purpose not in self._streams:
            self._streams[purpose] = seeds.stream(self.seed, *purpose)
        return self._streams[purpose]

    @property
    def has_responses(self) -> bool:
        return isinstance(self.source, Responses)

    @property
    def grouped(self) -> bool:
        """Whether all that is derived holds within groups. `persons` then counts what their means leave."""
        return isinstance(self.source, Responses) and self.source.grouped

    @property
    def simple_random(self) -> bool:
        """Whether it has no weights and no clusters."""
        return not isinstance(self.source, Responses) or self.source.simple_random

    @property
    def items(self) -> int:
        return self.source.items if isinstance(self.source, Responses) else len(self.source)

    @property
    def data(self) -> Responses:
        if not isinstance(self.source, Responses):
            raise MethodError("it needs the responses, not only their matrix")
        if self.items < 2:
            raise MethodError("fewer than two items vary, so there is nothing to correlate")
        return self.source

    @property
    def responses(self) -> np.ndarray:
        """A copy, as persons x items with NaN for a missing response, and less the means of any groups."""
        values = self.data.as_floats()
        if self.grouped:
            values = values - self.moments.group_means[:, self.data.groups]
        return values.T.copy()

    @property
    def weights(self) -> np.ndarray:
        """A copy of each person's sampling weight. Their mean is 1."""
        return self.data.person_weights.copy()

    @property
    def clusters(self) -> np.ndarray:
        """A copy of each person's cluster, from 0. Without clusters, each person is one."""
        return np.arange(self.data.persons) if self.data.clusters is None else self.data.clusters.copy()

    @property
    def template(self) -> Responses:
        """What simulated data sets take their size, margins, gaps and groups from."""
        if self.simple_random:
            return self.data
        rng = seeds.stream(self.seed, "template")
        return self.once("template", lambda: as_simple_sample(self.data, self.persons, rng))

    @property
    def moments(self) -> Moments:
        return self.once("moments", lambda: Moments(self.data))

    @property
    def pairwise(self) -> Estimate:
        """The correlations before smoothing, within any groups, with NaN for a pair that has none."""
        return self.once(("pairwise", self.estimator.identity), self._pairwise)

    @property
    def estimate(self) -> Estimate:
        """The same, or a `MethodError` if a pair has none."""
        estimate = self.pairwise
        if np.isnan(estimate.matrix.sum()):
            raise MethodError(_why_undefined(estimate.matrix, self.moments))
        return estimate

    @property  # Python 3.11's cached_property holds one lock for all instances, and threads could deadlock
    def unsmoothed(self) -> Spectrum:
        return self.once(("unsmoothed", self.estimator.identity), lambda: Spectrum(self.estimate.matrix))

    @property
    def repair(self) -> Repair:
        return self.once(("repair", self.estimator.identity, self.smoother.identity), self._repair)

    @property
    def spectrum(self) -> Spectrum:
        return self.repair.spectrum

    @property
    def matrix(self) -> np.ndarray:
        """A copy of the correlation matrix, after smoothing."""
        return self.spectrum.matrix.copy()

    @property
    def eigenvalues(self) -> np.ndarray:
        """A copy of its eigenvalues, largest first."""
        return self.spectrum.values.copy()

    @property
    def fell_back(self) -> bool:
        """Whether the matrix has been smoothed, and the fast solver handed over to cvxpy."""
        repair = self._derived.get(("repair", self.estimator.identity, self.smoother.identity))
        return isinstance(repair, Repair) and repair.fallback

    def leading_above(self, thresholds: np.ndarray) -> int:
        """How many leading eigenvalues exceed their thresholds. Unless `tight`, the matrix is smoothed only
        if the smoother's brackets leave that open."""
        if not self.tight and self.unsmoothed.indefinite:
            for lower, upper in self.smoother.brackets(self.unsmoothed):
                count = leading_above(lower, thresholds)
                # Thresholds fall, and the brackets hold only above 1.
                if count < self.items and thresholds[count] > 1 and leading_above(upper, thresholds) == count:
                    return count
        return leading_above(self.spectrum.matrix, thresholds)

    def smooth(self, spectrum: Spectrum, tight: bool) -> Repair:
        """Any matrix of these items, under this view's smoother."""
        if not spectrum.indefinite:
            return Repair(spectrum)
        responses = self.data if self.has_responses else None
        with for_data_set(self.seed):
            return self.smoother.for_items(responses, self.kept).apply(spectrum, tight)

    def _repair(self) -> Repair:
        return self.smooth(self.unsmoothed, self.tight)

    def _pairwise(self) -> Estimate:
        if isinstance(self.source, np.ndarray):
            return Estimate(self.source)
        with for_data_set(self.seed):
            estimate, skipped = self.estimator.estimate(self.data), self.data.skipped
        if skipped is None:
            return estimate
        # An estimator that fills empty cells has made up a value for these pairs.
        return replace(estimate, matrix=np.where(skipped | skipped.T, np.nan, estimate.matrix))


class _PrivateEvidence(Evidence):
    """It keeps its copies, so that a function can edit one in place and read it again."""

    @cached_property
    def responses(self) -> np.ndarray:
        return super().responses

    @cached_property
    def matrix(self) -> np.ndarray:
        return super().matrix

    @cached_property
    def eigenvalues(self) -> np.ndarray:
        return eigenvalues(self.matrix)


def _why_undefined(matrix: np.ndarray, moments: Moments) -> str:
    """The message that names the pairs with NaN, and the cause for the first."""
    responses = moments.responses
    pairs = np.argwhere(np.isnan(np.triu(matrix, 1)))
    first, second = (responses.names[i] for i in pairs[0])
    both = int(moments.pair_persons[*pairs[0]])
    cause = f"nobody answered both {first} and {second}"
    if both:
        where = " within the groups of" if responses.grouped else " among"
        cause = f"{first} and {second} do not both vary{where} the {both} who answered both"
    others = [f"{responses.names[i]} and {responses.names[j]}" for i, j in pairs[1:]]
    nor_others = f" (nor do {listing(others, 3)})" if others else ""
    return f"{cause}, so they have no correlation{nor_others}"
