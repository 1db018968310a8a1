"""The confirmatory model and the scores in small tables. Each starts with its header row.

The `_values` functions keep full precision, for a CSV file. `as_text` rounds them for reading.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from simstudy.analysis.confirmation import Confirmation
from simstudy.analysis.cutoff_study import INDICES
from simstudy.analysis.cutoffs import Cutoff, Cutoffs
from simstudy.analysis.hierarchy import Hierarchy
from simstudy.analysis.result import Analysis
from simstudy.models.confirmatory import FORM_TITLES
from simstudy.report.analysis.key_sentences import omitted
from simstudy.report.analysis.tables import Rows, with_short_headings
from simstudy.report.analysis.words import decimal, percent

Values = list[list[Any]]

# Other fractions have two decimals.
_STYLES: Mapping[str, str] = {
    "chi-square": "z,.1f",
    **dict.fromkeys(("SE", "general SE", "CFI", "TLI", "RMSEA", "90% from", "to", "SRMR", "p"), "z.3f"),
    **dict.fromkeys(("congruence", "by chance", "lowest"), "z.3f"),
}
_SMALLEST_P = 0.001


def filled(values: Values) -> Values:
    """Without the columns that have no entry."""
    columns = [column for column in zip(*values, strict=True) if set(column[1:]) - {None, ""}]
    return [list(row) for row in zip(*columns, strict=True)]


def as_text(values: Values) -> Rows:
    header, *rows = filled(values)
    texts = [[_cell(heading, cell) for heading, cell in zip(header, row, strict=True)] for row in rows]
    return with_short_headings([header, *texts])


def _cell(heading: str, value: Any) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if heading == "p" and value < _SMALLEST_P:
        return f"<{_SMALLEST_P}"
    return decimal(value, _STYLES.get(heading, "z.2f"))


def loading_values(analysis: Analysis, confirmation: Confirmation) -> Values:
    """A row for each item of each scale. Without a result, the loadings are empty."""
    key = confirmation.key
    faults = {(each.item, each.scale): each.fault for each in confirmation.item_faults}
    header = [
        "item",
        "scale",
        "loading",
        "SE",
        "general",
        "general SE",
        "item-rest",
        "alpha if deleted",
        "flags",
    ]
    rows: Values = [header]
    for number, scale in enumerate(key.scales):
        for item in key.members(number):
            name = key.items[item]
            estimates = _estimates(confirmation, item, number)
            sums = analysis.reliability[number] if analysis.scoring.keyed else None
            in_sum = [sums.item_rest[name], sums.alpha_if_deleted[name]] if sums else [None, None]
            flags = ["reversed" if key.signs[item, number] < 0 else None, faults.get((name, scale))]
            rows.append([name, scale, *estimates, *in_sum, ", ".join(filter(None, flags))])
    return rows


def _estimates(confirmation: Confirmation, item: int, scale: int) -> list[float | None]:
    """The item's loading and its error; then, in a bifactor model, those on the general factor."""
    result = confirmation.result
    if result is None:
        return [None] * 4
    pairs = np.column_stack([result.loadings[item], result.loading_errors[item]]).tolist()
    own = pairs[0 if confirmation.model == "one" else scale]
    return own + (pairs[-1] if confirmation.model == "bifactor" else [None, None])


def scale_values(analysis: Analysis, confirmation: Confirmation) -> Values:
    """Each scale's reliability, its second-order loading, and its correlations with the scales above it."""
    key, second_order = confirmation.key, confirmation.arrays.get("second_order")
    related = confirmation.result if confirmation.model in ("correlated", "second_order") else None
    others = key.scales[:-1]
    rows: Values = [
        ["scale", "items", "alpha", "omega", "general", "general SE", *(f"r with {name}" for name in others)]
    ]
    for number, scale in enumerate(key.scales):
        sums = analysis.reliability[number] if analysis.scoring.keyed else None
        general = [None, None] if second_order is None else second_order[number].tolist()
        above = related.correlations[number, :number].tolist() if related else []
        correlations = above + [None] * (len(others) - len(above))
        rows.append(
            [
                scale,
                len(key.members(number)),
                sums and sums.alpha,
                sums and sums.omega,
                *general,
                *correlations,
            ]
        )
    return rows


def fit_values(confirmation: Confirmation) -> Values:
    """Each form that was tried. One without a result has only its status."""
    header = ["model", "chi-square", "df", "p", "CFI", "TLI", "RMSEA", "90% from", "to", "SRMR"]
    rows: Values = [header]
    for form, attempt in confirmation.attempts.items():
        cells = list(vars(attempt.fit).values()) if attempt.fit else [attempt.status]
        title = FORM_TITLES["one" if form == "correlated" and len(confirmation.key.scales) == 1 else form]
        rows.append([title, *cells, *[None] * (len(header) - 1 - len(cells))])
    return rows


def cutoff_rows(confirmation: Confirmation, cutoffs: Cutoffs) -> Rows:
    def cell(cutoff: Cutoff | None) -> str:
        return f"{cutoff.value:.3f} ({percent(cutoff.accuracy)})" if cutoff else "none"

    verdicts = {True: "pass", False: "fail", None: ""}
    rows = [["cutoffs for", *(index.upper() for index in INDICES), "the data"]]
    for level in cutoffs.levels:
        rows.append(
            [omitted(level), *(cell(getattr(level, index)) for index in INDICES), verdicts[level.passed]]
        )
    return [*rows, ["the data", *(f"{getattr(confirmation.fit, index):.3f}" for index in INDICES), ""]]


def omission_values(confirmation: Confirmation) -> Values:
    rows = ([each.kind, each.item, each.other, each.size, each.z] for each in confirmation.omissions)
    return [["omission", "item", "with", "expected size", "z"], *rows]


def added_value_values(hierarchy: Hierarchy) -> Values:
    header = ["subscale", "predicted by its sum", "by the total", "ratio", "omega beyond the general factor"]
    rows = (
        [each.scale, each.own, each.total, each.ratio, each.omega_specific] for each in hierarchy.added_value
    )
    return [header, *rows]


def irt_values(analysis: Analysis) -> Values:
    most = max(len(item.difficulties) for item in analysis.irt)
    rows = (
        [item.item, item.factor, item.slope, *item.difficulties, *[None] * (most - len(item.difficulties))]
        for item in analysis.irt
    )
    return [["item", "factor", "slope", *(f"difficulty {cut + 1}" for cut in range(most))], *rows]
