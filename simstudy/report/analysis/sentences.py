"""An analysis in sentences, for the terminal and the page alike. `most` cuts a list short; None does not."""

import numpy as np

from simstudy.analysis.answers import Answer
from simstudy.analysis.correlations import Smoothing
from simstudy.analysis.power import SIZES, Chance, Power
from simstudy.analysis.result import Analysis
from simstudy.analysis.scales import AT_BOUND, SALIENT
from simstudy.analysis.validity import Test
from simstudy.errors import counted
from simstudy.report.analysis.level_sentences import derivation_lines, minor_sources
from simstudy.report.analysis.sampling_sentences import SIMULATED_AS_SIMPLE, worth_line
from simstudy.report.analysis.words import joined, p_value, percent, probability, proper
from simstudy.retention import Major, Parallel, UserRule

_CLOSE_RUNNER_UP, _UNSURE = 0.1, 0.6
_OFTEN_HIGHER = 0.1
_POWER_LIMITS = {
    "fitted": "the verdict is too often wrong without the further factor",
    "further": "the verdict is too often wrong with the further factor",
    "both": "the verdict is too often wrong both with the further factor and without it",
}
GROUPED_POWER = (
    "These samples have no groups: add one person for each group beyond the first. Groups that differ much "
    "make the true shares lower for categorical items."
)
_FLAGS = {
    "reversed": "Reversed (a negative main loading)",
    "weak": f"Weak (no loading reaches {SALIENT})",
    "cross-loading": f"Cross-loading (two loadings reach {SALIENT})",
    AT_BOUND: "At its bound (a communality that would reach 1)",
}


def headline(analysis: Analysis) -> str:
    count, decision = analysis.dimensions, analysis.verdict.decision
    assert decision is not None
    if decision.probabilities is None:
        words = f"{counted(count, 'dimension')}, by {rule_title(analysis.verdict)}"
    else:
        words = (
            f"{counted(count, 'dimension')}, with probability {probability(decision.probabilities[count])}"
        )
    return f"{words} (the rule cannot test for more here)" if decision.at_limit else words


def rule_name(answer: Answer) -> str:
    rule = answer.rule
    if rule.label or isinstance(rule, UserRule):
        return rule.name
    if isinstance(rule, Major) and rule.level != "verdict":
        return f"the {rule.level} level of the major dimensions"
    return rule.title


def rule_title(answer: Answer) -> str:
    settings = draw_settings(answer)
    return f"{rule_name(answer)} ({settings})" if settings else rule_name(answer)


def draw_settings(answer: Answer) -> str:
    """Of a parallel analysis. On large data it stops drawing once its count is clear."""
    rule, decision = answer.rule, answer.decision
    if not isinstance(rule, Parallel) or decision is None or decision.draws is None:
        return ""
    criterion = "mean" if rule.percentile == "mean" else f"percentile {rule.percentile:g}"
    return f"{len(decision.draws):,} {rule.reference.replace('_', '-')} draws, {criterion}"


def runner_up(analysis: Analysis) -> tuple[int, float] | None:
    """The next most probable count and its probability, where that is close or the verdict is unsure."""
    decision = analysis.verdict.decision
    if decision is None or decision.probabilities is None:
        return None
    others = np.where(
        np.arange(len(decision.probabilities)) == decision.dimensions, 0, decision.probabilities
    )
    close = others.max() >= _CLOSE_RUNNER_UP or decision.probabilities[decision.dimensions] < _UNSURE
    return (int(others.argmax()), float(others.max())) if close else None


def verdict_lines(analysis: Analysis) -> list[str]:
    lines, count, detectable = [], analysis.dimensions, analysis.detectable
    if second := runner_up(analysis):
        lines.append(f"The runner-up is {counted(second[0], 'dimension')}, with probability {second[1]:.2f}.")
    lines += doubt_lines(analysis)
    if detectable is not None and detectable > count:
        further = (
            "1 minor dimension is"
            if detectable == count + 1
            else f"{detectable - count} minor dimensions are"
        )
        lines.append(f"{further} detectable too{minor_sources(analysis)}.")
    elif detectable == count:
        lines.append(
            "No further dimension is detectable."
            if count
            else "These items share no more than chance would give."
        )
    return lines


def doubt_lines(analysis: Analysis) -> list[str]:
    """What speaks against the verdict."""
    lines, detectable = [], analysis.detectable
    if close := [step.dimension for step in analysis.verdict.steps[-2:] if step.close]:
        lines.append(
            f"Dimension {joined(close)} is a close call."
            if len(close) == 1
            else f"Dimensions {joined(close)} are close calls."
        )
    if detectable is not None and detectable < analysis.dimensions:
        shown = f"only {counted(detectable, 'dimension')}" if detectable else "no dimension"
        lines.append(f"Against chance alone, the data show {shown}.")
    return lines


def count_of(answer: Answer) -> str:
    return f"{answer.dimensions}{' or more' if answer.decision and answer.decision.at_limit else ''}"


def other_rules_lines(analysis: Analysis) -> list[str]:
    counts = [f"{rule_name(answer)} {count_of(answer)}" for answer in analysis.answers[1:] if answer.decision]
    return ([f"Other rules: {', '.join(counts)}."] if counts else []) + silent_rule_lines(analysis)


def silent_rule_lines(analysis: Analysis) -> list[str]:
    lines, obstacle = [], analysis.pairs.obstacle
    silent = [answer for answer in analysis.answers[1:] if not answer.decision]
    if blocked := [rule_name(answer) for answer in silent if answer.error == obstacle]:
        lines.append(f"Without a full matrix there is no answer from {joined(blocked)}.")
    return lines + [f"No answer from {rule_name(a)}: {a.error}." for a in silent if a.error != obstacle]


def bootstrap_lines(analysis: Analysis) -> list[str]:
    result = analysis.bootstrap
    if result is None:
        return []
    shares = [f"{count} in {percent(times / result.resamples)}" for count, times in result.counts.items()]
    if result.failed:
        shares.append(f"no answer in {percent(result.failed / result.resamples)}")
    lines = [
        f"In {result.resamples:,} bootstrap resamples the count is {joined(shares)}.",
        *lean_lines(analysis),
    ]
    if result.lower is None or result.upper is None or analysis.factors is None:
        return [*lines, "There are no loadings to give intervals for."]
    widths = (result.upper - result.lower)[np.arange(analysis.items), analysis.factors.main_factors]
    source = (
        f", from the {result.fitted:,} resamples that gave any" if result.fitted < result.resamples else ""
    )
    widest = analysis.item_names[int(widths.argmax())]
    return [
        *lines,
        f"The main loadings' {result.level:.0%} intervals are typically {np.median(widths):.2f} wide, and at "
        f"most {widths.max():.2f} ({widest}){source}.",
    ]


def lean_lines(analysis: Analysis) -> list[str]:
    """Without this, higher counts in the resamples read as evidence for more dimensions."""
    result = analysis.bootstrap
    assert result is not None
    higher = sum(times for count, times in result.counts.items() if count > analysis.dimensions)
    if higher < _OFTEN_HIGHER * result.resamples:
        return []
    return ["Resamples can lean upwards, since each holds the sample's chance structure as well as its own."]


def power_lines(power: Power, most: int | None) -> list[str]:
    lines = [
        f"In {power.replications} samples of {power.persons:,} persons from the fitted model, the verdict is "
        f"right in {percent(power.fitted.right)}."
    ]
    if power.further:
        lines.append(
            f"A further factor is made by moving {joined(power.further_items, most)} to a factor of their "
            f"own, which correlates with {power.host}."
        )
        lines.append(
            f"A size is enough only if the verdict is right in {power.target:.0%} both with that factor and "
            "without it."
        )
        lines += power_limits(power)
    else:
        lines.append("A further factor cannot be tried: there are too few items to give it three.")
    if power.grouped:
        lines.append(GROUPED_POWER)
    if not power.simple_random:
        lines.append(SIMULATED_AS_SIMPLE)
    if failed := sum(chance.failed for chance in (power.fitted, *power.further)):
        lines.append(f"{counted(failed, 'simulated sample')} gave no answer, which counts as wrong.")
    return lines


def power_limits(power: Power) -> list[str]:
    """Why fewer persons will not do: a sentence for each cause."""
    lines = []
    for limit, cause in _POWER_LIMITS.items():
        if limited := [chance.correlation for chance in power.further if chance.limited_by == limit]:
            lines.append(f"At r = {joined(limited)}, the limit is that with fewer persons {cause}.")
    return lines


def persons_needed(chance: Chance) -> str:
    if chance.persons_needed is None:
        return f"more than {max(chance.by_persons):,}"
    return f"{SIZES[0]} or fewer" if chance.persons_needed == SIZES[0] else f"{chance.persons_needed:,}"


def data_lines(analysis: Analysis) -> list[str]:
    lines = [f"{analysis.persons:,} persons and {analysis.items:,} items."]
    if analysis.sampling:
        lines.append(worth_line(analysis.sampling))
    if analysis.codes is not None:
        title = "Codes, unweighted" if analysis.sampling and analysis.sampling.weights else "Codes"
        lines.append(
            f"{title}: {', '.join(f'{code} ({count:,})' for code, count in analysis.codes.items())}."
        )
    return lines + analysis.notes


def fit_line(analysis: Analysis) -> str:
    """It avoids the name SRMR, which for categorical items is that of the latent responses, and larger."""
    fit = f"The residual Pearson correlations have a root mean square of {analysis.srmr:.3f}."
    return " ".join([fit, *derivation_lines(analysis.factors)])


def flagged(analysis: Analysis) -> dict[str, list[str]]:
    """The items under each flag that any item has."""
    lists = {flag: [item.item for item in analysis.scales.items if flag in item.flags] for flag in _FLAGS}
    return {flag: items for flag, items in lists.items() if items}


def flag_lines(analysis: Analysis, most: int | None) -> list[str]:
    return [f"{_FLAGS[flag]}: {joined(items, most)}." for flag, items in flagged(analysis).items()]


def lone_pairs(analysis: Analysis) -> list[str]:
    """The dependent pairs that no cluster holds, each with its size."""
    clusters = [set(cluster.items) for cluster in analysis.dependent_clusters]
    return [
        f"{pair.first} with {pair.second} ({pair.size:.2f})"
        for pair in analysis.dependent_pairs
        if not any({pair.first, pair.second} <= cluster for cluster in clusters)
    ]


def dependence_lines(analysis: Analysis, most: int | None) -> list[str]:
    if analysis.factors is None:
        return []
    if not analysis.dependent_pairs:
        if analysis.factors.saturated:
            return ["There are too few items to test for dependent pairs."]
        if (analysis.detectable or 0) > analysis.factors.count:
            return ["No pair of items stands out: what the factors leave is spread thinly over many."]
        return ["No pair of items has more in common than the factors explain."]
    clusters = analysis.dependent_clusters
    lines = [
        f"Cluster: {joined(cluster.items, most and 2 * most)} ({cluster.size:.2f})."
        for cluster in clusters[:most]
    ]
    if len(clusters) > len(lines):
        lines.append(f"And {counted(len(clusters) - len(lines), 'weaker cluster')}.")
    if pairs := lone_pairs(analysis):
        lines.append(f"{'Pairs' if len(pairs) > 1 else 'Pair'}: {joined(pairs, most)}.")
    return lines


def matrix_lines(analysis: Analysis, most: int | None) -> list[str]:
    pairs = analysis.pairs
    subject = f"The {proper(analysis.estimator)} matrix"
    if pairs.absent_pairs:
        lines = [f"{subject} lacks {counted(pairs.absent_pairs, 'pair')} of items."]
    else:
        state = "is indefinite" if pairs.indefinite else "needs no smoothing"
        lines = [f"{subject} {state}: its smallest eigenvalue is {pairs.smallest_eigenvalue:z.3f}."]
    if pairs.empty_cells:
        rule = f" (rule: {analysis.zero_cells})" if analysis.estimator == "tetrachoric" else ""
        lines[0] += f" The pairs' tables have {counted(pairs.empty_cells, 'empty cell')}{rule}."
    return [*lines, smoothing_line(pairs.smoothing, most)] if pairs.smoothing else lines


def smoothing_line(smoothing: Smoothing, most: int | None) -> str:
    moved = [f"{name} ({change:.3f})" for name, change in smoothing.changes.items() if change > 0]
    solver = " (with the fallback solver)" if smoothing.fallback else ""
    return (
        f"Smoothed by {smoothing.method}{solver}: distance {smoothing.distance:.3f}, largest change "
        f"{smoothing.largest_change:.3f}. Moved most: {', '.join(moved[:most])}."
    )


def kmo_line(analysis: Analysis) -> str:
    kmo = analysis.kmo
    if kmo.items is None or kmo.matrix is None:
        return f"KMO is not given: {kmo.reason}."
    value, lowest = min((value, item) for item, value in kmo.items.items() if not np.isnan(value))
    return f"KMO is {kmo.overall:.2f} on the {proper(kmo.matrix)} matrix (lowest: {lowest}, {value:.2f})."


def bartlett_lines(analysis: Analysis) -> list[str]:
    lines = [_test_line("Bartlett's test of sphericity", analysis.bartlett)]
    if analysis.components and (count := analysis.components.count):
        title = f"Bartlett's test of the components after {count}"
        lines.append(_test_line(title, analysis.bartlett_remaining))
    return lines


def _test_line(title: str, test: Test) -> str:
    if test.p_value is None or test.matrix is None:
        return f"{title} is not given: {test.reason}."
    p = p_value(test.p_value)
    return (
        f"{title}, on the {proper(test.matrix)} matrix: chi-square({test.df}) = {test.chi_square:,.1f}, {p}."
    )


def composite_lines(analysis: Analysis) -> list[str]:
    lines = []
    for composite in analysis.composites:
        members = joined(f"-{item}" if weight < 0 else item for item, weight in composite.weights.items())
        if composite.correlation is None:
            lines.append(f"{composite.component} has no composite: no loading reaches {analysis.cutoff:g}.")
        else:
            lines.append(
                f"{composite.component} correlates {composite.correlation:.2f} with the sum of {members}."
            )
    return lines


def outlier_lines(analysis: Analysis, most: int | None) -> list[str]:
    outliers = analysis.outliers
    if outliers is None or not outliers.df:
        return []
    where = f"on the minor components at p < {outliers.level:g}"
    if not outliers.rows:
        return [f"Nobody is an outlier {where}."]
    return [f"{counted(len(outliers.rows), 'outlier')} {where}: {joined(outliers.rows, most)}."]


def outcome_line(analysis: Analysis) -> str:
    outcome = analysis.outcome
    assert outcome is not None
    codes = ", ".join(f"{code} ({count:,})" for code, count in outcome.codes.items())
    return (
        f"{outcome.name} on the components: R-squared {outcome.r_squared:.3f}, {outcome.persons:,} persons "
        f"with the values {codes}"
    )
