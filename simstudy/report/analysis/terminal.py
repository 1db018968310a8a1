"""The summary that the command prints."""

from collections.abc import Sequence

from simstudy.analysis.factors import Factors
from simstudy.analysis.result import Analysis
from simstudy.errors import counted
from simstudy.report.analysis import sentences, tables
from simstudy.report.analysis.words import clipped, joined
from simstudy.report.formats import aligned

_ITEMS_SHOWN, _NAME_WIDTH, _LISTED = 60, 30, 4


def summary_text(analysis: Analysis) -> str:
    verdict = [
        *sentences.verdict_lines(analysis),
        *sentences.other_rules_lines(analysis),
        *sentences.bootstrap_lines(analysis),
    ]
    sections = [
        _section(f"Verdict: {sentences.headline(analysis)}", verdict),
        "\n".join(f"Warning: {warning}" for warning in analysis.warnings),
        _section("Data", sentences.data_lines(analysis)),
        _items(analysis),
    ]
    if dependence := sentences.dependence_lines(analysis, _LISTED):
        title = (
            "Dependent items (with their residual correlations)"
            if analysis.dependent_pairs
            else "Dependent items"
        )
        sections.append(_section(title, dependence))
    if power := analysis.power:
        lines = [*sentences.power_lines(power, _LISTED), aligned(tables.power_rows(power))]
        sections.append(_section("Power", lines))
    sections.append(_components(analysis))
    if outcome := analysis.outcome:
        rows = tables.regression_rows(outcome.on_principal)
        sections.append(_section(sentences.outcome_line(analysis), [aligned(rows)]))
    return "\n\n".join(filter(None, sections))


def _section(title: str, parts: Sequence[str]) -> str:
    return "\n  ".join([title, *(line for part in parts for line in part.splitlines())]).replace(
        "\n  \n", "\n\n"
    )


def _items(analysis: Analysis) -> str:
    factors = analysis.factors if analysis.factors and analysis.factors.count else None
    if analysis.items <= _ITEMS_SHOWN:
        lines = [_item_table(analysis, factors)]
    else:
        lines = [
            f"--report, --export and --json have the table of all {analysis.items:,} items.",
            *(_leading_items(analysis, factors) if factors else []),
            *sentences.flag_lines(analysis, 2 * _LISTED),
        ]
    if factors is None:
        return _section("Items", lines)
    title = f"Loadings on {counted(factors.count, 'factor')}"
    lines += ["\n" + aligned(tables.scale_rows(analysis, factors)), sentences.fit_line(analysis)]
    return _section(f"{title} ({factors.rotation})" if factors.count > 1 else title, lines)


def _item_table(analysis: Analysis, factors: Factors | None) -> str:
    rows = tables.item_rows(analysis)
    flags = [row.pop() for row in rows] if rows[0][-1] == "flags" else [""] * len(rows)
    if factors:
        loadings = tables.loading_rows(analysis, factors)
        rows = [[*first, *second[2:]] for first, second in zip(loadings, rows, strict=True)]
    lines = aligned([[clipped(name, _NAME_WIDTH), *cells] for name, *cells in rows]).splitlines()
    width = len(lines[0])
    return "\n".join(f"{line:{width}}  {flag}".rstrip() for line, flag in zip(lines, flags, strict=True))


def _leading_items(analysis: Analysis, factors: Factors) -> list[str]:
    lines, homes, loadings, order = [], factors.homes, factors.main_loadings, factors.order
    for number, name in enumerate(factors.names):
        own = order[homes[order] == number]
        entries = [
            f"{clipped(analysis.item_names[item], _NAME_WIDTH)} ({loadings[item]:.2f})" for item in own
        ]
        lines.append(f"{name}: {joined(entries, _LISTED) or 'no item loads most on it'}.")
    return lines


def _components(analysis: Analysis) -> str:
    components = analysis.components
    if components is None:
        return ""
    leading = ", ".join(f"{value:z.2f}" for value in components.eigenvalues[: max(components.count + 2, 3)])
    lines = [
        *sentences.matrix_lines(analysis, _LISTED),
        f"The eigenvalues start {leading}. {sentences.kmo_line(analysis)}",
    ]
    if analysis.outliers and analysis.outliers.rows:
        lines += sentences.outlier_lines(analysis, _LISTED)
    return _section("Principal components (--report and --json have their loadings and tests)", lines)
