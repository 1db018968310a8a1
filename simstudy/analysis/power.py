"""What this sample could have shown: the verdict's rule, in studies of the fitted model."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Any, Literal

from simstudy.analysis.power_study import PowerStudy
from simstudy.numerics.work import Work

TARGET = 0.8
_BATCH = 20  # replications: the fewest of which all being right is clear of the target
_CLEAR_GAP = 2.33  # standard errors: the other replications overturn such a gap about once in a hundred
SIZES = (50, 70, 100, 150, 200, 300, 500, 700, 1000, 1500, 2000, 3000, 5000, 7000, 10_000)

Limit = Literal["fitted", "further", "both"]
Case = float | None  # the correlation of the further factor; None for the model as fitted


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
    """The further factor takes `further_items`, and correlates with the factor `host`. `further` is empty
    if the test has too few items for one. Running `config` gives every share again. If the responses
    are `grouped`, every number of persons is without the one that each further group costs. Unless they
    are `simple_random`, it is an effective size."""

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
    fitted, *further = chances = [_chance(runs, case, *need) for case, need in needs.items()]
    config = study.config({chance.correlation: list(chance.by_persons) for chance in chances})
    moved = [study.factors.model.names[item] for item in study.moved]
    host = study.factors.names[study.host]
    evidence = study.factors.evidence
    return Power(
        persons=study.persons,
        grouped=evidence.grouped,
        simple_random=evidence.simple_random,
        replications=runs.replications,
        target=TARGET,
        fitted=fitted,
        further=further,
        further_items=moved,
        host=host,
        config=config,
    )


class _Runs:
    """The study's rows for each population and size, simulated only as far as they are asked for."""

    def __init__(self, study: PowerStudy, work: Work) -> None:
        self.study, self._work = study, work
        self.replications: int = study.config()["replications"]
        self._rows: dict[tuple[Case, int], list[dict[str, Any]]] = {}

    def rows(self, case: Case, persons: int, at_least: int) -> list[dict[str, Any]]:
        """All that there are, once there are so many."""
        from simstudy.study.in_memory import rows_of  # few analyses need the machinery of studies

        rows = self._rows.setdefault((case, persons), [])
        if lacking := range(len(rows) + 1, min(at_least, self.replications) + 1):
            task = f"Power, {f'further factor at {case}' if case else 'as fitted'}, {persons:,} persons"
            rows += rows_of(self.study.config({case: [persons]}), self._work, task, lacking)
        return rows

    def share(self, case: Case, persons: int, at_least: int) -> float:
        rows = self.rows(case, persons, at_least)
        return sum(bool(row["correct"]) for row in rows) / len(rows)

    def reaches(self, case: Case, persons: int) -> bool:
        """Whether the share is at the target, as soon as the other replications could hardly change that."""
        done = 0
        while True:
            done = len(self.rows(case, persons, done + _BATCH))
            gap = self.share(case, persons, done) - TARGET
            error = math.sqrt(TARGET * (1 - TARGET) * (1 / done - 1 / self.replications))
            if abs(gap) >= _CLEAR_GAP * error:
                return gap >= 0

    def seems_enough(self, case: Case, persons: int) -> bool:
        """At a first look, with the further factor and without it."""
        return all(self.share(each, persons, _BATCH) >= TARGET for each in (case, None))

    def enough(self, case: Case, persons: int) -> bool:
        return self.reaches(case, persons) and self.reaches(None, persons)

    def enough_in_full(self, case: Case, persons: int) -> bool:
        return self.enough(case, persons) and self.share(case, persons, self.replications) >= TARGET

    def shares_in_full(self, case: Case) -> dict[int, float]:
        """The share at each size that has all its replications."""
        sizes = [size for each, size in self._rows if each == case]
        full = [size for size in sorted(sizes) if len(self._rows[case, size]) == self.replications]
        return {size: self.share(case, size, self.replications) for size in full}


def _search(runs: _Runs, case: Case) -> tuple[int | None, Limit | None]:
    """The size that is needed, and what falls short just below it."""
    own = runs.study.persons
    sizes = sorted({*SIZES, own})
    runs.rows(case, own, runs.replications)
    low, high = (0, sizes.index(own)) if runs.enough(case, own) else (sizes.index(own), len(sizes) - 1)
    # Power rises with the sample. First looks find about where it crosses, and longer runs then decide.
    place = bisect_left(sizes, True, low, high, key=lambda size: runs.seems_enough(case, size))
    while place > low and runs.enough(case, sizes[place]) and runs.enough(case, sizes[place - 1]):
        place -= 1
    while place <= high and not runs.enough_in_full(case, sizes[place]):
        place += 1
    if place > high:
        runs.rows(case, sizes[high], runs.replications)  # so that the result shows how far it falls short
    needed = sizes[place] if place <= high else None
    return needed, _limit(runs, case, sizes[place - 1]) if place else None


def _limit(runs: _Runs, case: Case, too_few: int) -> Limit:
    if case is None or runs.reaches(case, too_few):
        return "fitted"
    return "further" if runs.reaches(None, too_few) else "both"


def _chance(runs: _Runs, case: Case, needed: int | None, limit: Limit | None) -> Chance:
    own, dimensions = runs.study.persons, runs.study.factors.count + (case is not None)
    failed = sum(row["dimensions"] is None for row in runs.rows(case, own, runs.replications))
    shares = runs.shares_in_full(case)
    return Chance(case, dimensions, shares[own], failed, needed, limit, shares)
