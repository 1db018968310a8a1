"""What this sample could have shown: the verdict's rule, in studies of the fitted model."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

from simstudy.analysis.power_study import PowerStudy
from simstudy.numerics.work import Work

TARGET = 0.8
_PROBE = 20  # replications
SIZES = (50, 70, 100, 150, 200, 300, 500, 700, 1000, 1500, 2000, 3000, 5000, 7000, 10_000)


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
        The smallest size in `by_persons` that reaches the target. None if none does.
    by_persons
        The share at each size that was run in full.
    """

    correlation: float | None
    dimensions: int
    right: float
    failed: int
    persons_needed: int | None
    by_persons: dict[int, float]


@dataclass(frozen=True)
class Power:
    """The further factor takes `further_items`, and correlates with the factor `host`. `further` is empty
    if the test has too few items for one. Running `config` gives every share again."""

    persons: int
    replications: int
    target: float
    fitted: Chance
    further: list[Chance]
    further_items: list[str]
    host: str
    config: dict[str, Any]


def estimate_power(study: PowerStudy, work: Work) -> Power:
    fitted, *further = chances = [_chance(study, case, work) for case in study.cases]
    config = study.config({chance.correlation: list(chance.by_persons) for chance in chances})
    moved = [study.factors.model.names[item] for item in study.moved]
    host = study.factors.names[study.host]
    return Power(study.persons, config["replications"], TARGET, fitted, further, moved, host, config)


def _chance(study: PowerStudy, case: float | None, work: Work) -> Chance:
    from simstudy.study.in_memory import rows_of  # few analyses need the machinery of studies

    def simulate(persons: int, **changes: int) -> list[dict[str, Any]]:
        task = f"Power, {f'further factor at {case}' if case else 'as fitted'}, {persons:,} persons"
        return rows_of(study.config({case: [persons]}) | changes, work, task)

    def promising(persons: int) -> bool:
        return _share_right(simulate(persons, replications=_PROBE)) >= TARGET

    own, rows = study.persons, simulate(study.persons)
    shares = {own: _share_right(rows)}
    # Power rises with the sample. Small probes find about where it crosses, and full runs then decide.
    side = [size for size in SIZES if (size < own if shares[own] >= TARGET else size > own)]
    first = min(bisect_left(side, True, key=promising), len(side) - 1)
    for size in side[first:]:
        shares[size] = _share_right(simulate(size))
        if shares[size] >= TARGET:
            break
    needed = min((size for size, share in shares.items() if share >= TARGET), default=None)
    dimensions = study.factors.count + (case is not None)
    failed = sum(row["dimensions"] is None for row in rows)
    return Chance(case, dimensions, shares[own], failed, needed, dict(sorted(shares.items())))


def _share_right(rows: list[dict[str, Any]]) -> float:
    return sum(bool(row["correct"]) for row in rows) / len(rows)
