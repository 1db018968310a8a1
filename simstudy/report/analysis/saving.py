"""The files that an analysis is asked to write. Each format's libraries are loaded only if it is."""

from pathlib import Path

from simstudy.analysis.result import Analysis
from simstudy.errors import InputError, option
from simstudy.saving.outputs import ExportFolder, output_file, refuse_shared_paths
from simstudy.saving.writing import csv_text, write_atomically

_POWER_HEADING = """\
# The study behind a power analysis by `simstudy analyze`. Run it with `simstudy run`, or extend it first.
# further_factor: none is the model as fitted; a number is the correlation of a further factor.
"""
_CUTOFFS_HEADING = """\
# The study behind the cutoffs of `simstudy analyze`. Run it with `simstudy run`, or extend it first.
# omitted: none is the model as fitted; each level adds parameters that the refitted key leaves out.
"""


class Outputs:
    """Every path is checked at once, before the work is done. `source` is the input file, if there is one."""

    def __init__(
        self,
        source: Path | None,
        force: bool,
        *,
        report: Path | None = None,
        export: Path | None = None,
        scores: Path | None = None,
        study: Path | None = None,
    ) -> None:
        self._source, self._folder = source, None
        self._files: dict[str, Path] = {}
        if report:
            if report.suffix.lower() not in (".html", ".htm"):
                raise InputError(f"{option('report')} needs a file name that ends in .html.")
            self._files["report"] = output_file(report, source, force, _is_our_page)
        for keyword, path in (("scores", scores), ("study", study)):
            if path:
                self._files[keyword] = output_file(path, source, force)
        paths = [(option(keyword), path) for keyword, path in self._files.items()]
        if export:
            from simstudy.report.analysis.export import FILES

            self._folder = ExportFolder(export, FILES, source)
            paths += [(option("export"), file) for file in self._folder.files]
        refuse_shared_paths(paths)

    def write(self, analysis: Analysis) -> list[str]:
        """All are made before one is written, so that a refusal leaves no file behind.

        Returns what to warn of.
        """
        contents = {path: self._content(keyword, analysis) for keyword, path in self._files.items()}
        warnings = []
        if self._folder:
            from simstudy.report.analysis.export import analysis_manuscript

            manuscript = analysis_manuscript(analysis)
            self._folder.write(manuscript.files())
            warnings = manuscript.warnings()
        for path, content in contents.items():
            write_atomically(path, content)
        return warnings

    def _content(self, keyword: str, analysis: Analysis) -> str:
        if keyword == "report":
            from simstudy.report.analysis.page import analysis_page

            return analysis_page(analysis, self._source.name if self._source else "the data")
        return _scores_csv(analysis) if keyword == "scores" else _study_yaml(analysis)


def _is_our_page(content: bytes) -> bool:
    marks = (b" - simstudy</title>", b">Made by simstudy ")
    return content.startswith(b"<!DOCTYPE html>") and all(mark in content for mark in marks)


def _scores_csv(analysis: Analysis) -> str:
    assert analysis.score_sheet is not None
    columns = analysis.score_sheet.columns
    return csv_text([list(columns), *zip(*(column.tolist() for column in columns.values()), strict=True)])


def _study_yaml(analysis: Analysis) -> str:
    import yaml

    config = analysis.study_config()
    heading = _CUTOFFS_HEADING if config["name"] == "cutoffs" else _POWER_HEADING
    return heading + yaml.safe_dump(
        config, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110
    )
