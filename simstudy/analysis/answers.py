"""What each rule says."""

from copy import deepcopy
from dataclasses import dataclass

from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.retention.base import Decision, Rule


@dataclass(frozen=True)
class Step:
    """One dimension's test. It is `close` if `observed` is within one SD of the reference draws of the
    `threshold` or, without draws, within the rule's own margin. `reached_by` is the share of those draws
    that reach `observed`."""

    dimension: int
    observed: float
    threshold: float
    kept: bool
    close: bool
    reached_by: float | None


@dataclass(frozen=True, eq=False)
class Answer:
    """What one rule says, or why it says nothing."""

    rule: Rule
    decision: Decision | None
    error: str | None = None

    @classmethod
    def of(cls, rule: Rule, evidence: Evidence) -> "Answer":
        try:
            # A copy, because reference draws may be shared with later analyses.
            return cls(rule, deepcopy(rule.answer(evidence)))
        except MethodError as error:
            return cls(rule, None, str(error))

    @property
    def dimensions(self) -> int | None:
        return self.decision.dimensions if self.decision else None

    @property
    def steps(self) -> list[Step]:
        """Each dimension that was kept, and the first that was not."""
        decision = self.decision
        if decision is None or decision.observed is None or decision.threshold is None:
            return []
        tested = min(decision.dimensions + 1, len(decision.observed), len(decision.threshold))
        steps = []
        for k in range(tested):
            observed, threshold = float(decision.observed[k]), float(decision.threshold[k])
            if decision.draws is None:
                margin, reached_by = self.rule.close_margin * abs(threshold), None
            else:
                draws = decision.draws[:, k]
                margin, reached_by = draws.std(), float((draws >= observed).mean())
            close = bool(abs(observed - threshold) < margin)
            steps.append(Step(k + 1, observed, threshold, k < decision.dimensions, close, reached_by))
        return steps
