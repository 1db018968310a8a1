"""What every fault is."""

from typing import Any

import numpy as np

from simstudy.errors import MethodError
from simstudy.methods import Method
from simstudy.populations.faults.administration import Administration


def definition_as_stated(method: Method) -> dict[str, Any]:
    """Its `definition` without the defaults, so that a new setting does not set a stored study apart."""
    settings = method.model_dump(mode="json", exclude={"label"}, exclude_defaults=True)
    return {**settings, "method": method.method, "version": method.version}


class Fault(Method):
    def apply(self, given: Administration, rng: np.random.Generator) -> Administration:
        """A copy of the administration with this fault, or a `MethodError` if it cannot have it."""
        raise NotImplementedError

    @property
    def items_needed(self) -> int:
        """The fewest items that its settings fit."""
        return 0

    def refusal(self, reason: str) -> MethodError:
        """The error to raise for data that cannot have this fault."""
        return MethodError(f"the fault {self.name} {reason}")

    def definition(self) -> dict[str, Any]:
        return definition_as_stated(self)
