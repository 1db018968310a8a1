"""Our results against published ones, as two-sample z statistics."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from simstudy.config.columns import METHOD_KEYS, RATES
from simstudy.config.published import Cell
from simstudy.errors import InputError, listing
from simstudy.report.formats import aligned
from simstudy.report.pooling import estimate, find_level, select, totals_of, without_repeats
from simstudy.report.summary import Summary

# A table agrees within these limits. docs/reproduction.md explains them.
MAX_RMS_Z = 1.4
MAX_Z = 5.0
_NEAR_THE_END = 1  # percentage points from 0 or 100
_ALL_LISTED_UP_TO, _MOST_LISTED = 30, 10  # cells. Of more, only the worst are listed
_MOST_DECIMALS = 3  # of a printed percent


@dataclass(frozen=True)
class Match:
    """One cell. Rates are in percent. `error` is our Monte Carlo standard error.

    `rounded_to` is the unit of the published value's last digit, or 0 if it is taken as exact.
    """

    table: str
    label: str
    ours: float
    our_count: int
    theirs: float
    their_count: int
    measure: str = "correct"
    error: float = math.nan
    rounded_to: float = 0.0

    @property
    def pooled(self) -> float:
        total = self.our_count * self.ours + self.their_count * self.theirs
        return total / (self.our_count + self.their_count)

    @property
    def z(self) -> float:
        """Our value less theirs, in standard errors. A published mean has no spread, so ours is used."""
        spread = (
            self.pooled * (100 - self.pooled) if self.measure in RATES else self.error**2 * self.our_count
        )
        variance = spread * (1 / self.our_count + 1 / self.their_count)
        # Near 0 or 100, a rate varies far less by chance than by its rounding, whose error is uniform.
        variance += self.rounded_to**2 / 12
        if variance > 0:
            return (self.ours - self.theirs) / math.sqrt(variance)
        return 0.0 if self.ours == self.theirs else math.nan

    @property
    def informative(self) -> bool:
        """Whether z is roughly normal, which it is not for a rate near 0 or 100."""
        if self.measure in RATES:
            return _NEAR_THE_END < self.pooled < 100 - _NEAR_THE_END
        return self.error > 0


@dataclass(frozen=True)
class Agreement:
    """One measure of one table. `missing` counts, by reason, the published cells that this study lacks."""

    table: str
    matches: list[Match]
    missing: Counter[str] = field(default_factory=Counter)

    @property
    def rms_z(self) -> float:
        squares = [match.z**2 for match in self.matches if match.informative]
        return math.sqrt(sum(squares) / len(squares)) if squares else math.nan

    @property
    def largest_z(self) -> float:
        return max((abs(match.z) for match in self.matches if not math.isnan(match.z)), default=math.nan)

    @property
    def mean_difference(self) -> float:
        differences = [abs(match.ours - match.theirs) for match in self.matches]
        return sum(differences) / len(differences) if differences else math.nan

    @property
    def verdict(self) -> str:
        if self.rms_z > MAX_RMS_Z or self.largest_z > MAX_Z:
            return "DISAGREES"
        return "INCOMPLETE" if self.missing or any(math.isnan(m.z) for m in self.matches) else "agrees"


def compare_stored(summary: Summary) -> list[Agreement]:
    """With the published values that the config names. Empty if it names none."""
    tables = summary.config.tables
    if not tables or not tables.published:
        return []
    return compare(summary, summary.manifest.published, tables.published.replications)


def compare(summary: Summary, cells: Sequence[Cell], replications: int) -> list[Agreement]:
    """`replications` is the publication's number for each condition."""
    shown = summary.config.tables.show if summary.config.tables else {}
    groups: dict[str, dict[str, list[Cell]]] = {table: {} for table in shown}
    for cell in cells:
        groups.setdefault(cell.table, {}).setdefault(cell.measure, []).append(cell)
    agreements = []
    for table, by_measure in groups.items():
        counts = select(summary.counts, shown[table].filter if table in shown else {}, summary.config)
        for measure, group in by_measure.items():
            name = table if len(by_measure) == 1 else f"{table} {measure}"
            needed = [*summary.config.table_keys, "condition", "replications", *totals_of(measure)]
            totals = counts[needed]
            found = [_match(cell, name, totals, summary, replications) for cell in group]
            reasons = Counter(reason for reason in found if isinstance(reason, str))
            unit = _last_digit([cell.value for cell in group]) if measure in RATES else 0.0
            matches = [replace(match, rounded_to=unit) for match in found if isinstance(match, Match)]
            agreements.append(Agreement(name, matches, reasons))
    return agreements


def _last_digit(percents: list[float]) -> float:
    """The unit to which a table was rounded. One value cannot show it, as files drop a closing zero."""
    for decimals in range(_MOST_DECIMALS + 1):
        if all(math.isclose(percent, round(percent, decimals)) for percent in percents):
            return 10.0**-decimals
    return 0.0


def _match(cell: Cell, table: str, counts: pd.DataFrame, summary: Summary, replications: int) -> Match | str:
    """The match, or why there is none."""
    config = summary.config
    for key, levels in cell.levels.items():
        for level in levels:
            if key not in config.table_keys or find_level(counts, key, level, config) is None:
                return f"no {key} {level}"
    counts = select(counts, cell.levels, config)
    counts = without_repeats(counts, [], cell.measure, config)
    if counts.empty:
        return "no such condition"
    if any(counts[key].nunique() > 1 for key in METHOD_KEYS):
        raise InputError(
            f"Table {cell.table} has several methods for one published cell. Name the estimator, smoother "
            "and rule in columns of the file, or in the table's filter and run the config again."
        )
    if (counts["replications"] < config.replications).any():
        return "unfinished"
    totals = {column: counts[column].to_numpy().sum() for column in totals_of(cell.measure)}
    if not (count := int(totals[f"{cell.measure}.n"])):
        return "no value"
    ours, error = map(float, estimate(totals, cell.measure))
    spec = config.tables.show.get(cell.table) if config.tables else None
    keys = [key for key in (*spec.rows, *spec.columns) if key in cell.levels] if spec else list(cell.levels)
    label = " ".join(f"{key}={','.join(map(str, cell.levels[key]))}" for key in keys)
    return Match(table, label, ours, count, cell.value, replications * len(counts), cell.measure, error)


def statistics(agreements: list[Agreement]) -> list[list[str]]:
    lines = [["table", "cells", "missing", "RMS z", "largest |z|", "mean |difference|", "verdict"]]
    for a in agreements:
        numbers = [_number(x, ".2f") for x in (a.rms_z, a.largest_z, a.mean_difference)]
        lines.append([a.table, str(len(a.matches)), str(a.missing.total()), *numbers, a.verdict])
    return lines


def comparison_text(name: str, agreements: list[Agreement], every_cell: bool = False) -> str:
    matches = [match for agreement in agreements for match in agreement.matches]
    if not every_cell and len(matches) > _ALL_LISTED_UP_TO:
        matches = sorted(matches, key=lambda m: -math.inf if math.isnan(m.z) else -abs(m.z))[:_MOST_LISTED]
    parts = [
        f"{name} against published values. A table agrees if RMS z <= {MAX_RMS_Z} and no |z| > {MAX_Z:g}.",
        aligned(statistics(agreements)),
    ]
    if matches:
        title = "Cells" if len(matches) == sum(len(a.matches) for a in agreements) else "Worst cells"
        header = ["table", "cell", "ours", "published", "z", "our mcse"]
        parts.append(f"{title}\n" + aligned([header, *map(_line, matches)], labels=2))
    if missing := sum((agreement.missing for agreement in agreements), Counter()):
        reasons = listing(f"{reason} ({count:,})" for reason, count in missing.most_common())
        parts.append(f"{missing.total():,} published cells are missing from this study: {reasons}.")
    return "\n\n".join(parts)


def _line(match: Match) -> list[str]:
    style = ".1f" if match.measure in RATES else ".3f"
    known_error = match.error or math.nan  # a rate of 0 or 100 is not exact
    ours, theirs, error = (_number(x, style) for x in (match.ours, match.theirs, known_error))
    return [match.table, match.label, ours, theirs, _number(match.z, "+.2f"), error]


def _number(value: float, style: str) -> str:
    return "-" if math.isnan(value) else format(value, style)
