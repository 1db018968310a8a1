"""Which scores to report, in sentences. `most` cuts a list short; None does not."""

import numpy as np

from simstudy.analysis.hierarchy import USABLE, WORTHWHILE, Hierarchy
from simstudy.analysis.result import Analysis
from simstudy.errors import counted
from simstudy.report.analysis.verdict_sentences import runner_up
from simstudy.report.analysis.words import joined, span

_MOST_PIVOTS = 3  # measurements have one each, which would make a long list


def advice(analysis: Analysis, most: int | None) -> str:
    """The answer, in one sentence."""
    hierarchy = analysis.hierarchy
    assert hierarchy is not None
    if miskeyed(analysis):
        return "Mend the directions in the key first: sums that hold a miskeyed item cannot be judged."
    if not hierarchy.added_value:
        if not hierarchy.total:
            return "No score is well supported: the items have one major dimension, but measure it poorly."
        return "One total score will do: the items have one major dimension."
    adding = [each for each in hierarchy.added_value if each.own > each.total and each.own >= USABLE]
    names = [each.scale for each in adding]
    if hierarchy.total:
        if worthwhile := [each.scale for each in adding if each.ratio >= WORTHWHILE]:
            listed = joined(worthwhile, most)
            return f"Report a total, and beside it {listed}, which {_add(worthwhile)} value to it."
        if little := hierarchy.subscales:
            return (
                f"One total score will do: {joined(little, most)} {_add(little)} too little to it to matter."
            )
        return "One total score will do: no subscale adds value to it."
    if not adding:
        return "No score is well supported: the total and the subscales are all too unreliable."
    others = [each.scale for each in hierarchy.added_value if each not in adding]
    unreliable = f", and {joined(others, most)} too unreliable" if others else ""
    return (
        f"Report {joined(names, most)} separately, and no total: the general factor is too weak{unreliable}."
    )


def miskeyed(analysis: Analysis) -> bool:
    return bool(analysis.scoring.keyed and analysis.confirmatory and analysis.confirmatory.miskeyed)


def _add(scales: list[str]) -> str:
    return "adds" if len(scales) == 1 else "add"


def grounds(analysis: Analysis, most: int | None) -> list[str]:
    """The figures behind the advice."""
    hierarchy = analysis.hierarchy
    assert hierarchy is not None
    if miskeyed(analysis):
        return []
    lines = _reliability_lines(analysis)
    if hierarchy.added_value:
        lines = [
            f"The general factor has {hierarchy.ecv:.2f} of the common variance (ECV), and "
            f"omega hierarchical is {hierarchy.omega_hierarchical:.2f}.",
            *bound_lines(hierarchy, most),
        ]
    if hierarchy.total and hierarchy.reversed:
        lines.append(f"In the total, {joined(hierarchy.reversed, most)} must be turned round.")
    if analysis.scoring.keyed and hierarchy.source == "factors":
        lines.append("This advice rests on the exploratory factors, and not on the key.")
    return lines + _other_count_lines(analysis, hierarchy)


def _reliability_lines(analysis: Analysis) -> list[str]:
    """The sum's omega, where there is only one scale."""
    scale, *others = analysis.reliability
    omega = scale.as_answered.omega if scale.as_answered else scale.omega
    if others or omega is None:
        return []
    which = ", on average over the items that persons answered" if scale.as_answered else ""
    turned = f", with {counted(len(scale.reversed), 'item')} turned round" if scale.reversed else ""
    by_rank = ", as a sum of ranks" if analysis.screening.ranked_items and not analysis.scoring.keyed else ""
    return [f"Its reliability is {omega:.2f} (omega){by_rank}{which}{turned}."]


def omega_lines(analysis: Analysis) -> list[str]:
    """The range of several scales' reliabilities, where their table is not shown."""
    omegas = {scale.factor: scale.omega for scale in analysis.reliability if scale.omega is not None}
    if len(omegas) < 2 or miskeyed(analysis):
        return []
    lowest = min(omegas, key=omegas.__getitem__)
    return [f"The sums' reliability (omega) is {span(list(omegas.values()))}, and lowest for {lowest}."]


def bound_lines(hierarchy: Hierarchy, most: int | None) -> list[str]:
    if not hierarchy.at_bound:
        return []
    names = joined(hierarchy.at_bound, most)
    return [f"These figures are approximate: {names} would load above 1 on that factor, and was held below."]


def _other_count_lines(analysis: Analysis, hierarchy: Hierarchy) -> list[str]:
    """A pointer to the runner-up, since the advice on factors is only as sure as their number."""
    second = runner_up(analysis)
    follows_verdict = analysis.factors is not None and analysis.factors.count == analysis.dimensions
    if hierarchy.source == "key" or not follows_verdict or second is None or second[0] < 2:
        return []
    return [f"This assumes the verdict. For the runner-up, see --factors {second[0]}."]


def score_columns_line(analysis: Analysis) -> str:
    """Which columns of `--scores` to use. The components' look alike, and are other traits."""
    means = analysis.score_sheet.means if analysis.score_sheet else []
    if not means:
        return "there are no scores of factors or scales."
    names = analysis.scoring.names
    lines = [f"use the scores of {joined(names)}." if names else "there are no factor scores."]
    pivots = {pivot for mean in means for pivot in mean.reflected_from.values()}
    turned = ", with reversed items turned round" if pivots else ""
    if 0 < len(pivots) <= _MOST_PIVOTS:
        turned += f" ({' or '.join(f'{pivot:g} - x' for pivot in sorted(pivots))})"
    lines.append(f"The _mean columns are means of the items{turned}.")
    if lacking := int(np.isnan([mean.values for mean in means]).any(axis=0).sum()):
        lines.append(f"One or more are empty for {counted(lacking, 'person')} with too few answers.")
    if analysis.people:
        lines.append("The PC and RC columns are components, whose order and direction can differ.")
    return "\n  ".join(lines)


def as_answered_lines(analysis: Analysis, most: int | None) -> list[str]:
    """Alpha for the items that persons did answer, where the usual one is of a test that nobody took."""
    scales = [
        f"{taken.alpha:.2f} for {scale.factor} ({taken.items:.0f} of {len(scale.items)} items)"
        for scale in analysis.reliability
        if (taken := scale.as_answered)
    ]
    if not scales:
        return []
    return [
        "Alpha and omega are for a person who answers every item. For the items that persons did answer, "
        f"alpha is on average {joined(scales, most)}."
    ]


def unscored_lines(analysis: Analysis) -> list[str]:
    """Why `--scores` lacks the scales, if it does."""
    confirmation = analysis.confirmatory
    if not analysis.scoring.keyed or confirmation is None or confirmation.result or not analysis.score_sheet:
        return []
    return [f"The scales have no scores, since the solution is {confirmation.status}. Try another --model."]
