"""What one run computed, and what its user must hear about it."""

from collections import Counter
from collections.abc import Sequence

from simstudy.errors import listing
from simstudy.study.replicate import Block, RecipeResult


class _Failures:
    """By name: how many tries there were, how many failed, and why the first did."""

    def __init__(self) -> None:
        self.tried: Counter[str] = Counter()
        self.failed: Counter[str] = Counter()
        self._reasons: dict[str, str] = {}

    def add(self, name: str, results: Sequence[object]) -> None:
        """A result that is text is the reason for a failure."""
        self.tried[name] += len(results)
        if reasons := [result for result in results if isinstance(result, str)]:
            self.failed[name] += len(reasons)
            self._reasons.setdefault(name, reasons[0])

    def without_success(self) -> dict[str, list[str]]:
        """The names that never succeeded, by reason."""
        names: dict[str, list[str]] = {}
        for name, reason in self._reasons.items():
            if self.failed[name] == self.tried[name]:
                names.setdefault(reason, []).append(name)
        return names


class Tally:
    def __init__(self) -> None:
        self.data_sets = 0
        self._impossible_draws = 0
        self._recipes, self._measures = _Failures(), _Failures()

    def add(self, block: Block, outcomes: list[RecipeResult]) -> None:
        self.data_sets += len(block.replications)
        for position, measure in enumerate(block.measures):
            self._measures.add(measure.name, [outcome.values[position] for outcome in outcomes])
        if not block.addition:
            step = len(block.recipes)  # every outcome of a data set has its impossible draws
            self._impossible_draws += sum(outcome.impossible_draws for outcome in outcomes[::step])
            for position, recipe in enumerate(block.recipes):
                self._recipes.add("/".join(recipe.names), [o.error for o in outcomes[position::step]])

    def warnings(self) -> list[str]:
        failed, rows = self._recipes.failed.total(), self._recipes.tried.total()
        lines = []
        if failed:
            lines.append(
                f"{failed:,} of this run's {rows:,} rows have no answer, and count as wrong: see "
                "`simstudy status`."
            )
        for reason, names in self._recipes.without_success().items():
            lines.append(f"Every replication failed under {listing(names, 4)}. The first reason: {reason}")
        for reason, names in self._measures.without_success().items():
            lines.append(f"No row has a value of {listing(names, 4)}. The first reason: {reason}")
        if self._impossible_draws:
            lines.append(
                f"{self._impossible_draws:,} drawn populations were impossible, and were drawn again."
            )
        return lines
