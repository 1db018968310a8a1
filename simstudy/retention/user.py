"""A user's function as a rule: `function(evidence, **options)` returns the number of dimensions."""

from numbers import Integral
from typing import ClassVar

from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.methods import UserMethod
from simstudy.retention.base import Decision, Rule


class UserRule(UserMethod, Rule):
    title: ClassVar[str] = "the user's rule"

    @property
    def slow(self) -> bool:
        return True

    def decide(self, evidence: Evidence) -> Decision:
        answer = self.call(evidence.private())
        if not isinstance(answer, Integral) or not 0 <= int(answer) <= evidence.items:
            raise MethodError(
                f"{self.method} returned {answer!r:.40}, not a whole number from 0 to the items"
            )
        return Decision(int(answer))
