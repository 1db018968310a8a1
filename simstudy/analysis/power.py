"""What this sample could have shown: the verdict's rule, in studies of the fitted model."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Any, Literal

from simstudy.analysis.power_study import Case, PowerStudy
from simstudy.numerics.work import Work

TARGET = 0.8
_BATCH = 20  # replications between looks: so many, all right, are just clear of the target
_CLEAR_GAP = 2.33  # standard errors: the other replications overturn such a gap about once in a hundred
SIZES = (50, 70, 100, 150, 200, 300, 500, 700, 1000, 1500, 2000, 3000, 5000, 7000, 10_000)

Limit = Literal["fitted", "further", "both"]


@dataclass(frozen=True)
class Chance:
    """How often the rule gives one population's true number of `dimensions`.

    Attributes
    ----------
    correlation
        That of the further factor. None for the model as fitted.
    right
        The share at the sample's own size. A replication without an answer is not right, and is `failed`.
    persons_needed
        The smallest size found that reaches the target. None if none does. With a further factor, the model
        as fitted must reach it there too: a rule that finds the factor in any case has not detected it.
    limited_by
        Which population falls short at the next smaller size, or at the largest if none is enough.
        None if no smaller size was tried.
    by_persons
        The share at each size that was run in full.
    """

    correlation: float | None
    dimensions: int
    right: float
    failed: int
    persons_needed: int | None
    limited_by: Limit | None
    by_persons: dict[int, float]


@dataclass(frozen=True)
class Power:
    """The chances of the model as `fitted`, and with each `further` factor.

    Attributes
    ----------
    grouped
        Whether every number of persons is without the one that each group beyond the first costs.
    simple_random
        If not, every number of persons is an effective size.
    further
        Empty if the test has too few items for a further factor.
    further_items, host
        The items that the further factor takes, and the factor that it correlates with.
    config
        The study that gives every share again.
    """

    persons: int
    grouped: bool
    simple_random: bool
    replications: int
    target: float
    fitted: Chance
    further: list[Chance]
    further_items: list[str]
    host: str
    config: dict[str, Any]


def estimate_power(study: PowerStudy, work: Work) -> Power:
    runs = _Runs(study, work)
    # The searches come first, because each adds sizes to those of the model as fitted.
    needs = {case: _search(runs, case) for case in study.cases}
    chances = [_chance(runs, case, *need) for case, need in needs.items()]
    config = study.config({chance.correlation: list(chance.by_persons) for chance in chances})
    evidence = study.factors.evidence
    return Power(
        persons=study.persons,
        grouped=evidence.grouped,
        simple_random=evidence.simple_random,
        replications=runs.replications,
        target=TARGET,
        fitted=chances[0],
        further=chances[1:],
        further_items=[study.factors.model.names[item] for item in study.moved],
        host=study.factors.names[study.host],
        config=config,
    )


class _Runs:
    """The study's rows for each population and size, simulated only as far as they are asked for."""

    def __init__(self, study: PowerStudy, work: Work) -> None:
        self.study, self._work = study, work
        self.replications: int = study.config()["replications"]
        self._rows: dict[tuple[Case, int], list[dict[str, Any]]] = {}

    def rows(self, case: Case, persons: int, at_least: int) -> list[dict[str, Any]]:
        """Every row so far, after simulating up to `at_least` of them."""
        from simstudy.study.in_memory import rows_of  # few analyses need the machinery of studies

        rows = self._rows.setdefault((case, persons), [])
        if lacking := range(len(rows) + 1, min(at_least, self.replications) + 1):
            population = "as fitted" if case is None else f"further factor at {case}"
            task = f"Power, {population}, {persons:,} persons"
            rows += rows_of(self.study.config({case: [persons]}), self._work, task, lacking)
        return rows

    def complete(self, case: Case, persons: int) -> list[dict[str, Any]]:
        """The rows of all the replications."""
        return self.rows(case, persons, self.replications)

    def reaches(self, case: Case, persons: int) -> bool:
        """Whether the share is at the target, as soon as the other replications could hardly change that."""
        done = 0
        while True:
            rows = self.rows(case, persons, done + _BATCH)
            done, gap = len(rows), _share_right(rows) - TARGET
            # Of the share so far as an estimate of the final one, and so 0 after the last replication.
            error = math.sqrt(TARGET * (1 - TARGET) * (1 / done - 1 / self.replications))
            if abs(gap) >= _CLEAR_GAP * error:
                return gap >= 0

    def enough(self, case: Case, persons: int) -> bool:
        """Whether the target is reached both with the further factor and without it."""
        return self.reaches(case, persons) and self.reaches(None, persons)

    def seems_enough(self, case: Case, persons: int) -> bool:
        """The same at a first look, however close it is."""
        return all(_share_right(self.rows(each, persons, _BATCH)) >= TARGET for each in (case, None))

    def complete_shares(self, case: Case) -> dict[int, float]:
        """The share at each size that has all its replications, from the smallest size."""
        by_size = {size: rows for (each, size), rows in self._rows.items() if each == case}
        complete = [size for size, rows in by_size.items() if len(rows) == self.replications]
        return {size: _share_right(by_size[size]) for size in sorted(complete)}


def _share_right(rows: list[dict[str, Any]]) -> float:
    return sum(bool(row["correct"]) for row in rows) / len(rows)


def _search(runs: _Runs, case: Case) -> tuple[int | None, Limit | None]:
    """The size that is needed, and what falls short just below it. See `Chance` for None."""
    own = runs.study.persons
    sizes = sorted({*SIZES, own})
    runs.complete(case, own)
    low, high = (0, sizes.index(own)) if runs.enough(case, own) else (sizes.index(own), len(sizes) - 1)

    def enough(place: int, in_full: bool = False) -> bool:
        # The result shows the share at the largest size, so an early stop must not decide otherwise.
        if in_full or place == high:
            runs.complete(case, sizes[place])
        return runs.enough(case, sizes[place])

    # Power rises with the sample. First looks find about where it crosses, and longer runs then decide.
    start = bisect_left(sizes, True, low, high, key=lambda size: runs.seems_enough(case, size))
    while start > low and enough(start) and enough(start - 1):
        start -= 1
    for place in range(start, high + 1):
        if enough(place) and enough(place, in_full=True):
            return sizes[place], _limit(runs, case, sizes[place - 1]) if place > 0 else None
    return None, _limit(runs, case, sizes[high])


def _limit(runs: _Runs, case: Case, too_few: int) -> Limit:
    """Which population falls short at a size that is not enough."""
    if case is None or runs.reaches(case, too_few):
        return "fitted"
    return "further" if runs.reaches(None, too_few) else "both"


def _chance(runs: _Runs, case: Case, needed: int | None, limit: Limit | None) -> Chance:
    own, fitted_factors = runs.study.persons, runs.study.factors.count
    dimensions = fitted_factors if case is None else fitted_factors + 1
    failed = sum(row["dimensions"] is None for row in runs.complete(case, own))
    shares = runs.complete_shares(case)
    return Chance(case, dimensions, shares[own], failed, needed, limit, shares)
