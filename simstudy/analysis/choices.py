"""What a user may choose for an analysis, and the methods that follow from that and from the data."""

from collections.abc import Sequence
from dataclasses import dataclass

from simstudy.correlations import ESTIMATORS, Estimator
from simstudy.errors import InputError
from simstudy.responses import Responses
from simstudy.retention import RULES, Parallel, RevisedParallel, Rule
from simstudy.smoothers import SMOOTHERS, Smoother


@dataclass(frozen=True)
class Choices:
    """None leaves the choice to the data."""

    estimator: str | None = None
    zero_cells: str = "capped"
    smoother: str = "bentler_yuan"
    rule: str | None = None
    rules: Sequence[str] = ()
    reference: str | None = None
    draws: int = 1000
    percentile: float | str = 95.0
    seed: int = 1
    components: int | None = None
    cutoff: float = 0.4
    group: str | None = None
    outcome: str | None = None

    def __post_init__(self) -> None:
        if not 0 < self.cutoff <= 1:
            raise InputError(f"--cutoff is a loading, above 0 and up to 1, but is {self.cutoff}.")
        if self.components is not None and (self.components < 0 or self.components % 1):
            raise InputError(f"--components should be a whole number from 0, but is {self.components}.")

    def build_estimator(self, name: str) -> Estimator:
        return ESTIMATORS.build(name, **({"zero_cells": self.zero_cells} if name == "tetrachoric" else {}))

    def build_smoother(self) -> Smoother:
        return SMOOTHERS.build(self.smoother, **({"indefinite": "keep"} if self.smoother == "none" else {}))

    def build_rules(self, responses: Responses | None, items: int) -> list[Rule]:
        """The verdict's rule first. Unless some are named, every rule that suits the data follows."""
        categories = responses.categories if responses else None
        verdict = self.rule or ("likelihood" if categories == 2 else "parallel")
        asked = [verdict, *self.rules, "parallel"]  # the scree plot is drawn against parallel analysis
        rules = []
        for name in dict.fromkeys(asked if self.rules else [*asked, *RULES.members]):
            rule = self._build_rule(name, responses)
            reason = rule.unsuited(items, categories)
            if rule.needs_responses and responses is None:
                reason = "as chosen needs the responses. For a matrix, use parallel with the normal reference"
            if reason and name in asked:
                raise InputError(f"The rule {name} {reason}.")
            if not reason:
                rules.append(rule)
        return rules

    def _build_rule(self, name: str, responses: Responses | None) -> Rule:
        reference = self.reference or ("permutation" if responses else "normal")
        if reference == "bootstrap" and self.group:
            raise InputError(
                "The bootstrap reference ignores groups. With --group, use permutation or normal."
            )
        rule = RULES.build(name)
        if isinstance(rule, Parallel):
            return RULES.build(name, reference=reference, draws=self.draws, percentile=self.percentile)
        if isinstance(rule, RevisedParallel):
            return RULES.build(name, draws=min(self.draws, rule.draws), percentile=self.percentile)
        return rule
