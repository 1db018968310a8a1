"""What this sample could have shown: the verdict's rule, in studies of the fitted model."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any, Literal

from simstudy.analysis.power_study import PowerStudy
from simstudy.numerics.work import Work

TARGET = 0.8
_PROBE = 20  # replications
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
        replications=config["replications"],
        target=TARGET,
        fitted=fitted,
        further=further,
        further_items=moved,
        host=host,
        config=config,
    )


class _Runs:
    """The study's rows for each population and size, simulated when they are first asked for."""

    def __init__(self, study: PowerStudy, work: Work) -> None:
        self.study, self._work = study, work
        self._rows: dict[tuple[float | None, int, bool], list[dict[str, Any]]] = {}

    def rows(self, case: float | None, persons: int, probe: bool = False) -> list[dict[str, Any]]:
        from simstudy.study.in_memory import rows_of  # few analyses need the machinery of studies

        if (case, persons, probe) not in self._rows:
            task = f"Power, {f'further factor at {case}' if case else 'as fitted'}, {persons:,} persons"
            config = self.study.config({case: [persons]}) | ({"replications": _PROBE} if probe else {})
            self._rows[case, persons, probe] = rows_of(config, self._work, task)
        return self._rows[case, persons, probe]

    def share(self, case: float | None, persons: int, probe: bool = False) -> float:
        rows = self.rows(case, persons, probe)
        return sum(bool(row["correct"]) for row in rows) / len(rows)

    def enough(self, case: float | None, persons: int, probe: bool = False) -> bool:
        return all(self.share(each, persons, probe) >= TARGET for each in (case, None))

    def full_sizes(self, case: float | None) -> list[int]:
        return sorted(persons for each, persons, probe in self._rows if each == case and not probe)


def _search(runs: _Runs, case: float | None) -> tuple[int | None, Limit | None]:
    """The size that is needed, and what falls short just below it."""
    own = runs.study.persons
    sizes = sorted({*SIZES, own})
    low, high = (0, sizes.index(own)) if runs.enough(case, own) else (sizes.index(own), len(sizes) - 1)
    # Power rises with the sample. Small probes find about where it crosses, and full runs then decide.
    place = bisect_left(sizes, True, low, high, key=lambda size: runs.enough(case, size, probe=True))
    while place > low and runs.enough(case, sizes[place]) and runs.enough(case, sizes[place - 1]):
        place -= 1
    while place <= high and not runs.enough(case, sizes[place]):
        place += 1
    needed = sizes[place] if place <= high else None
    return needed, _limit(runs, case, sizes[place - 1]) if place else None


def _limit(runs: _Runs, case: float | None, too_few: int) -> Limit:
    if case is None or runs.share(case, too_few) >= TARGET:
        return "fitted"
    return "further" if runs.share(None, too_few) >= TARGET else "both"


def _chance(runs: _Runs, case: float | None, needed: int | None, limit: Limit | None) -> Chance:
    own, dimensions = runs.study.persons, runs.study.factors.count + (case is not None)
    failed = sum(row["dimensions"] is None for row in runs.rows(case, own))
    shares = {size: runs.share(case, size) for size in runs.full_sizes(case)}
    return Chance(case, dimensions, shares[own], failed, needed, limit, shares)
