"""What every retention rule is, sees and returns."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from simstudy.correlations.base import Estimator
from simstudy.methods import Method
from simstudy.numerics import seeds
from simstudy.numerics.spectrum import Spectrum
from simstudy.retention.references import References
from simstudy.smoothers.base import Context, Smoother

# Eigenvalues that are equal but for rounding are a tie, and a tie retains nothing.
TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that a rule may know about one data set. The truth and the design are not part of it."""

    spectrum: Spectrum
    estimator: Estimator
    smoother: Smoother
    context: Context
    references: References

    @property
    def matrix(self) -> np.ndarray:
        """The correlation matrix, after smoothing."""
        return self.spectrum.matrix

    @property
    def eigenvalues(self) -> np.ndarray:
        """Largest first."""
        return self.spectrum.values

    @property
    def persons(self) -> int:
        return self.references.persons

    @property
    def responses(self) -> np.ndarray:
        """Persons x items, with NaN for a missing response."""
        return self.references.data.as_floats().T

    def random(self, *purpose: object) -> np.random.Generator:
        """A random stream that depends only on the data set's seed and on `purpose`."""
        return seeds.stream(self.references.seed, *purpose)


@dataclass(frozen=True, eq=False)
class Decision:
    """A rule's answer and its grounds.

    Attributes
    ----------
    observed, threshold
        The rule's statistic for dimension 1, 2, ..., and the value that it had to exceed.
    draws
        Draws x dimensions: the statistic in the reference data, if the rule simulates any.
    at_limit
        The rule stopped at the most dimensions that it can try, so there may be more.
    """

    dimensions: int
    observed: np.ndarray | None = None
    threshold: np.ndarray | None = None
    draws: np.ndarray | None = None
    at_limit: bool = False

    @classmethod
    def leading(
        cls, observed: np.ndarray, threshold: np.ndarray, draws: np.ndarray | None = None
    ) -> "Decision":
        """Count the leading values above their threshold, stopping at the first that is not."""
        above = observed > threshold + TIE
        first = int(above.argmin())
        return cls(len(above) if above[first] else first, observed, threshold, draws)


class Rule(Method):
    title: ClassVar[str]
    statistic: ClassVar[str] = "eigenvalue"
    # Without reference draws, a decision is a close call within this share of its threshold.
    close_margin: ClassVar[float] = 0.05
    # A rule that reads only the responses is run once for a data set, and no smoother can make it fail.
    reads_matrix: ClassVar[bool] = True

    @property
    def needs_responses(self) -> bool:
        return not self.reads_matrix

    @property
    def slow(self) -> bool:
        """Whether it simulates or fits models for every data set. Studies then save smaller blocks."""
        return self.needs_responses

    @property
    def reads_axes(self) -> bool:
        """Whether the shared reference draws need principal-axis eigenvalues too."""
        return False

    def decide(self, evidence: Evidence) -> Decision:
        raise NotImplementedError
