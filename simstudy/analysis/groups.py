"""Do the items measure alike in the groups of a column, so that the groups' means can be compared?"""

from dataclasses import dataclass, field, replace
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from simstudy.analysis.confirmation import Confirmation
from simstudy.analysis.group_means import ScaleComparison, compare_scales
from simstudy.analysis.group_structures import GroupStructure, group_structures
from simstudy.analysis.key import Key, testable_key
from simstudy.analysis.labels import frame
from simstudy.errors import MethodError, listing, option
from simstudy.evidence import Evidence
from simstudy.files.compared_groups import GroupLabels
from simstudy.fitting.confirmatory.criterion import EstimatorName
from simstudy.fitting.confirmatory.pattern import Form
from simstudy.fitting.confirmatory.solution import NoSolution
from simstudy.fitting.invariance.items import detectable_difference
from simstudy.models.confirmatory import FORM_TITLES
from simstudy.models.exploratory import ExploratoryFit
from simstudy.models.invariance import InvarianceStep, invariance
from simstudy.retention import Rule

if TYPE_CHECKING:
    import pandas as pd

_STYLE_NOTE = (
    "The items show a response style, for which the comparison's model has no factor. If the groups differ "
    "in that style, it passes for a difference in their traits or in the reversed items."
)


@dataclass(frozen=True, eq=False)
class ItemComparison:
    """An item that could not be compared has only its name, and is not `flagged`.

    Attributes
    ----------
    size
        The root mean square difference of its expected score at equal traits, in its SDs.
    differences, errors
        For each group: the mean of that difference from the first group, and its standard error.
    """

    item: str
    size: float | None = None
    flagged: bool = False
    p_value: float | None = None
    differences: np.ndarray | None = None
    errors: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class GroupComparison:
    """The groups of one column. docs/groups.md describes every figure.

    Without `items` and `scales`, `reason` says why there are none.

    Attributes
    ----------
    groups, titles
        Their labels, and the same as they stand in a sentence. The first is the reference.
    keyed
        Whether the scales are the user's own, and were not found in these data.
    left_out
        The items that some group did not answer, or that do not vary there.
    detectable
        The shift of a typical item in one group that would be flagged four times in five.
    """

    column: str
    groups: list[str]
    titles: list[str]
    structures: list[GroupStructure]
    notes: list[str]
    keyed: bool
    estimator: EstimatorName | None = None
    steps: list[InvarianceStep] = field(default_factory=list)
    items: list[ItemComparison] = field(default_factory=list)
    scales: list[ScaleComparison] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    detectable: float | None = None
    reason: str | None = None

    @property
    def flagged(self) -> list[ItemComparison]:
        """The largest first."""
        return sorted((each for each in self.items if each.flagged), key=lambda each: -(each.size or 0))

    @property
    def factor_means(self) -> "pd.DataFrame | None":
        """Groups x scales."""
        if not self.scales:
            return None
        means = np.column_stack([each.factor_means for each in self.scales])
        return frame(means, self.groups, [each.scale for each in self.scales])


def compare_groups(
    evidence: Evidence,
    labels: GroupLabels,
    rule: Rule,
    factors: ExploratoryFit | None,
    confirmation: Confirmation | None,
    keyed: bool,
) -> GroupComparison:
    """The groups compared on the scales of the `confirmation`, or else on those of the `factors`."""
    structures = group_structures(evidence, labels.names, rule, factors)
    notes = [*labels.notes, _STYLE_NOTE] if factors and factors.style_count else labels.notes
    found = GroupComparison(labels.column, labels.names, labels.titles, structures, notes, keyed)
    if confirmation:
        return _on_key(found, evidence, confirmation.key, confirmation.model)
    if factors and factors.count:
        return _on_key(found, evidence, testable_key(factors), "correlated")
    return replace(
        found, reason=f"there is no factor to compare them on. Name the scales with {option('scales')}"
    )


def _on_key(found: GroupComparison, evidence: Evidence, key: Key, form: Form) -> GroupComparison:
    """`found`, with as much of the steps, the items and the scales as could be fitted."""
    notes = list(found.notes)
    if form not in ("correlated", "one"):
        notes.append(
            f"The groups are compared on the key's correlated scales, and not under the {FORM_TITLES[form]} "
            "model."
        )
        form = "correlated"
    try:
        fitted = invariance(key.model(form), evidence, found.titles)
        left_out = list(compress(key.items, ~fitted.common.usable))
        notes += _item_notes(left_out, merged=list(compress(key.items, fitted.common.merged)))
        found = replace(found, estimator=fitted.estimator, left_out=left_out, steps=fitted.steps)
        search = fitted.items
    except NoSolution as error:
        fault = f"the model for all groups is {error.fault}, as when the scales do not hold in one of them"
        return replace(found, notes=notes, reason=fault)
    except MethodError as error:
        return replace(found, notes=notes, reason=str(error))
    if not evidence.simple_random:
        notes.append(
            "The steps' RMSEA counts all the persons, as lavaan's does. For the effective size, multiply it "
            f"by {evidence.moments.design_effect**0.5:.2f}."
        )
    if reason := fitted.impossible(search.partial):
        notes.append(
            f"Read the items and the factor means with care, since their model is improper: {reason}."
        )
    compared = {
        name: ItemComparison(name, test.size, bool(flagged), test.p_value, test.differences, test.errors)
        for name, test, flagged in zip(fitted.item_names, search.tests, search.flagged, strict=True)
        if test
    }
    items = [compared.get(name, ItemComparison(name)) for name in key.items]
    return replace(
        found,
        notes=notes,
        items=items,
        scales=compare_scales(fitted),
        detectable=detectable_difference(search),
    )


def _item_notes(left_out: list[str], merged: list[str]) -> list[str]:
    notes = []
    if left_out:
        notes.append(
            f"The comparison and its sums leave out {listing(left_out)}: in some group the responses are "
            "missing, do not vary, or lie in other categories."
        )
    if merged:
        notes.append(
            f"Some group never used a category of {listing(merged)}. In the comparison, such a category is "
            "joined with its neighbour in all groups."
        )
    return notes
