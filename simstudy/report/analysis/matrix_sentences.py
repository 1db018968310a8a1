"""The correlation matrix and its components, in sentences. `most` cuts a list short; None does not."""

import numpy as np

from simstudy.analysis.correlations import Smoothing
from simstudy.analysis.result import Analysis
from simstudy.analysis.validity import Test
from simstudy.errors import counted
from simstudy.report.analysis.words import joined, p_value, proper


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
