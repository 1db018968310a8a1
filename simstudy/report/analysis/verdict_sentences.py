"""How many dimensions, and how sure that is, in sentences."""

import numpy as np

from simstudy.analysis.answers import Answer
from simstudy.analysis.result import Analysis
from simstudy.errors import counted
from simstudy.report.analysis.level_sentences import minor_sources
from simstudy.report.analysis.words import joined, percent, probability
from simstudy.retention import Major, Parallel, UserRule

_CLOSE_RUNNER_UP = 0.1  # a count with this probability is named beside the verdict
_UNSURE = 0.6  # below this probability of the verdict, the next count is named in any case
_OFTEN_HIGHER = 0.1  # the share of resamples with a higher count from which their lean is explained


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
    """A parallel analysis's draws and criterion, or nothing. On large data it stops drawing early."""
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
    others = decision.probabilities.copy()
    others[decision.dimensions] = 0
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


def close_calls(answer: Answer) -> list[int]:
    """Of the last dimension that was kept and the first that was not, those that were close."""
    return [step.dimension for step in answer.steps[-2:] if step.close]


def doubt_lines(analysis: Analysis) -> list[str]:
    """What speaks against the verdict."""
    lines, detectable = [], analysis.detectable
    if close := close_calls(analysis.verdict):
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
    """A caution on higher counts in the resamples, which would read as evidence for more dimensions."""
    result = analysis.bootstrap
    assert result is not None
    higher = sum(times for count, times in result.counts.items() if count > analysis.dimensions)
    if higher < _OFTEN_HIGHER * result.resamples:
        return []
    return ["Resamples can lean upwards, since each holds the sample's chance structure as well as its own."]
