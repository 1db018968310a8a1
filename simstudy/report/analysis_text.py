"""An analysis in words and small tables, for the terminal and the page alike."""

import pandas as pd

from simstudy.analysis.result import Analysis, Answer, Smoothing, Step, Test
from simstudy.errors import listing
from simstudy.report.formats import aligned
from simstudy.retention import Parallel

_LOADINGS_SHOWN = 60


def headline(analysis: Analysis) -> str:
    count, verdict = analysis.dimensions, analysis.verdict
    limit = verdict.decision is not None and verdict.decision.at_limit
    words = f"{count} dimension{'' if count == 1 else 's'}, by {rule_title(verdict)}"
    if count == 0:
        return f"{words}: these items share no more than chance would give"
    return words + " (it cannot test for more here)" * limit


def rule_title(answer: Answer) -> str:
    rule = answer.rule
    if type(rule) is not Parallel:
        return rule.title
    criterion = "mean" if rule.percentile == "mean" else f"percentile {rule.percentile:g}"
    return f"{rule.title} ({rule.draws:,} {rule.reference.replace('_', '-')} draws, {criterion})"


def step_rows(answer: Answer) -> list[list[str]]:
    """How close each decision was."""
    rows = [[str(s.dimension), f"{s.observed:,.2f}", f"{s.threshold:,.2f}", _call(s)] for s in answer.steps]
    return [["dimension", answer.rule.statistic, "needed", "decision"], *rows] if rows else []


def _call(step: Step) -> str:
    share = "" if step.reached_by is None else f"; {step.reached_by:.1%} of the draws reach it"
    return f"{'kept' if step.kept else 'not kept'}, {'a close call' if step.close else 'clearly'}{share}"


def rule_rows(analysis: Analysis) -> list[list[str]]:
    rows = []
    for answer in analysis.answers[1:]:
        close = [str(step.dimension) for step in answer.steps[-2:] if step.close]
        remark = answer.error or (f"close call on dimension {' and '.join(close)}" if close else "")
        count = "-" if answer.decision is None else f"{answer.dimensions}{'+' * answer.decision.at_limit}"
        rows.append([count, rule_title(answer), remark])
    return rows


def data_lines(analysis: Analysis) -> list[str]:
    lines = [
        f"{analysis.persons:,} persons, {analysis.items:,} items, {analysis.estimator} correlations.",
        *analysis.notes,
    ]
    if analysis.thresholds:
        rule = f" (rule: {analysis.zero_cells})" if analysis.zero_cells and analysis.empty_cells else ""
        lines.append(f"{analysis.empty_cells:,} empty cell(s) in the tables of item pairs{rule}.")
    state = "is indefinite" if analysis.indefinite else "needs no smoothing"
    lines.append(f"The matrix {state}: its smallest eigenvalue is {analysis.smallest_eigenvalue:.3f}.")
    return lines + ([smoothing_line(analysis.smoothing)] if analysis.smoothing else [])


def smoothing_line(smoothing: Smoothing) -> str:
    moved = ", ".join(f"{name} ({change:.3f})" for name, change in smoothing.by_item[:5].items())
    return (
        f"Smoothed by {smoothing.method}{' (with the fallback solver)' * smoothing.fallback}: distance "
        f"{smoothing.distance:.3f}, largest change {smoothing.largest_change:.3f}. Moved most: {moved}."
    )


def eigenvalue_rows(analysis: Analysis, count: int) -> list[list[str]]:
    shares = analysis.variance_explained
    return [["component", "eigenvalue", "% variance", "cumulative"]] + [
        [str(k + 1), f"{value:.2f}", f"{shares[k]:.1f}", f"{shares[: k + 1].sum():.1f}"]
        for k, value in enumerate(analysis.eigenvalues[:count])
    ]


def frame_rows(frame: pd.DataFrame, corner: str, style: str = "z.2f") -> list[list[str]]:
    body = [
        [str(name), *("" if pd.isna(v) else format(v, style) for v in row)]
        for name, *row in frame.itertuples()
    ]
    return [[corner, *frame.columns], *body]


def adequacy_lines(analysis: Analysis) -> list[str]:
    kmo = analysis.kmo
    if kmo.by_item is None:
        lines = [f"KMO is not given: {kmo.reason}."]
    else:
        lowest = f"lowest: {kmo.by_item.idxmin()}, {kmo.by_item.min():.2f}"
        lines = [f"KMO {kmo.overall:.2f} on the {kmo.matrix} matrix ({lowest})."]
    lines.append(_test_line("Bartlett's test of sphericity", analysis.bartlett))
    if count := analysis.loadings.shape[1]:
        lines.append(
            _test_line(f"Bartlett's test of the components after {count}", analysis.bartlett_remaining)
        )
    return lines


def _test_line(title: str, test: Test) -> str:
    if test.p_value is None:
        return f"{title} is not given: {test.reason}."
    p = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
    return f"{title}, on the {test.matrix} matrix: chi-square({test.df}) = {test.chi_square:,.1f}, {p}."


def person_lines(analysis: Analysis) -> list[str]:
    lines = []
    for composite in analysis.composites:
        members = listing(("-" if weight < 0 else "") + item for item, weight in composite.weights.items())
        if composite.correlation is None:
            lines.append(f"{composite.component} has no composite: no loading reaches {analysis.cutoff:g}.")
        else:
            lines.append(
                f"{composite.component} correlates {composite.correlation:.2f} with the sum of {members}."
            )
    if (outliers := analysis.outliers) and outliers.df:
        who = f": {listing(outliers.rows, 5)}" if outliers.rows else ""
        lines.append(
            f"{len(outliers.rows):,} outlier(s) on the minor components at p < {outliers.level:g}{who}."
        )
    return lines


def outcome_line(analysis: Analysis) -> str:
    outcome = analysis.outcome
    return (
        f"{outcome.name} on the components: R-squared {outcome.r_squared:.3f}, {outcome.persons:,} persons"
        if outcome
        else ""
    )


def summary_text(analysis: Analysis) -> str:
    count = analysis.loadings.shape[1]
    sections = [
        _section(f"Verdict: {headline(analysis)}", aligned(step_rows(analysis.verdict), labels=4)),
        *(f"Warning: {warning}" for warning in analysis.warnings),
        _section("Other rules", aligned(rule_rows(analysis), labels=3)),
        _section("Data", "\n".join(data_lines(analysis))),
        _section("Eigenvalues", aligned(eigenvalue_rows(analysis, max(count + 2, 3)))),
    ]
    if count:
        rows = frame_rows(analysis.rotated_loadings.assign(communality=analysis.communalities), "item")
        rest = "\n(--json and --report have the other items)" * (analysis.items > _LOADINGS_SHOWN)
        sections.append(
            _section("Loadings" + " (varimax)" * (count > 1), aligned(rows[: _LOADINGS_SHOWN + 1]) + rest)
        )
    sections.append(_section("Checks", "\n".join(adequacy_lines(analysis) + person_lines(analysis))))
    if analysis.outcome:
        rows = frame_rows(analysis.outcome.coefficients, "term", "z.3f")
        sections.append(_section(outcome_line(analysis), aligned(rows)))
    return "\n\n".join(filter(None, sections))


def _section(title: str, body: str) -> str:
    return "\n  ".join([title, *body.splitlines()]) if body or title.startswith("Verdict") else ""
