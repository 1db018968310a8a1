"""Simulate the training examples of the verdict's two questions."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from simstudy.errors import MethodError
from simstudy.models.exploratory import ladder_of
from simstudy.numerics import seeds
from simstudy.retention.major.descriptions import Features
from simstudy.retention.major.features import GLANCE_PARTS, Steps
from training.chance import Chance
from training.data_sets import Focus, draw_data_set
from training.styles import style_examples

# The whole mixture, and more of the kinds that are common in practice but rare in it. The sizes are the
# verdict's prior: they decide which way it leans where the data cannot.
GROUPS = {
    "mixture": (Focus(), 43_750),
    "noise": (Focus("draft", factors=0, persons=(100, 1_000)), 1_750),
    "one factor": (Focus("any", factors=1), 2_250),
    "item response": (Focus("2pl", "none", persons=(150, 2_000)), 10_500),
    "one 2pl scale": (Focus("2pl", "none", 1, (150, 2_000)), 2_500),
    "drafts": (Focus("draft", persons=(100, 1_000)), 1_750),
    "large samples": (Focus(misfit="plain", persons=(500, 10_000)), 3_250),
    "tiny samples": (Focus(persons=(15, 50)), 1_250),
    "exams": (Focus("exam"), 4_250),
    "exams in booklets": (Focus("exam", booklets=True), 1_500),
    "inventories": (Focus("inventory", "response styles"), 3_500),
    "pilot studies": (Focus("inventory", persons=(100, 1_000)), 3_250),
    "surveys": (Focus("inventory", persons=(800, 4_000)), 5_000),
    "matrices": (Focus("inventory", matrix=True), 2_250),
    "broad scales": (Focus("broad", "rough", persons=(100, 1_500)), 2_750),
    "rare symptoms": (Focus("checklist", persons=(300, 3_000), rare=True), 3_500),
    "plain checklists": (Focus("checklist", "none", persons=(300, 2_000), rare=True), 3_500),
    "a long scale and short ones": (Focus("lopsided", persons=(200, 5_000)), 4_250),
    "minorities": (Focus("questionnaire", persons=(200, 3_000), minority=True), 7_000),
    # Without these, two short and close scales would mostly be taken for one, and a minority.
    "brief tests": (Focus("brief", "none", persons=(120, 2_000)), 5_000),
}
STYLE_DATA_SETS = 14_000
_BATCH = 250  # data sets that a worker takes at once

# It draws one data set, and returns the features and the true answer of each of its examples.
Question = Callable[[Chance], tuple[list[Features], list[bool]]]


class Examples(NamedTuple):
    """`features` is examples x names, and `answers` has the truth. `failed` data sets had no ladder."""

    names: list[str]
    features: np.ndarray
    answers: np.ndarray
    failed: int


def of_factors(seed: int, share: float, jobs: int) -> Examples:
    """The examples of "is this factor major?", from this `share` of each group's data sets."""
    groups = {group: (partial(_factor_examples, focus), size) for group, (focus, size) in GROUPS.items()}
    return _simulate(groups, seed, share, jobs)


def at_a_glance(examples: Examples) -> Examples:
    """The examples of `of_factors`, with only the features that need no further model."""
    kept = [name.split(".")[0] in GLANCE_PARTS for name in examples.names]
    names = list(compress(examples.names, kept))
    return examples._replace(names=names, features=examples.features[:, kept])


def of_styles(seed: int, share: float, jobs: int) -> Examples:
    """The examples of "is one more of the factors a response style?"."""
    return _simulate({"styles": (style_examples, STYLE_DATA_SETS)}, seed, share, jobs)


def _simulate(groups: Mapping[str, tuple[Question, int]], seed: int, share: float, jobs: int) -> Examples:
    batches = [
        (group, question, range(round(share * size))[start : start + _BATCH])
        for group, (question, size) in groups.items()
        for start in range(0, round(share * size), _BATCH)
    ]
    parts: list[Examples] = Parallel(jobs)(delayed(_batch)(seed, *batch) for batch in batches)
    filled = [part for part in parts if part.names]
    return Examples(
        filled[0].names,
        np.vstack([part.features for part in filled]),
        np.concatenate([part.answers for part in filled]),
        sum(part.failed for part in parts),
    )


def _batch(seed: int, group: str, question: Question, numbers: range) -> Examples:
    rows, answers, failed = [], [], 0
    stream = () if group == "mixture" else (group,)
    with threadpool_limits(1):
        for number in numbers:
            chance = Chance(np.random.PCG64(seeds.derive(seed, "training", *stream, number)))
            try:
                asked, true = question(chance)
            except MethodError:
                failed += 1
                continue
            rows += asked
            answers += true
    features = np.array([list(row.values()) for row in rows], dtype=np.float32)
    return Examples(list(rows[0]) if rows else [], features, np.array(answers), failed)


def _factor_examples(focus: Focus, chance: Chance) -> tuple[list[Features], list[bool]]:
    """One for each step that a data set's true count reaches: is that dimension a major one?"""
    evidence, truth = draw_data_set(chance, focus)
    steps = Steps(ladder_of(evidence))
    reached = range(steps.first, min(truth + 1, steps.ladder.limit) + 1)
    return [steps.features(k) for k in reached], [k <= truth for k in reached]
