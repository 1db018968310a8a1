"""A user's function as a rule: `function(evidence, **options)` returns the number of dimensions."""

from dataclasses import replace
from numbers import Integral
from typing import ClassVar

from simstudy.errors import MethodError
from simstudy.methods import UserMethod
from simstudy.numerics.spectrum import Spectrum
from simstudy.retention.base import Decision, Evidence, Rule


class UserRule(UserMethod, Rule):
    title: ClassVar[str] = "the user's rule"

    @property
    def slow(self) -> bool:
        return True

    def decide(self, evidence: Evidence) -> Decision:
        # Its own copy, so that it cannot change what the other rules see.
        answer = self.call(replace(evidence, spectrum=Spectrum(evidence.matrix.copy())))
        if not isinstance(answer, Integral) or not 0 <= int(answer) <= len(evidence.matrix):
            raise MethodError(
                f"{self.method} returned {answer!r:.40}, not a whole number from 0 to the items"
            )
        return Decision(int(answer))
