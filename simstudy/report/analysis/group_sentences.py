"""The comparison of groups, in sentences. `most` cuts a list short; None does not."""

import numpy as np

from simstudy.analysis.group_means import NEGLIGIBLE_BIAS, Comparable, ScaleComparison
from simstudy.analysis.groups import GroupComparison, ItemComparison
from simstudy.errors import counted
from simstudy.report.analysis.words import SIGNIFICANCE, decimals_beside, joined, p_value, span

_LEAST_PRINTED = 0.01  # a smaller bias would be printed as none
_NAMED = 4  # items, scales or groups, in a sentence that has to stay short
# Factors that agree so well are commonly taken as equal.
_AS_GOOD_AS_EQUAL = 0.95
_LARGE_DIFFERENCE = 0.5  # in an item's SDs. A search that could miss it vouches for little


def headline(comparison: GroupComparison) -> str:
    """One sentence on whether the groups' means can be compared, scale by scale."""
    titles = comparison.titles
    groups = joined(titles) if len(titles) == 2 else f"the {len(titles)} groups of {comparison.column}"
    if not comparison.scales:
        return f"Whether the means of {groups} can be compared is not known: {comparison.reason}."
    if comparison.left_out:
        groups += f", without {joined(comparison.left_out, _NAMED)},"
    fair, adjusted, lost = (_scales_judged(comparison, answer) for answer in ("yes", "by factor means", "no"))
    if len(fair) == len(comparison.scales):
        why = _effect_of_items(fair, "but") if comparison.flagged else "no item was found to work differently"
        if (comparison.detectable or 0) > _LARGE_DIFFERENCE:
            return f"The means of {groups} can be compared as far as so little evidence can tell: {why}."
        return f"The means of {groups} can be compared: {why}."
    clauses = [f"can be compared{_on_scales(comparison, fair)}"] if fair else []
    if adjusted:
        clauses.append(
            f"can be compared{_on_scales(comparison, adjusted)} only as factor means, since "
            f"{_effect_of_items(adjusted, 'and')}"
        )
    if lost:
        clauses.append(
            f"cannot safely be compared{_on_scales(comparison, lost)}, since too many items differ to tell "
            "which are fair"
        )
    for reason in dict.fromkeys(each.reason for each in _scales_judged(comparison, "unknown")):
        unknown = [each for each in comparison.scales if each.reason == reason]
        clauses.append(f"cannot be checked{_on_scales(comparison, unknown)}, since {reason}")
    return f"The means of {groups} {'; they '.join(clauses)}."


def _scales_judged(comparison: GroupComparison, answer: Comparable) -> list[ScaleComparison]:
    return [each for each in comparison.scales if each.comparable == answer]


def _on_scales(comparison: GroupComparison, scales: list[ScaleComparison]) -> str:
    return f" on {joined((each.scale for each in scales), _NAMED)}" if len(comparison.scales) > 1 else ""


def _effect_of_items(scales: list[ScaleComparison], conjunction: str) -> str:
    """A clause on the flagged items of these scales, and how far they move the difference in sum scores."""
    items = list(dict.fromkeys(item for each in scales for item in each.flagged))
    work, move = ("works", "moves") if len(items) == 1 else ("work", "move")
    bias = max(each.bias for each in scales)
    several_scales = sum(bool(each.flagged) for each in scales) > 1
    several_pairs_of_groups = len(scales[0].from_flagged) > 2
    limit = ""
    if bias < NEGLIGIBLE_BIAS:
        limit = "at most "
    elif several_scales or several_pairs_of_groups:
        limit = "up to "
    return (
        f"{joined(items, _NAMED)} {work} differently {conjunction} {move} the difference in sum "
        f"scores by {limit}{max(bias, _LEAST_PRINTED):.2f} SD"
    )


def item_lines(comparison: GroupComparison, most: int | None) -> list[str]:
    """The items that differ or, if none does, how large a difference would have shown."""
    if flagged := comparison.flagged:
        described = joined((_described(comparison, each) for each in flagged), most)
        lines = [f"At equal trait levels, expected scores differ on {described}."]
        if in_doubt := [item for each in _scales_judged(comparison, "no") for item in each.flagged]:
            lines.append(f"Other items of the same scale may differ in place of {joined(in_doubt, most)}.")
        return lines
    if (
        comparison.detectable is None
        or _scales_judged(comparison, "no")
        or _scales_judged(comparison, "unknown")
    ):
        return []
    return [f"These groups would probably have shown an item that differs by {comparison.detectable:.2f} SD."]


def _described(comparison: GroupComparison, item: ItemComparison) -> str:
    assert item.differences is not None
    assert item.size is not None
    highest, lowest = (comparison.titles[pick(item.differences)] for pick in (np.argmax, np.argmin))
    if np.ptp(item.differences) < item.size / 2:  # the groups' mean differences are the smaller part of it
        how = "mainly in its loading"
    else:
        how = (
            f"higher in {highest}" if len(comparison.titles) == 2 else f"most in {highest}, least in {lowest}"
        )
    return f"{item.item} ({item.size:.2f} SD, {how})"


def sizes_line(comparison: GroupComparison) -> str:
    """A table's N, which lacks the persons who were set aside or are in no group."""
    sizes = [each.persons for each in comparison.structures]
    if len(sizes) > _NAMED:
        return f"N = {sum(sizes):,}, in {len(sizes)} groups."
    groups = joined(f"{size:,} in {title}" for size, title in zip(sizes, comparison.titles, strict=True))
    return f"N = {sum(sizes):,} ({groups})."


def verdict_line(comparison: GroupComparison, most: int | None) -> str:
    """How many dimensions each group has on its own."""
    by_count: dict[int | None, list[str]] = {}
    for title, structure in zip(comparison.titles, comparison.structures, strict=True):
        by_count.setdefault(structure.dimensions, []).append(title)
    counts = {count: "no verdict" if count is None else counted(count, "dimension") for count in by_count}
    if len(counts) == 1:
        return f"On its own, each group has {counts.popitem()[1]}."
    parts = [f"{counts[count]} in {joined(titles, most)}" for count, titles in by_count.items()]
    return f"The groups' own verdicts differ: {'; '.join(parts)}."


def unlike_factors(comparison: GroupComparison, factors: list[str]) -> list[str]:
    """The factors whose loadings agree less with the first group's than in any shuffle of the groups."""
    unlike = []
    for title, each in zip(comparison.titles, comparison.structures, strict=True):
        if each.congruence is None or each.lowest_by_chance is None:
            continue
        low = each.congruence < np.minimum(each.lowest_by_chance, _AS_GOOD_AS_EQUAL)
        where = f" in {title}" if len(comparison.titles) > 2 else ""
        unlike += [f"{factors[factor]}{where}" for factor in np.flatnonzero(low)]
    return unlike


def congruence_lines(comparison: GroupComparison, factors: list[str], most: int | None) -> list[str]:
    found, chance = [], []
    for each in comparison.structures:
        if each.congruence is None or each.chance is None:
            continue
        known = np.isfinite(each.congruence + each.chance)
        found += each.congruence[known].tolist()
        chance += each.chance[known].tolist()
    if not found:
        return []
    decimals = decimals_beside(min(found), _AS_GOOD_AS_EQUAL)
    line = (
        f"The congruence of their loadings is {span(found, decimals)}, and by chance alone it would be "
        f"{span(chance, decimals)}."
    )
    if not (unlike := unlike_factors(comparison, factors)):
        return [line]
    return [line, f"It is below {_AS_GOOD_AS_EQUAL} and below every shuffle for {joined(unlike, most)}."]


def step_lines(comparison: GroupComparison) -> list[str]:
    """What the table of steps cannot say."""
    by_fault: dict[tuple[str, str], list[str]] = {}
    for step in comparison.steps:
        if step.reason:
            by_fault.setdefault((step.status, step.reason), []).append(step.step)
    lines = [
        f"The {joined(steps)} {'step is' if len(steps) == 1 else 'steps are'} {status}: {reason}."
        for (status, reason), steps in by_fault.items()
    ]
    if untested := [step.step for step in comparison.steps if step.difference_df and step.difference is None]:
        lines.append(f"The step of {joined(untested)} has no difference test, since its scale is negative.")
    if comparison.estimator == "WLSMV" and "thresholds" not in [step.step for step in comparison.steps]:
        lines.append("Items of two or three categories allow no separate step for thresholds.")
    return lines


def tests_line(comparison: GroupComparison) -> str:
    """Empty if no step has a test."""
    parts = [
        f"equal {step.step} {'were' if step.p_value < SIGNIFICANCE else 'were not'} rejected "
        f"(chi-square difference({step.difference_df:,}) = {step.difference:,.1f}, {p_value(step.p_value)})"
        for step in comparison.steps
        if step.p_value is not None
    ]
    return f"In turn, {joined(parts)}." if parts else ""


def means_title(comparison: GroupComparison) -> str:
    freed = ", with the differing items set free" if comparison.flagged else ""
    return f"Factor means, in SDs of {comparison.titles[0]}{freed}"


def unsafe_lines(comparison: GroupComparison) -> list[str]:
    lines = []
    if lost := joined(each.scale for each in _scales_judged(comparison, "no")):
        lines.append(f"The means on {lost} depend on which items are taken as fair.")
    if unknown := joined(each.scale for each in _scales_judged(comparison, "unknown")):
        lines.append(f"The means on {unknown} rest on items that could not be checked.")
    return lines


def if_equal_lines(comparison: GroupComparison) -> list[str]:
    """Of two groups: the factor means that the flagged items would have given."""
    moved = [each for each in comparison.scales if each.flagged and np.isfinite(each.means_if_equal[1])]
    if len(comparison.groups) > 2 or not moved:
        return []
    means = joined(f"{each.means_if_equal[1]:z.2f} on {each.scale}" for each in moved)
    return [f"With all items held equal, the difference would be {means}."]
