"""The comparison of groups in tables. The `_values` functions keep full precision, as in `key_tables`."""

from typing import Any

import numpy as np

from simstudy.analysis.groups import GroupComparison
from simstudy.models.exploratory import ExploratoryFit
from simstudy.report.analysis.key_tables import Values
from simstudy.report.analysis.tables import Rows


def step_values(comparison: GroupComparison) -> Values:
    """`p` is that of the difference from the step before. A step without a result has only its status."""
    header = ["step", "chi-square", "df", "CFI", "RMSEA", "SRMR", "difference", "its df", "p"]
    rows: Values = [header]
    for step in comparison.steps:
        fit = step.fit
        cells = [fit.chi_square, fit.df, fit.cfi, fit.rmsea, fit.srmr] if fit else [step.status, *[None] * 4]
        rows.append([step.step, *cells, step.difference, step.difference_df, step.p_value])
    return rows


def item_values(comparison: GroupComparison) -> Values:
    """With each other group's difference from the first."""
    others = comparison.titles[1:]
    rows: Values = [["item", "size", "p", *(f"in {name}" for name in others), "flags"]]
    for each in comparison.items:
        differences = _numbers(each.differences, len(comparison.groups))[1:]
        flag = "differs" if each.flagged else "not compared" if each.size is None else ""
        rows.append([each.item, each.size, each.p_value, *differences, flag])
    return rows


def mean_values(comparison: GroupComparison) -> Values:
    """A row for each scale and each group but the first."""
    header = ["scale", "group", "factor mean", "SE", "factor SD", "if all equal", "sum score", "from flagged"]
    rows: Values = [[*header, "comparable"]]
    for each in comparison.scales:
        columns = [each.factor_means, each.mean_errors, each.factor_sds, each.means_if_equal]
        columns += [each.sum_differences, each.from_flagged]
        for name, figures in zip(comparison.groups[1:], np.column_stack(columns)[1:], strict=True):
            rows.append([each.scale, name, *_numbers(figures, len(columns)), each.comparable])
    return rows


def mean_rows(comparison: GroupComparison) -> Rows:
    """Groups x scales, each with its standard error."""
    rows = [[comparison.column, "persons", *(each.scale for each in comparison.scales)]]
    for number, structure in enumerate(comparison.structures):
        means = [
            f"{each.factor_means[number]:z.2f} ({each.mean_errors[number]:.2f})" if number else "0"
            for each in comparison.scales
        ]
        rows.append([structure.group, f"{structure.persons:,}", *means])
    return rows


def structure_values(comparison: GroupComparison, factors: ExploratoryFit | None) -> Values:
    """A row for each group and factor. The first group, which the others are held against, has one."""
    rows: Values = [["group", "factor", "persons", "dimensions", "congruence", "by chance", "lowest"]]
    for each in comparison.structures:
        verdict = [each.persons, each.dimensions]
        if each.congruence is None or factors is None:
            rows.append([each.group, None, *verdict, *[None] * 3])
            continue
        columns = (
            _numbers(each, factors.count) for each in (each.congruence, each.chance, each.lowest_by_chance)
        )
        rows += (
            [each.group, name, *verdict, *figures]
            for name, *figures in zip(factors.names, *columns, strict=True)
        )
    return rows


def loading_values(comparison: GroupComparison, factors: ExploratoryFit) -> Values:
    """A row for each item and group."""
    rows: Values = [["item", "group", *factors.names]]
    for item in factors.order.tolist():
        for each in comparison.structures:
            loadings = None if each.loadings is None else each.loadings[item]
            rows.append([factors.evidence.names[item], each.group, *_numbers(loadings, factors.count)])
    return rows


def _numbers(values: np.ndarray | None, count: int) -> list[Any]:
    """With None for whatever is unknown."""
    return (
        [None] * count if values is None else [None if np.isnan(each) else each for each in values.tolist()]
    )
