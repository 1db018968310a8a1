"""The summary that the command prints: the decisions, and as much of their grounds as one screen holds."""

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
from simstudy.report.analysis.level_tree import split_lines, tree_lines
from simstudy.report.analysis.terminal_layout import (
    NAME_WIDTH,
    Table,
    fits,
    item_table,
    panels,
    section,
    table,
    with_short_names,
    without,
)
from simstudy.report.analysis.wordings import Wordings
from simstudy.report.analysis.words import clipped, joined

_SCREEN = 50  # lines
_MOST_ROWS = 40  # of a table of items. A longer one would fill the screen by itself
# How many entries of a list are named: with their figures, as bare names, and as faults to mend in a key.
_LISTED, _NAMED, _TO_MEND = 3, 8, 24
_LEADING = 5  # items of a factor, with their loadings, are about one line
_LAST_LINE = "For all the details, add --report page.html. For a manuscript's tables, add --export paper."


def summary_text(analysis: Analysis) -> str:
    """In full if that fits a screen, and else shortened.

    Both forms hold every decision, warning and note on the data, and the answer to each option.
    """
    in_full = _summary(analysis, shortened=False)
    return in_full if len(in_full.splitlines()) <= _SCREEN else _summary(analysis, shortened=True)


def _summary(analysis: Analysis, *, shortened: bool) -> str:
    confirmation, comparison = analysis.confirmatory, analysis.comparison
    # Where it is shortened, the tables that an option asked for take the place of the usual ones.
    groups_lead = shortened and comparison is not None and bool(comparison.scales)
    skips_key_tables = groups_lead or (shortened and _count_was_chosen(analysis))
    size, *about_data = screening_sentences.data_lines(analysis)
    sections = [
        _verdict(analysis),
        _key_answer(analysis, confirmation, with_indices=skips_key_tables) if confirmation else "",
        _groups_answer(analysis, comparison, shortened) if comparison else "",
        _scores_answer(analysis, with_reliability=skips_key_tables),
        "\n".join(section(f"Warning: {warning}") for warning in analysis.warnings),
        _levels(analysis, shortened),
        section(f"Data: {size}", about_data),
        _key_tables(analysis, confirmation, shortened) if confirmation and not skips_key_tables else "",
        _cutoffs(confirmation) if confirmation else "",
        _group_tables(comparison) if comparison else "",
        _exploration(analysis, shortened, groups_lead),
        _dependence(analysis, shortened),
        _power(analysis),
        "" if _key_leads(analysis) or groups_lead else _components(analysis, shortened),
        _outcome(analysis),
        section(_LAST_LINE),
    ]
    return "\n\n".join(filter(None, sections))


def _count_was_chosen(analysis: Analysis) -> bool:
    return analysis.factors is not None and analysis.factors.count != analysis.dimensions


def _key_leads(analysis: Analysis) -> bool:
    """Whether the key's model stands for the exploratory one."""
    confirmation = analysis.confirmatory
    return confirmation is not None and confirmation.result is not None and not _count_was_chosen(analysis)


# The decisions


def _verdict(analysis: Analysis) -> str:
    lines = verdict_sentences.verdict_lines(analysis) + screening_sentences.screening_lines(analysis, _NAMED)
    if analysis.set_aside:
        lines.append("--scores flags the persons who were left out, and --keep-persons keeps them in.")
    lines += verdict_sentences.other_rules_lines(analysis) + verdict_sentences.bootstrap_lines(analysis)
    return section(f"Verdict: {verdict_sentences.headline(analysis)}", lines)


def _key_answer(analysis: Analysis, confirmation: Confirmation, with_indices: bool) -> str:
    lines = [key_sentences.holdout_line(analysis.holdout)] if analysis.holdout else []
    if with_indices:
        lines += key_sentences.index_lines(confirmation) + key_sentences.closest_scale_lines(confirmation)
    lines += key_sentences.misfit_lines(confirmation)
    lines += key_sentences.fault_lines(confirmation, _TO_MEND)
    lines += key_sentences.omission_lines(confirmation, _LISTED)
    return section(f"Key: {key_sentences.headline(confirmation)}", lines)


def _groups_answer(analysis: Analysis, comparison: GroupComparison, shortened: bool) -> str:
    factors = analysis.factors.names if analysis.factors else []
    lines = group_sentences.item_lines(comparison, _LISTED)
    lines.append(group_sentences.verdict_line(comparison, _LISTED))
    if not shortened or group_sentences.unlike_factors(comparison, factors):
        lines += group_sentences.congruence_lines(comparison, factors, _LISTED)
    return section(f"Groups: {group_sentences.headline(comparison)}", lines + comparison.notes)


def _scores_answer(analysis: Analysis, with_reliability: bool) -> str:
    as_answered = score_sentences.as_answered_lines(analysis, _LISTED)
    if analysis.hierarchy is None:
        return section("Scores", as_answered) if as_answered else ""
    lines = score_sentences.grounds(analysis, _NAMED) + score_sentences.unscored_lines(analysis)
    if with_reliability:
        lines += score_sentences.omega_lines(analysis)
    lines += as_answered
    return section(f"Scores: {score_sentences.advice(analysis, _NAMED)}", lines)


def _levels(analysis: Analysis, shortened: bool) -> str:
    if len(analysis.nesting) < 2:
        return ""
    title = f"Levels: {joined(level_sentences.level_labels(analysis))}"
    if shortened and not _count_was_chosen(analysis):
        lines = split_lines(analysis.nesting)
    else:
        lines = tree_lines(analysis.nesting) + level_sentences.moved_lines(analysis, _LISTED)
    return section(title, [*lines, level_sentences.hint(analysis)])


# Their grounds


def _key_tables(analysis: Analysis, confirmation: Confirmation, shortened: bool) -> str:
    parts: list[str | Table] = [panels(key_tables.as_text(key_tables.fit_values(confirmation)))]
    parts += key_sentences.fit_notes(confirmation)
    if not shortened:
        rows = key_tables.as_text(key_tables.loading_values(analysis, confirmation))
        optional = ["alpha if deleted", "general SE", "SE", "item-rest"]
        if items := item_table(rows, optional, Wordings.of(analysis)):
            parts += ["", items]
    parts += key_sentences.pair_lines(confirmation, _LISTED)
    parts += ["", *_with_correlations(key_tables.as_text(key_tables.scale_values(analysis, confirmation)))]
    return section(f"The key's {key_sentences.model_title(confirmation)} ({confirmation.estimator})", parts)


def _with_correlations(rows: tables.Rows) -> list[str | Table]:
    """A table of scales or factors. If their correlations make it too wide, only the largest is given."""
    rows = with_short_names(rows)
    correlations = [heading for heading in rows[0] if heading.startswith("r with ")]
    if fits(table(rows)) or not correlations:
        return [table(rows)]
    first = rows[0].index(correlations[0])
    cells = [
        (cell, other[0], row[0])
        for row in rows[1:]
        for cell, other in zip(row[first:], rows[1:], strict=False)
        if cell
    ]
    value, one, other = max(cells, key=lambda each: abs(float(each[0])))
    return [table(without(rows, correlations)), f"The closest are {one} and {other}, with r = {value}."]


def _cutoffs(confirmation: Confirmation) -> str:
    if (cutoffs := confirmation.cutoffs) is None:
        return ""
    rows = key_tables.cutoff_rows(confirmation, cutoffs)
    return section("Simulated cutoffs", [table(rows), *key_sentences.cutoff_notes(cutoffs)])


def _group_tables(comparison: GroupComparison) -> str:
    if not comparison.steps:
        return ""
    parts: list[str | Table] = [panels(key_tables.as_text(group_tables.step_values(comparison)))]
    parts += group_sentences.step_lines(comparison)
    if comparison.scales:
        parts += ["", f"{group_sentences.means_title(comparison)} (and standard errors)"]
        parts.append(panels(with_short_names(group_tables.mean_rows(comparison))))
        parts += group_sentences.if_equal_lines(comparison) + group_sentences.unsafe_lines(comparison)
    return section(f"Invariance across {comparison.column} ({comparison.estimator})", parts)


def _exploration(analysis: Analysis, shortened: bool, groups_lead: bool) -> str:
    """The loadings, or only each factor's leading items where other tables have the screen."""
    factors = tables.shown_factors(analysis)
    loadings_lead = _count_was_chosen(analysis) or not (_key_leads(analysis) or groups_lead)
    if loadings_lead:
        return _loadings(analysis, factors)
    if factors is None:
        return ""
    lines = _leading_items(analysis, factors)
    if analysis.confirmatory is None or not analysis.scoring.keyed:
        lines += item_sentences.reversed_lines(analysis, _NAMED) + item_sentences.flag_lines(analysis, _NAMED)
        return section("Exploratory factors", lines)
    repeats_the_key = factors.count == len(analysis.confirmatory.key.scales)
    return "" if shortened and repeats_the_key else section("Exploratory factors", lines)


def _loadings(analysis: Analysis, factors: ExploratoryFit | None) -> str:
    parts: list[str | Table] = []
    if analysis.items <= _MOST_ROWS and (items := _item_table(analysis, factors)):
        parts.append(items)
    else:
        parts += _leading_items(analysis, factors) if factors else []
        parts += item_sentences.reversed_lines(analysis, _NAMED) + item_sentences.flag_lines(analysis, _NAMED)
    if factors is None:
        return section("Items", parts) if parts else ""
    parts += [
        "",
        *_with_correlations(tables.factor_rows(analysis, factors)),
        item_sentences.fit_line(analysis),
    ]
    kind = "Exploratory loadings" if analysis.confirmatory else "Loadings"
    title = f"{kind} on {counted(factors.count, 'factor')}"
    return section(f"{title} ({factors.rotation})" if factors.count > 1 else title, parts)


def _item_table(analysis: Analysis, factors: ExploratoryFit | None) -> Table | None:
    rows = without(tables.item_rows(analysis), ["factor", "scale", "alpha if deleted"])
    if analysis.scoring.keyed:
        # These are of the key's scales, and would be read as the factors'.
        rows = without(rows, ["item-rest"])
    if factors:
        loadings = tables.loading_rows(analysis, factors)
        if tables.needs_numbers(factors.names):
            loadings[0][1 : 1 + factors.count] = map(str, range(1, factors.count + 1))
        rows = [[*left, *right[1:]] for left, right in zip(loadings, rows, strict=True)]
    optional = ["missing", "mean", "proportion", "item-rest", "communality"]
    return item_table(rows, optional, Wordings.of(analysis))


def _leading_items(analysis: Analysis, factors: ExploratoryFit) -> list[str]:
    lines, main_factors, loadings, order = [], factors.main_factors, factors.main_loadings, factors.order
    for number, name in enumerate(factors.names):
        own = order[main_factors[order] == number]
        entries = [f"{clipped(analysis.item_names[item], NAME_WIDTH)} ({loadings[item]:.2f})" for item in own]
        lines.append(f"{name}: {joined(entries, _LEADING) or 'no item loads most on it'}.")
    return lines


def _dependence(analysis: Analysis, shortened: bool) -> str:
    if shortened and analysis.dependent_pairs:
        title = f"Dependent items: {item_sentences.dependence_in_brief(analysis, _LISTED)}"
        return section(title, item_sentences.strongest_cluster_lines(analysis, _NAMED))
    lines = item_sentences.dependence_lines(analysis, _LISTED)
    if analysis.dependent_pairs:
        return section("Dependent items (with their residual correlations)", lines)
    return section(f"Dependent items: {lines[0]}") if lines else ""


def _power(analysis: Analysis) -> str:
    if (power := analysis.power) is None:
        return ""
    return section("Power", [*power_sentences.power_lines(power, _NAMED), table(tables.power_rows(power))])


def _components(analysis: Analysis, shortened: bool) -> str:
    components = analysis.components
    if components is None:
        return ""
    lines = []
    if not shortened or analysis.pairs.indefinite or analysis.pairs.smoothing:
        lines += matrix_sentences.matrix_lines(analysis, _LISTED)
    # Two beyond those that are kept show where the eigenvalues level off.
    leading = ", ".join(f"{value:z.2f}" for value in components.eigenvalues[: max(components.count, 1) + 2])
    lines += [f"The eigenvalues start {leading}.", matrix_sentences.kmo_line(analysis)]
    if not shortened and analysis.outliers and analysis.outliers.rows:
        lines += matrix_sentences.outlier_lines(analysis, _LISTED)
    return section("Principal components", lines)


def _outcome(analysis: Analysis) -> str:
    if (outcome := analysis.outcome) is None:
        return ""
    rows = tables.regression_rows(outcome.on_principal)
    return section(matrix_sentences.outcome_line(analysis), [panels(rows)])
