"""A manuscript's text, tables and figures. Each is described once, and every format draws it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from matplotlib.figure import Figure

from simstudy.errors import listing
from simstudy.report.figures import image
from simstudy.report.fonts import FONT_ADVICE, make_legible, stand_in_key
from simstudy.report.formats import Sheet, one_line
from simstudy.report.latex import ENGINE_ADVICE, latex
from simstudy.report.latex_text import needs_unicode_engine

WORD_FILE, CAPTIONS_FILE = "results.docx", "captions.txt"
FIGURE_KINDS = ("svg", "pdf")


@dataclass(frozen=True, eq=False)
class Chart:
    """A figure with its caption. `stand_ins` has the labels that no font could draw, by their numbers."""

    figure: Figure
    title: str
    notes: Sequence[str]
    stand_ins: Mapping[str, str]

    @classmethod
    def of(cls, figure: Figure, title: str, *notes: str) -> "Chart":
        stand_ins = make_legible(figure)
        return cls(figure, title, [*notes, *stand_in_key(stand_ins)], stand_ins)


@dataclass(frozen=True, eq=False)
class Manuscript:
    """
    Attributes
    ----------
    sections
        The paragraphs under each heading.
    parts
        By file name. A `Sheet` is written as LaTeX, and is a table in Word. Text is written as it is.
    charts
        By the stem of their files' names. Each is a figure in Word too.
    """

    title: str
    sections: Mapping[str, Sequence[str]]
    references: Sequence[str]
    parts: Mapping[str, Sheet | str]
    charts: Mapping[str, Chart]

    @property
    def sheets(self) -> list[Sheet]:
        return [part for part in self.parts.values() if isinstance(part, Sheet)]

    def file_names(self) -> list[str]:
        figures = [f"{name}.{kind}" for name in self.charts for kind in FIGURE_KINDS]
        return [*self.parts, *figures, *([CAPTIONS_FILE] if figures else []), WORD_FILE]

    def files(self) -> dict[str, bytes]:
        """The content of each of `file_names`."""
        from simstudy.report.word import word_document  # which draws this class

        files = {name: text.encode() for name, text in self._texts.items()}
        for name, chart in self.charts.items():
            files |= {f"{name}.{kind}": image(chart.figure, kind) for kind in FIGURE_KINDS}
        return files | {WORD_FILE: word_document(self)}

    def warnings(self) -> list[str]:
        """Where a format cannot show the user's letters."""
        lines = []
        labels = dict.fromkeys(text for chart in self.charts.values() for text in chart.stand_ins.values())
        if labels:
            lines.append(
                f"No installed font can draw {listing(map(one_line, labels), 3)}. The figures have numbers "
                f"in their place, which their captions explain. {FONT_ADVICE}"
            )
        tables = {name: text for name, text in self._texts.items() if name.endswith(".tex")}
        if names := [name for name, text in tables.items() if needs_unicode_engine(text)]:
            lines.append(f"{listing(names, 3)}: {ENGINE_ADVICE}")
        return lines

    @cached_property
    def _texts(self) -> dict[str, str]:
        texts = {name: latex(part) if isinstance(part, Sheet) else part for name, part in self.parts.items()}
        captions = [
            one_line(" ".join([f"{name}.pdf: {chart.title}.", *chart.notes]))
            for name, chart in self.charts.items()
        ]
        return texts | ({CAPTIONS_FILE: "\n\n".join(captions) + "\n"} if captions else {})
