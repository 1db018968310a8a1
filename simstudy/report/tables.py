"""The tables that a config declares, or sensible ones if it declares none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from simstudy.config.columns import CONDITION_COUNTS, COUNT_ERRORS, METHOD_KEYS, RATES, TRUTH
from simstudy.config.schema import Config, file_name
from simstudy.config.table_specs import TableSpec
from simstudy.report.formats import Sheet, one_line
from simstudy.report.monte_carlo import uncertainty_note, with_error, with_interval
from simstudy.report.pooling import methods_behind, once_each, pooled, select
from simstudy.report.summary import BLANK, Summary

_TITLES = {
    "correct": "Percent with the right number of dimensions",
    "under": "Percent with too few dimensions",
    "over": "Percent with too many dimensions",
    "failed": "Percent with no answer",
    "indefinite": "Percent of indefinite matrices",
    "above": "Conditions above the threshold",
    "wins": "Conditions in which a method alone is best",
    "bias": "Bias of the number of dimensions",
    "mae": "Mean absolute error of the number of dimensions",
    "rmse": "Root mean square error of the number of dimensions",
}
_ROUNDING = 1e-9  # a percent that equals a threshold must not pass it by a rounding error
INCOMPLETE, PARTIAL = "*", "\u2020"
MARK_NOTES = {
    INCOMPLETE: "incomplete: not all replications have been run",
    PARTIAL: "some replications have no value, and the mean is of the others",
}


@dataclass(frozen=True, eq=False)
class StudyTable:
    """The arrays are rows x columns, with NaN where there is no value. `limits` span its heat map.

    `errors` are there if they were asked for. A share then has its `interval` too, and prints that.
    """

    name: str
    title: str
    row_keys: Sequence[str]
    column_keys: Sequence[str]
    rows: list[tuple[Any, ...]]
    columns: list[tuple[Any, ...]]
    values: np.ndarray
    errors: np.ndarray | None
    interval: tuple[np.ndarray, np.ndarray] | None
    incomplete: np.ndarray
    partial: np.ndarray
    decimals: int
    limits: tuple[float, float]

    @property
    def heading(self) -> str:
        return one_line(f"Table {self.name}. {self.title}")

    def number(self, value: float) -> str:
        return "" if np.isnan(value) else f"{value:z.{self.decimals}f}"

    def cell(self, row: int, column: int) -> str:
        value = self.values[row, column]
        if self.interval is not None:
            low, high = (end[row, column] for end in self.interval)
            text = with_interval(value, low, high, self.decimals)
        else:
            text = with_error(
                value, np.nan if self.errors is None else self.errors[row, column], self.decimals
            )
        marks = ((INCOMPLETE, self.incomplete), (PARTIAL, self.partial))
        return text + "".join(mark for mark, where in marks if where[row, column])

    def sheet(self, title: str, name_columns: bool = False) -> Sheet:
        """As in print, a label that repeats the one above is left blank. With `name_columns`, a header
        spans all columns with the name of their outermost factor."""
        rows = []
        for r, row in enumerate(self.rows):
            repeated = [r > 0 and row[: n + 1] == self.rows[r - 1][: n + 1] for n in range(len(row))]
            labels = ["" if same else label(level) for level, same in zip(row, repeated, strict=True)]
            rows.append([*labels, *(self.cell(r, c) for c in range(len(self.columns)))])
        *groups, header = [list(map(label, levels)) for levels in zip(*self.columns, strict=True)]
        factors = [key for key in self.column_keys if key not in (*METHOD_KEYS, "measure")]
        if name_columns and factors:
            groups.insert(0, [" / ".join(self.column_keys)] * len(header))
        margin = [""] * len(self.row_keys)
        marked = {INCOMPLETE: self.incomplete.any(), PARTIAL: self.partial.any()}
        notes = [f"{mark} {note}" for mark, note in MARK_NOTES.items() if marked[mark]]
        note = uncertainty_note(cell for row in rows for cell in row[len(margin) :])
        if note and self.errors is not None:
            notes.insert(0, note)
        groups = [margin + group for group in groups]
        return Sheet(title, [*self.row_keys, *header], rows, len(margin), groups, notes)


def label(level: Any) -> str:
    return "-" if level == BLANK else one_line(str(level))


def title_of(measure: str, config: Config) -> str:
    for member in config.measures:
        if member.name == measure and member.title != measure:
            title = member.title[0].upper() + member.title[1:]
            return f"{title} ({measure})" if member.label else title
    return _TITLES.get(measure, measure)


def build_tables(summary: Summary, standard_errors: bool = False) -> tuple[list[StudyTable], list[str]]:
    """The tables, and the names of those whose filter selects nothing in this design."""
    config = summary.config
    tables, empty = [], []
    declared = config.tables and config.tables.show
    for name, spec in (declared or default_specs(summary)).items():
        selected = select(summary.counts, spec.filter, config)
        asked_for = [*spec.rows, *spec.columns] if declared else []
        selected = summary.without_unused(selected, spec.measure, kept=asked_for)
        if standard_errors:
            spec = spec.model_copy(update={"standard_errors": True})
        if selected.empty:
            empty.append(name)
        else:
            tables.append(_table(name, spec, selected, summary))
    return tables, empty


def default_specs(summary: Summary) -> dict[str, TableSpec]:
    """No cell of these pools conditions with different truths."""
    config, counts = summary.config, summary.counts
    factors = config.design.varied_factors()
    methods = tuple(key for key in METHOD_KEYS if counts[key].nunique() > 1) or ("rule",)
    known = counts[counts[TRUTH] != BLANK]
    specs = {}
    for factor in factors:
        mixed = (known.groupby(factor, observed=True)[TRUTH].nunique() > 1).any()
        specs[f"by-{factor}"] = TableSpec(
            title=f"{_TITLES['correct']}, by {factor}",
            rows=(TRUTH, *methods) if mixed else methods,
            columns=(factor,),
        )
    conditions = tuple(factors or list(config.design.factors)[:1])
    measures = [measure.name for measure in config.measures]
    for name in ("correct", "indefinite", "bias", "mae", *measures):
        kinds = summary.kinds_behind(name)
        columns = tuple(key for key in methods if key in kinds)
        if not columns and kinds == methods_behind(name, config):
            columns = kinds[-1:]
        spec = TableSpec(measure=name, rows=conditions, columns=columns, standard_errors=name in measures)
        specs[file_name(name)] = spec
        if name in measures and factors:
            title = f"{title_of(name, config)}, over all conditions with the same truth"
            specs[f"{file_name(name)}-overall"] = spec.model_copy(update={"title": title, "rows": (TRUTH,)})
    return specs


def _table(name: str, spec: TableSpec, counts: pd.DataFrame, summary: Summary) -> StudyTable:
    config, whole = summary.config, summary.whole(spec.measure)
    kinds = summary.kinds_behind(spec.measure)
    counts = once_each(counts, [*kinds, *spec.rows, *spec.columns], spec.measure)
    row_keys = [*_unnamed_methods(counts, [*spec.rows, *spec.columns], kinds), *spec.rows]
    column_keys = list(spec.columns or ["measure"])
    keys = [*row_keys, *column_keys]
    counts = _marked(counts, keys, spec, config).assign(measure=pd.Categorical([spec.measure] * len(counts)))
    if spec.measure in CONDITION_COUNTS:
        cells = _condition_counts(counts, keys, spec)
    else:
        cells = pooled(counts, keys, spec.measure, whole)
    rows, row_of = _labels(cells, row_keys)
    columns, column_of = _labels(cells, column_keys)

    def grid(values: pd.Series, empty: float) -> np.ndarray:
        found = np.full((len(rows), len(columns)), empty)
        found[row_of, column_of] = values
        return found

    values = grid(cells["value"], np.nan)
    lacks_values = cells["n"].between(0, cells["replications"], inclusive="neither")
    return StudyTable(
        name,
        spec.title or title_of(spec.measure, config),
        row_keys,
        column_keys,
        rows,
        columns,
        values,
        grid(cells["error"], np.nan) if spec.standard_errors and "error" in cells else None,
        (grid(cells["low"], np.nan), grid(cells["high"], np.nan)) if spec.standard_errors and whole else None,
        grid(cells["incomplete"], False),
        grid(lacks_values & (spec.measure in config.means), False),
        usual_decimals(spec.measure, whole) if spec.decimals is None else spec.decimals,
        _limits(spec.measure, cells),
    )


def _marked(counts: pd.DataFrame, keys: list[str], spec: TableSpec, config: Config) -> pd.DataFrame:
    """With `incomplete` set wherever this table's cell lacks something."""
    own_values = spec.measure in (measure.name for measure in config.measures)
    short = counts["incomplete"] if own_values else counts["replications"] < config.replications
    if spec.measure == "wins":
        short = short.groupby(counts["condition"]).transform("any")
    if TRUTH in keys:  # a condition without rows could belong under any truth
        others = [counts[key] for key in keys if key not in (TRUTH, "measure")] or [np.zeros(len(counts))]
        short = short | (counts["replications"] == 0).groupby(others, observed=True).transform("any")
    return counts.assign(incomplete=short)


def _condition_counts(counts: pd.DataFrame, keys: list[str], spec: TableSpec) -> pd.DataFrame:
    """The cells of `above` or `wins`, which count conditions, in the form that `pooled` gives."""
    percent = 100 * counts["correct"] / counts["replications"]
    hits = percent > spec.threshold + _ROUNDING
    if spec.measure == "wins":
        best = percent == percent.groupby(counts["condition"]).transform("max")
        hits = best & (best.groupby(counts["condition"]).transform("sum") == 1)
    columns = {
        "value": hits,
        "n": 1,
        "replications": counts["replications"],
        "incomplete": counts["incomplete"],
    }
    sums = pd.DataFrame(columns).groupby([counts[key] for key in keys], observed=True).sum()
    return sums.assign(value=sums["value"].where(sums["replications"] > 0), incomplete=sums["incomplete"] > 0)


def _labels(cells: pd.DataFrame, keys: list[str]) -> tuple[list[tuple[Any, ...]], np.ndarray]:
    """The combinations of these keys' levels, in the config's order, and each cell's position among them."""
    levels = [cells.index.get_level_values(key) for key in keys]
    ranks = np.column_stack([level.codes for level in levels])
    distinct, position = np.unique(ranks, axis=0, return_inverse=True)
    names = [level.categories[column] for level, column in zip(levels, distinct.T, strict=True)]
    return list(zip(*names, strict=True)), position.ravel()


def usual_decimals(measure: str, whole: float | None) -> int:
    """`whole` is that of `Summary.whole`. A percent and a proportion are printed equally exactly."""
    if whole:
        return 1 if whole == 100 else 3
    if measure in CONDITION_COUNTS:
        return 0
    return 2 if measure in COUNT_ERRORS else 4


def _limits(measure: str, cells: pd.DataFrame) -> tuple[float, float]:
    """The values at the two ends of the heat map's colours."""
    if measure in RATES:
        return 0, 100
    if measure in CONDITION_COUNTS:
        return 0, cells["n"].max()
    reach = max(np.nan_to_num(cells["value"].abs().max()), 1e-12)
    return (-reach, reach) if (cells["value"] < 0).any() else (0, reach)


def _unnamed_methods(counts: pd.DataFrame, keys: list[str], kinds: Sequence[str]) -> list[str]:
    """Those of the `kinds` to add to the keys, so that no cell averages over different methods."""
    recipes = counts[list(METHOD_KEYS)].drop_duplicates()
    named = [key for key in METHOD_KEYS if key in keys]
    added: list[str] = []

    def told_apart(by: list[str]) -> int:
        return len(recipes[by].drop_duplicates()) if by else 1

    for key in reversed(kinds):
        if key not in named and told_apart([*named, *added, key]) > told_apart([*named, *added]):
            added.insert(0, key)
    return added
