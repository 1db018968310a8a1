"""What every retention rule is and returns."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from simstudy.correlations.base import Estimator
from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.methods import Method
from simstudy.model import CountLevel, FactorModel
from simstudy.smoothers.base import Smoother

# Eigenvalues that are equal but for rounding are a tie, and a tie retains nothing.
TIE = 1e-9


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
    probabilities
        Of 0, 1, 2, ... dimensions, if the rule gives any.
    caveats
        Sentences on why this answer deserves less trust than usual.
    model
        The fitted model with that many dimensions, if the rule gives it.
    styles
        How many further factors the rule found to be response styles, and did not count.
    """

    dimensions: int
    observed: np.ndarray | None = None
    threshold: np.ndarray | None = None
    draws: np.ndarray | None = None
    at_limit: bool = False
    probabilities: np.ndarray | None = None
    caveats: tuple[str, ...] = ()
    model: FactorModel | None = None
    styles: int = 0

    @classmethod
    def leading(
        cls, observed: np.ndarray, threshold: np.ndarray, draws: np.ndarray | None = None
    ) -> "Decision":
        """Count the leading values above their threshold, stopping at the first that is not."""
        above = observed > threshold + TIE
        first_below = int(above.argmin())  # 0 if there is none
        return cls(len(above) if above[first_below] else first_below, observed, threshold, draws)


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
    def ignores_groups(self) -> bool:
        """Whether it would take the differences between groups for structure. It then gives no answer."""
        return False

    @property
    def needs_simple_sample(self) -> bool:
        """Whether it cannot allow for weights or clusters. It then gives no answer where there are any."""
        return False

    @property
    def scored_level(self) -> CountLevel:
        """The level whose true count a study compares its answer with."""
        return "verdict"

    def decide(self, evidence: Evidence) -> Decision:
        """The rule itself. Callers use `answer`, which checks the data first and keeps the result."""
        raise NotImplementedError

    def brief(self, evidence: Evidence) -> Decision:
        """A decision with the count of `answer`. A rule may leave out the grounds, if that saves time."""
        return self.answer(evidence)

    def answer(self, evidence: Evidence) -> Decision:
        """The decision, made once for all the recipes that cannot differ in it."""
        if self.ignores_groups and evidence.grouped:
            raise MethodError("it cannot take out the means of groups")
        if self.needs_simple_sample and not evidence.simple_random:
            raise MethodError("it cannot allow for weights or clusters")
        key: tuple[str, ...] = (self.identity,)
        if self.reads_matrix:
            key += (evidence.estimator.identity,)
            # Where nothing was smoothed, a quick rule gives the same answer under every smoother.
            if evidence.spectrum is not evidence.unsmoothed or self.slow:
                key += (evidence.smoother.identity,)
        return evidence.once(key, lambda: self.decide(evidence))


def require_partial_correlations(evidence: Evidence) -> None:
    if evidence.spectrum.indefinite:
        raise MethodError("an indefinite matrix has no partial correlations; choose a smoother")


@dataclass(frozen=True)
class Recipe:
    """One way from responses to a number of dimensions."""

    estimator: Estimator
    smoother: Smoother
    rule: Rule

    @property
    def names(self) -> tuple[str, str, str]:
        return self.estimator.name, self.smoother.name, self.rule.name

    def view(self, evidence: Evidence) -> Evidence:
        return evidence.under(self.estimator, self.smoother)

    def decide(self, evidence: Evidence) -> Decision:
        return self.rule.answer(self.view(evidence))
