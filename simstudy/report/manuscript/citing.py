"""Citations in a study's text. Nothing that a method cites is lost, even if its reference is not known."""

import re

from simstudy.report.analysis.references import Bibliography

_WORK = re.compile(r"[A-Z][^;()]*? \(\d{4}[a-z]?\)")


class StudyBibliography(Bibliography):
    def __init__(self) -> None:
        super().__init__("references.txt", "study-references.txt")

    def cite(self, citation: str, remark: str = "") -> str:
        """As the method words it, in one bracket: ` (remark; Horn, 1965)`. Empty if there is nothing."""
        self._cited.update(name for name in self._works if name in citation)
        works = re.sub(r" \((\d{4}[a-z]?)\)", r", \1", citation) if _WORK.search(citation) else ""
        inside = "; ".join(filter(None, [remark, re.sub(r"^simstudy,", "simstudy's own,", works)]))
        return f" ({inside})" if inside else ""
