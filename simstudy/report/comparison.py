"""Our rates against published ones, as two-sample z statistics."""

import math
from dataclasses import dataclass
from itertools import groupby

from simstudy.config.published import Cell
from simstudy.config.table_specs import KEYS, METHOD_KEYS, TableSpec
from simstudy.errors import InputError
from simstudy.report.formats import aligned
from simstudy.report.summary import Summary
from simstudy.report.tables import one_row_per_matrix, select

MAX_RMS_Z = 1.4
MAX_Z = 5.0


@dataclass(frozen=True)
class Match:
    """One cell, with both rates as proportions."""

    table: str
    label: str
    ours: float
    our_count: int
    theirs: float
    their_count: int

    @property
    def pooled(self) -> float:
        return (self.our_count * self.ours + self.their_count * self.theirs) / (
            self.our_count + self.their_count
        )

    @property
    def z(self) -> float:
        variance = self.pooled * (1 - self.pooled) * (1 / self.our_count + 1 / self.their_count)
        return (self.ours - self.theirs) / math.sqrt(variance) if variance > 0 else 0.0


@dataclass(frozen=True)
class Agreement:
    """One table. `missing` cells are published, but unfinished here or outside the design."""

    table: str
    matches: list[Match]
    missing: int

    @property
    def rms_z(self) -> float:
        """Over the cells that are far enough from 0 and 100 for z to be roughly normal."""
        squares = [match.z**2 for match in self.matches if 0.01 < match.pooled < 0.99]
        return math.sqrt(sum(squares) / len(squares)) if squares else math.nan

    @property
    def largest_z(self) -> float:
        return max((abs(match.z) for match in self.matches), default=math.nan)

    @property
    def mean_difference(self) -> float:
        return (
            100 * sum(abs(m.ours - m.theirs) for m in self.matches) / len(self.matches)
            if self.matches
            else math.nan
        )

    @property
    def verdict(self) -> str:
        if self.rms_z > MAX_RMS_Z or self.largest_z > MAX_Z:
            return "DISAGREES"
        return "INCOMPLETE" if self.missing else "agrees"


def compare(summary: Summary) -> list[Agreement]:
    """Empty if the study has no published values."""
    tables = summary.config.tables
    if not tables or not tables.published:
        return []
    order = list(tables.show)
    agreements = []
    cells = sorted(summary.manifest.published, key=lambda cell: order.index(cell["table"]))
    for name, group in groupby(cells, key=lambda cell: cell["table"]):
        matches = [_match(cell, tables.show[name], summary, tables.published.replications) for cell in group]
        agreements.append(Agreement(name, [match for match in matches if match], matches.count(None)))
    return agreements


def _match(cell: Cell, spec: TableSpec, summary: Summary, their_count: int) -> Match | None:
    counts = select(select(summary.counts, {key: [cell[key]] for key in KEYS if key in cell}), spec.filter)
    if spec.measure == "indefinite":
        counts = one_row_per_matrix(counts, [])
    if len(set(zip(*(counts[key] for key in METHOD_KEYS), strict=True))) > 1:
        raise InputError(
            f"Table {cell['table']} has several methods for one published cell. Name the estimator, "
            "smoother and rule in its filter, and run the config again."
        )
    if counts.empty or (counts["replications"] < summary.config.replications).any():
        return None
    label = " ".join(f"{key}={cell[key]}" for key in (*spec.rows, *spec.columns))
    done = int(counts["replications"].sum())
    return Match(
        cell["table"], label, counts[spec.measure].sum() / done, done, cell["percent"] / 100, their_count
    )


def statistics(agreements: list[Agreement]) -> list[list[str]]:
    lines = [["table", "cells", "missing", "RMS z", "largest |z|", "mean |difference|", "verdict"]]
    for a in agreements:
        numbers = ["-" if math.isnan(x) else f"{x:.2f}" for x in (a.rms_z, a.largest_z, a.mean_difference)]
        lines.append([a.table, str(len(a.matches)), str(a.missing), *numbers, a.verdict])
    return lines


def comparison_text(name: str, agreements: list[Agreement]) -> str:
    worst = sorted((match for a in agreements for match in a.matches), key=lambda match: -abs(match.z))[:10]
    cells = [[m.table, m.label, f"{100 * m.ours:.1f}", f"{100 * m.theirs:.1f}", f"{m.z:+.2f}"] for m in worst]
    parts = [
        f"{name} against published values. A table agrees if RMS z <= {MAX_RMS_Z} and no |z| > {MAX_Z:g}.",
        aligned(statistics(agreements)),
    ]
    if cells:
        parts.append(
            "Worst cells\n" + aligned([["table", "cell", "ours", "published", "z"], *cells], labels=2)
        )
    if missing := sum(a.missing for a in agreements):
        parts.append(f"{missing:,} published cells are missing: they are unfinished, or outside this design.")
    return "\n\n".join(parts)
