"""Factor models with 0, 1, 2, ... factors, for any kind of item. docs/verdict.md has the method."""

from simstudy.fitting.ladder.moments import Moments
from simstudy.fitting.ladder.rungs import Ladder, Rung

__all__ = ["Ladder", "Moments", "Rung"]
