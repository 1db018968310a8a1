"""Each method's results over all conditions with the same truth. A result that methods share stands once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from simstudy.config.columns import METHOD_KEYS, TRUTH
from simstudy.report import monte_carlo
from simstudy.report.analysis.words import joined
from simstudy.report.formats import Sheet
from simstudy.report.monte_carlo import with_error, with_interval
from simstudy.report.summary import BLANK, Summary
from simstudy.report.tables import INCOMPLETE, MARK_NOTES, PARTIAL, label, usual_decimals

_OUTCOMES = ("correct", "under", "over", "failed", "bias", "mae")
_HEADINGS = {"under": "too few", "over": "too many", "failed": "no answer"}
_LABELS = ["true dimensions", "method"]


def outcomes_sheet(summary: Summary) -> Sheet:
    return overall_sheet(summary, _OUTCOMES)


def overall_sheet(summary: Summary, measures: Sequence[str]) -> Sheet:
    """These rates and means, which must depend on the same methods, by truth and method."""
    if summary.truth_range:
        one_truth = pd.Categorical([summary.truth_range] * len(summary.counts))
        summary = replace(summary, counts=summary.counts.assign(**{TRUTH: one_truth}))
    columns = [summary.by_method(measure, [TRUTH]) for measure in measures]
    rows, truth_above = [], None
    for position, (truth, method) in enumerate(columns[0].index):
        cells = [column.iloc[position] for column in columns]
        if cells[0]["replications"] or (truth == BLANK and not summary.truths):
            texts = [_marked(summary, *pair) for pair in zip(measures, cells, strict=True)]
            rows.append(["" if truth == truth_above else label(truth), method, *texts])
            truth_above = truth
    notes = _notes(rows, *sameness(summary, measures[0]))
    marks = "".join(text for row in rows for text in row[len(_LABELS) :])
    notes += [f"{mark} {note}" for mark, note in MARK_NOTES.items() if mark in marks]
    header = [*_LABELS, *(_HEADINGS.get(measure, measure) for measure in measures)]
    return Sheet("", header, rows, len(_LABELS), notes=notes)


def estimate_text(summary: Summary, measure: str, cell: Any) -> str:
    """A row of `Summary.by_method`, with its Monte Carlo error."""
    whole = summary.whole(measure)
    decimals = usual_decimals(measure, whole)
    if whole:
        return with_interval(cell["value"], cell["low"], cell["high"], decimals)
    return with_error(cell["value"], cell["error"], decimals)


def _marked(summary: Summary, measure: str, cell: Any) -> str:
    # A condition without rows could belong under any truth.
    marks = {INCOMPLETE: not summary.complete, PARTIAL: 0 < cell["n"] < cell["replications"]}
    return estimate_text(summary, measure, cell) + "".join(mark for mark in marks if marks[mark])


def sameness(summary: Summary, measure: str) -> list[str]:
    """A sentence on the kinds of method that vary in the study, but not in this result, if there are any."""
    behind = summary.kinds_behind(measure)
    others = [kind for kind in METHOD_KEYS if kind not in behind and summary.counts[kind].nunique() > 1]
    # In a design that does not cross its methods, one kind may stand for another.
    if not others or len(set(summary.method_labels(measure))) == len(summary.config.recipes):
        return []
    return [f"The result is the same under every {joined(others)}, and is given once."]


def _notes(rows: list[list[str]], *further: str) -> list[str]:
    """One paragraph on the errors that these rows show, or none if there is nothing to say."""
    on_errors = monte_carlo.uncertainty_note(cell for row in rows for cell in row[len(_LABELS) :])
    paragraph = " ".join(filter(None, [on_errors, *further]))
    return [paragraph] if paragraph else []


def paired_sheet(summary: Summary, measure: str) -> Sheet | None:
    """Each method minus each other one, on the same data sets. None if no two can differ."""
    recipes = summary.representatives(measure)
    if len(recipes) < 2 or not summary.truths:
        return None
    names, chosen, rows = list(recipes), list(recipes.values()), []
    by_truth = {truth: summary.paired[measure, truth] for truth in summary.truths}
    if summary.truth_range:
        by_truth = {summary.truth_range: np.sum(list(by_truth.values()), axis=0)}
    for truth, sums in by_truth.items():
        cells = _differences(summary, measure, *sums[:, chosen][:, :, chosen])
        rows += [["" if r else label(truth), name, *cells[r]] for r, name in enumerate(names)]
    return Sheet("", [*_LABELS, *names], rows, len(_LABELS), notes=_notes(rows))


def _differences(
    summary: Summary, measure: str, n: np.ndarray, total: np.ndarray, variance: np.ndarray
) -> list[list[str]]:
    """The cells of one truth, from its arrays of methods x methods."""
    n = np.where((n > 0) & ~np.eye(len(n), dtype=bool), n, np.nan)
    whole = summary.whole(measure)
    decimals = usual_decimals(measure, whole) + 1  # pairing makes a difference more exact than its parts
    if not whole:
        return np.vectorize(with_error)(total / n, np.sqrt(variance) / n, decimals, "+").tolist()
    hit = 1 if measure == "correct" else whole  # what one data set adds to a total
    low, high = monte_carlo.paired_interval(n, total / hit, variance / hit**2)
    return np.vectorize(with_interval)(
        whole * total / hit / n, whole * low, whole * high, decimals, "+"
    ).tolist()
