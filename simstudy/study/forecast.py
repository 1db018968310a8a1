"""Measure what the rest of a study will cost, by running a small sample of it."""

import math
import time
from dataclasses import dataclass, replace
from itertools import cycle, islice

import numpy as np
from threadpoolctl import threadpool_limits

from simstudy.store import rows
from simstudy.study.plan import Gap, RunPlan, cost
from simstudy.study.replicate import Block

_SAMPLES = 24
_SECONDS_A_SAMPLE = 0.05


@dataclass(frozen=True)
class Forecast:
    core_seconds: float
    bytes: int


def forecast(plan: RunPlan) -> Forecast:
    """The cost of the plan, from data sets that are spread evenly over its own, from small to large."""
    if not plan.gaps:
        return Forecast(0.0, 0)
    gaps = sorted(plan.gaps, key=lambda gap: cost(gap.block(plan.config)))
    ends = np.cumsum([len(gap.replications) for gap in gaps])
    picks = np.searchsorted(ends, (np.arange(_SAMPLES) + 0.5) / _SAMPLES * ends[-1])
    with threadpool_limits(1):
        measured = {pick: _per_data_set(plan, gaps[pick]) for pick in set(picks)}
    seconds, size = np.mean([measured[pick] for pick in picks], axis=0) * plan.data_sets
    return Forecast(seconds, int(size))


def _per_data_set(plan: RunPlan, gap: Gap) -> tuple[float, float]:
    """The seconds and the stored bytes that one of the gap's data sets takes."""
    whole = gap.block(plan.config)

    def first(count: int) -> Block:
        return replace(whole, replications=range(1, count + 1))

    first(1).compute()  # loads the compiled code and draws the shared references
    count = 1
    while True:
        start = time.perf_counter()
        outcomes = first(count).compute()
        seconds = time.perf_counter() - start
        if seconds >= _SECONDS_A_SAMPLE:
            break
        count *= 4

    # Much of a file is its header, so these outcomes are repeated to fill a block of the run's size.
    blocks = math.ceil(len(gap.replications) / plan.block_size(whole))
    size = math.ceil(len(gap.replications) / blocks)
    repeated = list(islice(cycle(outcomes), size * len(gap.recipes)))
    stored = rows.encode(
        rows.to_table(whole.labels, first(size).columns(repeated), plan.config.design.factors)
    )
    return seconds / count, len(stored) / size
