"""Simulate the training examples: one for each step that a data set's true count reaches."""

from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from simstudy.errors import MethodError
from simstudy.numerics import seeds
from simstudy.retention.detectable import ladder_of
from simstudy.retention.major.features import Steps
from training.chance import Chance
from training.data_sets import draw_data_set

_BATCH = 500


class Examples(NamedTuple):
    """`features` is examples x names. `major` says whether the step's dimension is a major one."""

    names: list[str]
    features: np.ndarray
    major: np.ndarray
    data_set: np.ndarray
    failed: int


def simulate(seed: int, numbers: range, jobs: int) -> Examples:
    batches = (numbers[start : start + _BATCH] for start in range(0, len(numbers), _BATCH))
    parts = Parallel(jobs)(delayed(_batch)(seed, batch) for batch in batches)
    names, features, major, data_set, failed = zip(*parts, strict=True)
    return Examples(
        names[0], np.vstack(features), np.concatenate(major), np.concatenate(data_set), sum(failed)
    )


def _batch(seed: int, numbers: range) -> Examples:
    rows, major, data_set, failed = [], [], [], 0
    with threadpool_limits(1):
        for number in numbers:
            try:
                evidence, truth = draw_data_set(
                    Chance(np.random.PCG64(seeds.derive(seed, "training", number)))
                )
                steps = Steps(ladder_of(evidence))
            except MethodError:
                failed += 1
                continue
            for k in range(1, min(truth + 1, steps.ladder.limit) + 1):
                rows.append(steps.features(k))
                major.append(k <= truth)
                data_set.append(number)
    features = np.array([list(row.values()) for row in rows], dtype=np.float32)
    return Examples(list(rows[0]), features, np.array(major), np.array(data_set), failed)
