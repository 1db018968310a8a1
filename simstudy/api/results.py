"""What `analyze` and `run` return: results that write their own page and manuscript, and show in a notebook.

These methods are here because `analysis` and `store` lie below `report`. Each imports what it needs when it
is called, so that a computation does not wait for the libraries that draw.
"""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from simstudy.analysis.result import Analysis

if TYPE_CHECKING:
    from simstudy.report.summary import Summary

    _NativePath = Path
else:
    _NativePath = type(Path())  # before Python 3.12, `Path` itself can have no subclass

Location = str | PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class AnalysisResult(Analysis):
    """An `Analysis` that can be written. `source` is the file that it was read from, if any."""

    source: Path | None = None

    @classmethod
    def of(cls, analysis: Analysis, data: Any) -> Self:
        parts = {field.name: getattr(analysis, field.name) for field in fields(analysis)}
        return cls(**parts, source=Path(data).absolute() if isinstance(data, str | PathLike) else None)

    def report(self, path: Location, *, force: bool = False) -> Path:
        """Write the HTML page of `analyze --report`, and return its path.

        A file that simstudy did not write is replaced only with `force`, and the input file never.
        """
        from simstudy.report.analysis.saving import Outputs

        Outputs(self.source, force, report=Path(path)).write(self)
        return Path(path)

    def export(self, folder: Location) -> Path:
        """Write the files of `analyze --export`, among them results.docx, and return their folder.

        Raises `InputError`, and writes nothing, if a file there was edited or is not simstudy's.
        """
        from simstudy.report.analysis.saving import Outputs

        _warn(Outputs(self.source, force=False, export=Path(folder)).write(self))
        return Path(folder)

    def __repr__(self) -> str:
        """Short, and without any person's data: a notebook stores this beside what it shows."""
        return f"AnalysisResult(dimensions={self.dimensions}, persons={self.persons}, items={self.items})"

    def _repr_html_(self) -> str:
        from simstudy.report.notebook import analysis_html

        return analysis_html(self)


class StudyFolder(_NativePath):
    """The path of a stored study. `run` returns one, and `StudyFolder("results/quick")` opens any other."""

    def report(self) -> Path:
        """Write the HTML page of `simstudy report` into the study's folder, and return its path."""
        from simstudy.report.study_page import PAGE, write_report

        outputs = write_report(self._summary())
        _warn([outputs.note_on_copies()])
        outputs.refuse_if_any_was_kept()
        return outputs.path / PAGE

    def export(self, folder: Location) -> Path:
        """Write the files of `simstudy report --export`, among them results.docx, and return their folder.

        Raises `InputError`, and writes nothing, if a file there was edited or is not simstudy's.
        """
        from simstudy.report.manuscript.export import export_study

        _warn(export_study(self._summary(), Path(folder)))
        return Path(folder)

    def _repr_html_(self) -> str | None:
        """None for a path that was derived from a study's, such as its parent."""
        from simstudy.report.notebook import study_html
        from simstudy.store.folder import Store

        return study_html(self._summary()) if Store(Path(self)).exists else None

    def _summary(self) -> "Summary":
        from simstudy.report.summary import summarise
        from simstudy.store.folder import Store

        summary = summarise(Store(Path(self)), paired=True)
        _warn([summary.store.damage_report()])
        return summary


def _warn(messages: Iterable[str | None]) -> None:
    for message in filter(None, messages):
        warnings.warn(message, stacklevel=3)
