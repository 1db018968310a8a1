"""The data, and what was allowed for before the count. `most` cuts a list short; None does not."""

import numpy as np

from simstudy.analysis.result import Analysis
from simstudy.errors import counted
from simstudy.fitting.screening.persons import Reason
from simstudy.report.analysis.sampling_sentences import worth_line
from simstudy.report.analysis.words import joined

_REASONS: dict[Reason, str] = {
    "repeated": "gave one response to a long run of items that oppose each other",
    "out of time": "got no item right from some point on, as when time runs out",
    "pattern": "alone make a dimension, as by overlooking negations or answering nearly alike throughout",
}
# Once the items are recoded, the halves of a scale with a strong style correlate about this much or more.
_LIKE_HALVES = 0.5
_FEWEST_RATINGS = 3  # categories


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


def screening_lines(analysis: Analysis, most: int | None) -> list[str]:
    return [*_persons(analysis), *_styles(analysis), *_recoded(analysis), *_ranks(analysis, most)]


def _persons(analysis: Analysis) -> list[str]:
    screening, count = analysis.screening, len(analysis.set_aside)
    if not count:
        return []
    why = "; ".join(f"{number:,} {_REASONS[reason]}" for reason, number in screening.counts.items())
    lines = [f"The models leave out {counted(count, 'person')} ({count / analysis.persons:.0%}): {why}."]
    lines.append("The other rules and the components use everybody.")
    with_all = screening.with_all_persons
    if with_all is not None and with_all != analysis.dimensions:
        lines.append(f"With everybody, the verdict is {counted(with_all, 'dimension')}.")
    return lines


def _styles(analysis: Analysis) -> list[str]:
    decision, factors = analysis.verdict.decision, analysis.factors
    if decision is None or not decision.styles:
        return []
    subject = "1 further factor is" if decision.styles == 1 else f"{decision.styles} further factors are"
    line = f"{subject} a response style: agreeing with items whichever way they are worded."
    if factors is None or factors.styles is None or not factors.style_count:
        return [line]
    size = np.sqrt(np.square(factors.styles).sum(axis=1).mean())
    lines = [f"{line} That has a typical loading of {size:.2f}, and is kept out of the exploratory loadings."]
    if analysis.confirmatory:
        lines.append("The key's model has no such factor, so the style adds to its misfit and to its scores.")
    if analysis.power:
        lines.append("The power analysis leaves the style out.")
    return lines


def _recoded(analysis: Analysis) -> list[str]:
    """A caution on two close factors. Without a reversed item, a file cannot show if wording splits them."""
    factors = analysis.factors
    if factors is None or factors.count != analysis.dimensions or factors.count < 2:
        return []
    are_ratings = factors.thresholds is not None and factors.thresholds.shape[1] + 1 >= _FEWEST_RATINGS
    if not are_ratings or (factors.main_loadings < 0).any():
        return []
    correlations = np.triu(factors.oblique.correlations, 1)
    if correlations.max() < _LIKE_HALVES:
        return []
    first, second = (factors.names[factor] for factor in divmod(int(correlations.argmax()), factors.count))
    return [
        f"If {first} or {second} holds items that were reversed before the file was saved, their split may "
        "follow the wording. The responses as they were given can tell."
    ]


def _ranks(analysis: Analysis, most: int | None) -> list[str]:
    if not (items := analysis.screening.ranked_items):
        return []
    return [
        f"Skewness, a ceiling or wild values keep {joined(items, most)} far from normal, so the verdict and "
        "the exploratory factors, with their omega and scores, are those of the ranks. All else uses the "
        "values as they are."
    ]
