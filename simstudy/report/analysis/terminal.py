"""The summary that the command prints."""

import shutil
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from simstudy.analysis.confirmation import Confirmation
from simstudy.analysis.groups import GroupComparison
from simstudy.analysis.result import Analysis
from simstudy.errors import counted
from simstudy.models.exploratory import ExploratoryFit
from simstudy.report.analysis import (
    group_sentences,
    group_tables,
    item_sentences,
    key_sentences,
    key_tables,
    level_sentences,
    matrix_sentences,
    power_sentences,
    score_sentences,
    screening_sentences,
    tables,
    verdict_sentences,
)
from simstudy.report.analysis.level_tree import tree_lines
from simstudy.report.analysis.screening_sentences import screening_lines
from simstudy.report.analysis.wordings import HEADING, Wordings
from simstudy.report.analysis.words import clipped, joined
from simstudy.report.formats import aligned

_ITEMS_SHOWN, _NAME_WIDTH, _LISTED = 60, 30, 4
_LEAST_WORDING = 16  # columns: in fewer, a wording that is cut says too little


def summary_text(analysis: Analysis) -> str:
    """The decisions first: how many dimensions, whether the key fits, and which scores to report."""
    confirmation, key_leads = analysis.confirmatory, _key_leads(analysis)
    verdict = [
        *verdict_sentences.verdict_lines(analysis),
        *screening_lines(analysis, _LISTED),
        *(
            ["--scores flags the persons who were left out, and --keep-persons keeps them in."]
            if analysis.set_aside
            else []
        ),
        *verdict_sentences.other_rules_lines(analysis),
        *verdict_sentences.bootstrap_lines(analysis),
    ]
    sections = [
        _section(f"Verdict: {verdict_sentences.headline(analysis)}", verdict),
        _key_answer(analysis, confirmation) if confirmation else "",
        _groups_answer(analysis, analysis.comparison) if analysis.comparison else "",
        _scores_answer(analysis),
        "\n".join(f"Warning: {warning}" for warning in analysis.warnings),
        _levels(analysis) if len(analysis.nesting) > 1 else "",
        _section("Data", screening_sentences.data_lines(analysis)),
        _key_tables(analysis, confirmation) if confirmation else "",
        _group_tables(analysis.comparison) if analysis.comparison else "",
        _exploration_in_brief(analysis) if key_leads else _items(analysis),
    ]
    if dependence := item_sentences.dependence_lines(analysis, _LISTED):
        title = (
            "Dependent items (with their residual correlations)"
            if analysis.dependent_pairs
            else "Dependent items"
        )
        sections.append(_section(title, dependence))
    if power := analysis.power:
        lines = [*power_sentences.power_lines(power, _LISTED), aligned(tables.power_rows(power))]
        sections.append(_section("Power", lines))
    if not key_leads:
        sections.append(_components(analysis))
    if outcome := analysis.outcome:
        rows = tables.regression_rows(outcome.on_principal)
        sections.append(_section(matrix_sentences.outcome_line(analysis), [aligned(rows)]))
    return "\n\n".join(filter(None, sections))


def _key_leads(analysis: Analysis) -> bool:
    """Whether the key's table of items may stand for the exploratory one, so that one screen holds it all."""
    factors, confirmation = analysis.factors, analysis.confirmatory
    asked_for_factors = factors is not None and factors.count != analysis.dimensions
    return confirmation is not None and confirmation.result is not None and not asked_for_factors


def _section(title: str, parts: Sequence[str]) -> str:
    return "\n  ".join([title, *(line for part in parts for line in part.splitlines())]).replace(
        "\n  \n", "\n\n"
    )


def _levels(analysis: Analysis) -> str:
    notes = [*level_sentences.moved_lines(analysis, _LISTED), level_sentences.hint(analysis)]
    title = f"Levels: {joined(level_sentences.level_labels(analysis))}"
    return _section(title, [*tree_lines(analysis.nesting), *notes])


def _key_answer(analysis: Analysis, confirmation: Confirmation) -> str:
    lines = [
        *([key_sentences.holdout_line(analysis.holdout)] if analysis.holdout else []),
        *key_sentences.misfit_lines(confirmation),
        *key_sentences.fault_lines(confirmation, 2 * _LISTED),
        *key_sentences.omission_lines(confirmation, _LISTED),
    ]
    return _section(f"Key: {key_sentences.headline(confirmation)}", lines)


def _groups_answer(analysis: Analysis, comparison: GroupComparison) -> str:
    lines = [
        *group_sentences.item_lines(comparison, _LISTED),
        group_sentences.verdict_line(comparison, _LISTED),
        *group_sentences.congruence_lines(
            comparison, analysis.factors.names if analysis.factors else [], _LISTED
        ),
        *comparison.notes,
    ]
    return _section(f"Groups: {group_sentences.headline(comparison)}", lines)


def _group_tables(comparison: GroupComparison) -> str:
    if not comparison.steps:
        return ""
    parts = [aligned(key_tables.as_text(group_tables.step_values(comparison)))]
    parts += group_sentences.step_lines(comparison)
    if comparison.scales:
        means = [[clipped(cell, _NAME_WIDTH) for cell in row] for row in group_tables.mean_rows(comparison)]
        parts += [f"\n{group_sentences.means_title(comparison)} (and standard errors)", aligned(means)]
        parts += group_sentences.if_equal_lines(comparison) + group_sentences.unsafe_lines(comparison)
    return _section(f"Invariance across {comparison.column} ({comparison.estimator})", parts)


def _scores_answer(analysis: Analysis) -> str:
    if analysis.hierarchy is None:
        return ""
    lines = [*score_sentences.grounds(analysis, _LISTED), *score_sentences.unscored_lines(analysis)]
    return _section(f"Scores: {score_sentences.advice(analysis, 2 * _LISTED)}", lines)


def _key_tables(analysis: Analysis, confirmation: Confirmation) -> str:
    parts = [aligned(key_tables.as_text(key_tables.fit_values(confirmation)))]
    parts += key_sentences.fit_notes(confirmation)
    if cutoffs := confirmation.cutoffs:
        parts += [
            "\n" + aligned(key_tables.cutoff_rows(confirmation, cutoffs)),
            *key_sentences.cutoff_notes(cutoffs),
        ]
    if analysis.items <= _ITEMS_SHOWN:
        parts.append(
            "\n" + _of_items(key_tables.as_text(key_tables.loading_values(analysis, confirmation)), analysis)
        )
    parts += key_sentences.pair_lines(confirmation, _LISTED)
    parts.append("\n" + aligned(key_tables.as_text(key_tables.scale_values(analysis, confirmation))))
    if analysis.scoring.keyed:
        parts += score_sentences.as_answered_lines(analysis, _LISTED)
    return _section(f"The key's {key_sentences.model_title(confirmation)} ({confirmation.estimator})", parts)


def _exploration_in_brief(analysis: Analysis) -> str:
    if analysis.factors is None or not analysis.factors.count:
        return ""
    title = "Exploratory factors (--report, --export and --json have their loadings, and the components)"
    return _section(title, _leading_items(analysis, analysis.factors))


def _items(analysis: Analysis) -> str:
    factors = analysis.factors if analysis.factors and analysis.factors.count else None
    if analysis.items <= _ITEMS_SHOWN:
        lines = [_item_table(analysis, factors)]
    else:
        lines = [
            f"--report, --export and --json have the table of all {analysis.items:,} items.",
            *(_leading_items(analysis, factors) if factors else []),
            *item_sentences.reversed_lines(analysis, 2 * _LISTED),
            *item_sentences.flag_lines(analysis, 2 * _LISTED),
        ]
    if factors is None:
        return _section("Items", lines)
    kind = "Exploratory loadings" if analysis.confirmatory else "Loadings"
    title = f"{kind} on {counted(factors.count, 'factor')}"
    lines.append("\n" + aligned(tables.factor_rows(analysis, factors)))
    if not analysis.scoring.keyed:
        lines += score_sentences.as_answered_lines(analysis, _LISTED)
    lines.append(item_sentences.fit_line(analysis))
    return _section(f"{title} ({factors.rotation})" if factors.count > 1 else title, lines)


def _item_table(analysis: Analysis, factors: ExploratoryFit | None) -> str:
    # A key's own table has the item-rest correlations, and the page has room for more.
    hidden = {"factor", "scale", "alpha if deleted", *(["item-rest"] if analysis.scoring.keyed else [])}
    columns = [column for column in zip(*tables.item_rows(analysis), strict=True) if column[0] not in hidden]
    if factors:
        columns[:1] = zip(*tables.loading_rows(analysis, factors), strict=True)
    return _of_items([list(row) for row in zip(*columns, strict=True)], analysis)


def _of_items(rows: tables.Rows, analysis: Analysis) -> str:
    """A table with a row for each item, with its flags and, if there is room, its wordings."""
    return _with_wordings(_with_flags(rows), [row[0] for row in rows[1:]], Wordings.of(analysis))


def _with_wordings(table: str, names: list[str], wordings: Wordings) -> str:
    """The wordings after the names, in the room that the terminal's line has left. No line is added."""
    lines, texts = table.splitlines(), [HEADING, *(wordings.own.get(name, "") for name in names)]
    indent_and_gap = 4
    room = shutil.get_terminal_size().columns - indent_and_gap - max(map(cell_len, lines))
    needed = max(map(cell_len, texts))
    if not wordings.own or room < min(needed, _LEAST_WORDING):
        return table
    width = min(room, needed)
    cut = [text if cell_len(text) <= width else set_cell_size(text, width - 3) + "..." for text in texts]
    edge = max(len(clipped(name, _NAME_WIDTH)) for name in ["item", *names])
    return "\n".join(
        f"{line[:edge]:{edge}}  {set_cell_size(text, width)}{line[edge:]}".rstrip()
        for line, text in zip(lines, cut, strict=True)
    )


def _with_flags(rows: tables.Rows) -> str:
    """A table of items, whose last column may be one of flags."""
    flags = [row.pop() for row in rows] if rows[0][-1] == "flags" else [""] * len(rows)
    lines = aligned([[clipped(name, _NAME_WIDTH), *cells] for name, *cells in rows]).splitlines()
    width = len(lines[0])
    return "\n".join(f"{line:{width}}  {flag}".rstrip() for line, flag in zip(lines, flags, strict=True))


def _leading_items(analysis: Analysis, factors: ExploratoryFit) -> list[str]:
    lines, main_factors, loadings, order = [], factors.main_factors, factors.main_loadings, factors.order
    for number, name in enumerate(factors.names):
        own = order[main_factors[order] == number]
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
        *matrix_sentences.matrix_lines(analysis, _LISTED),
        f"The eigenvalues start {leading}. {matrix_sentences.kmo_line(analysis)}",
    ]
    if analysis.outliers and analysis.outliers.rows:
        lines += matrix_sentences.outlier_lines(analysis, _LISTED)
    return _section("Principal components (--report and --json have their loadings and tests)", lines)
