"""A user's function as a rule: `function(evidence, **options)` returns the number of dimensions."""

from numbers import Integral
from typing import Any, ClassVar

from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.methods import UserMethod
from simstudy.numerics import seeds
from simstudy.retention.base import Decision, Rule

_COSTLY_PARTS = ("matrix", "eigenvalues", "responses", "weights", "clusters")


class UserRule(UserMethod, Rule):
    title: ClassVar[str] = "the user's rule"
    may_be_in_r: ClassVar[bool] = True

    @property
    def slow(self) -> bool:
        return True

    def answer(self, evidence: Evidence) -> Decision:
        """The decision, kept without a look at the matrix, which may be neither needed nor possible."""
        key = (self.identity, evidence.estimator.identity, evidence.smoother.identity)
        return evidence.once(key, lambda: self.decide(evidence))

    def decide(self, evidence: Evidence) -> Decision:
        argument = self._for_r(evidence.private()) if self.in_r else evidence.private()
        try:
            answer = self.call(argument, seed=seeds.derive(evidence.seed, "rule"))
        except MethodError as error:
            _blame_the_matrix(error, evidence)
            raise
        if not isinstance(answer, Integral) or not 0 <= int(answer) <= evidence.items:
            raise MethodError(
                f"{self.method} returned {answer!r:.40}, not a whole number from 0 to the items"
            )
        return Decision(int(answer))

    def _for_r(self, evidence: Evidence) -> dict[str, Any]:
        """The parts that the R function may read, and for the others why they are absent."""
        parts: dict[str, Any] = {
            "persons": int(evidence.persons),
            "items": evidence.items,
            "names": evidence.names,
        }
        absent = {}
        for name in _COSTLY_PARTS:
            if not self.r_function.may_read(name):
                absent[name] = f"read this part as evidence${name}, in the rule's own body"
                continue
            try:
                parts[name] = getattr(evidence, name)
            except MethodError as error:
                absent[name] = str(error)
        if "clusters" in parts:
            parts["clusters"] += 1  # as an index, R would drop a 0 without a word
        return {"parts": parts, "absent": absent}


def _blame_the_matrix(error: MethodError, evidence: Evidence) -> None:
    """If a function failed because there was no matrix to read, raise that failure, as any rule would."""
    try:
        _ = evidence.spectrum
    except MethodError as cause:
        if _on_one_line(cause) in _on_one_line(error):
            raise cause from None


def _on_one_line(error: MethodError) -> str:
    return " ".join(str(error).split())
