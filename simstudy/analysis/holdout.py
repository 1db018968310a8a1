"""Explore one half of the persons, and confirm what was found on the other."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from simstudy.analysis.choices import Plan
from simstudy.analysis.confirmation import Confirmation, confirm
from simstudy.analysis.key import Key, testable_key
from simstudy.analysis.nesting import Nesting
from simstudy.analysis.structure import named_after
from simstudy.errors import InputError, MethodError, listing, option
from simstudy.evidence import Evidence
from simstudy.files.sampling_columns import FEWEST_CLUSTERS
from simstudy.models import Exploratory, Fit
from simstudy.models.base import numbered
from simstudy.numerics import seeds
from simstudy.retention import Rule

_WITHOUT_HOLDOUT = {"holdout": None, "cutoffs": None, "model": None}


@dataclass(frozen=True)
class Holdout:
    """The rule found `dimensions` in the `explored` persons. The `confirmed` ones tested their key."""

    explored: int
    confirmed: int
    dimensions: int


def hold_out(evidence: Evidence, rule: Rule, whole: Fit | None, plan: Plan) -> tuple[Holdout, Confirmation]:
    """The two halves' sizes, and the test of the first half's key on the second.

    The key's scales are named after the factors of the `whole` sample, where they match.
    """
    if evidence.data.clusters is not None and evidence.data.units < 2 * FEWEST_CLUSTERS:
        raise InputError(
            f"{option('holdout')} needs {FEWEST_CLUSTERS} clusters in each half, and there are "
            f"{evidence.data.units} in all.",
            _WITHOUT_HOLDOUT,
        )
    # A cluster stays whole, or the halves would share its chance structure.
    shuffled = seeds.stream(evidence.seed, "holdout").permutation(evidence.data.units)
    halves = (np.flatnonzero(np.isin(evidence.clusters, units)) for units in np.array_split(shuffled, 2))
    first, second = (_half(evidence, persons) for persons in halves)
    try:
        dimensions = rule.answer(first).dimensions
        nesting = Nesting(first, rule, plan.reported)
        count = nesting.count
        if not count:
            raise MethodError("it shows no factor")
        found = nesting.fit or Exploratory(factors=count, rotation=plan.reported.rotation).fit(first)
    except MethodError as error:
        reason = f"The first half of the persons gives no key to confirm: {error}."
        raise InputError(reason, _WITHOUT_HOLDOUT) from None
    found = replace(found, names=numbered("H", count))
    if whole is not None and whole.count:
        found = named_after(found, Key.of_factors(whole))
    confirmation = confirm(second, testable_key(found), plan.test.form, plan.test.cutoffs)
    return Holdout(first.data.persons, second.data.persons, dimensions), confirmation


def _half(evidence: Evidence, persons: np.ndarray) -> Evidence:
    responses = evidence.data.take(persons)
    if constant := list(compress(evidence.names, ~responses.varying())):
        raise InputError(
            f"In one half of the persons, {listing(constant)} would not vary. Leave such items out with "
            f"{option('exclude')}, or do without {option('holdout')}."
        )
    half = Evidence.of(responses, evidence.seed, evidence.shared_seed, work=evidence.work)
    return half.under(evidence.estimator, evidence.smoother)
