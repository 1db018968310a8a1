"""The persons' scores, laid out by the rows of the user's table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simstudy.analysis.mean_scores import MeanScore, mean_scores
from simstudy.analysis.persons import PersonResults
from simstudy.analysis.sample import Sample
from simstudy.analysis.scoring import Scoring
from simstudy.analysis.screening import Screening
from simstudy.files.cells import tidy
from simstudy.files.items import answered


@dataclass(frozen=True, eq=False)
class ScoreSheet:
    """The factors' or scales' scores are computed only if they are read.

    They follow the components' columns, and the mean scores come last, so that each column keeps its place.
    """

    sample: Sample
    people: PersonResults | None
    scoring: Scoring
    screening: Screening

    @cached_property
    def columns(self) -> dict[str, np.ndarray]:
        """A row for each of the table's, so that the two can be put side by side."""
        table, ids = self.sample.table, self.sample.selection.ids
        counts = answered(self.sample.selection.items)
        of_components = self.people.scores if self.people else {}
        columns = {name: self._by_row(values) for name, values in of_components.items()}
        columns["answered"] = counts
        if self.scoring.fit is not None:
            values, errors = self.scoring.fit.scores(self.sample.responses)
            assert errors is not None
            for name, scores, score_errors in zip(self.scoring.names, values.T, errors.T, strict=True):
                columns[_unused(name, columns)] = self._by_row(scores)
                columns[_unused(f"{name}_se", columns)] = self._by_row(score_errors)
        if self.screening.set_aside:
            reasons = np.full(len(table.lines), "", dtype=object)
            reasons[np.isin(table.lines, self.screening.set_aside)] = self.screening.reasons
            columns[_unused("set_aside", columns)] = reasons
        labels = {_unused(column.name, columns): np.array(column.as_written(), object) for column in ids}
        kept = self._kept_rows(labels, counts)
        labels = labels or {_unused(table.unit, columns): table.lines}
        columns = labels | columns
        for mean in self.means:
            columns[_unused(f"{mean.scale}_mean", columns)] = self._by_row(mean.values)
        return {name: column[kept] for name, column in columns.items()}

    @cached_property
    def means(self) -> list[MeanScore]:
        return mean_scores(self.sample, self.scoring)

    def _by_row(self, values: np.ndarray) -> np.ndarray:
        column = np.full(len(self.sample.table.lines), np.nan)
        column[self.sample.rows] = values
        return column

    def _kept_rows(self, labels: dict[str, np.ndarray], counts: np.ndarray) -> slice | np.ndarray:
        """Rows that hold nothing are left out where ids identify the others, and at the end of a file."""
        if self.sample.table.unit == "row":  # not the lines of a text file
            return slice(None)
        if not labels:
            return slice(np.flatnonzero(counts)[-1] + 1)
        rows = zip(*labels.values(), strict=True)
        has_id = np.array([any(tidy(str(cell)) for cell in cells) for cells in rows])
        return has_id | (counts > 0)


def _unused(name: str, columns: dict[str, np.ndarray]) -> str:
    """The name, with underscores added until no column has it."""
    while name in columns:
        name += "_"
    return name
