"""A manuscript as a Word document in APA style: the text, the references, the tables and the figures."""

import io
import re
import zipfile
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from xml.sax.saxutils import escape

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Pt, RGBColor

from simstudy.report.figures import image
from simstudy.report.formats import Sheet, one_line
from simstudy.report.page_fit import page_fit

if TYPE_CHECKING:
    from simstudy.report.document import Chart, Manuscript

_FONT, _TEXT_POINTS, _TABLE_POINTS = "Times New Roman", 12, 9
_TEXT_WIDTH, _FIGURE_HEIGHT = 6.25, 7.3  # inches, which fit both A4 and Letter, with room for a caption
_LETTER_WIDTH = 8.5  # the page of python-docx's template
_TWIPS_AN_INCH = 1440
_TWIPS_A_DIGIT = 10 * _TABLE_POINTS  # half the type's size, at 20 twips to a point
_PAGE_DIGITS = _TEXT_WIDTH * _TWIPS_AN_INCH / _TWIPS_A_DIGIT
_CELL_MARGIN, _GAP = 50, 2.2  # in twips at each side; in digits, with some to spare
_LINES_KEPT_TOGETHER = 35  # a shorter table is not split between pages
_DOTS_AN_INCH = 300
_LONGEST_TITLE = 255  # python-docx refuses a longer property
_JOURNAL_AND_VOLUME = re.compile(r"(?<=[.?] )([^.?]+, \d+)(?=, e?\d|\.$)")
_END_OF_SENTENCE = re.compile(
    "[.?!…。\uff1f\uff01]”?$"
)  # in Western or Chinese type, also inside a quotation
_HYPHEN_AS_MINUS = re.compile(r"(?:^|(?<=[\[ ]))-(?=\d*\.\d)")
_RULE = '<w:{side} w:val="single" w:sz="6" w:space="0" w:color="000000"/>'


def word_document(manuscript: "Manuscript") -> bytes:
    """The same bytes for the same manuscript."""
    document = _blank_document(manuscript.title)
    document.add_heading(one_line(manuscript.title), level=1)
    for heading, paragraphs in manuscript.sections.items():
        document.add_heading(heading, level=2)
        for text in paragraphs:
            document.add_paragraph(one_line(text), "Body Text")
    if manuscript.references:
        document.add_heading("References", level=1)
    for reference in manuscript.references:
        paragraph = document.add_paragraph(style="Reference")
        for number, text in enumerate(_JOURNAL_AND_VOLUME.split(reference, maxsplit=1)):
            paragraph.add_run(text).italic = number == 1
    for number, sheet in enumerate(manuscript.sheets, start=1):
        _add_caption(document, f"Table {number}", sheet.title, new_page=number == 1)
        _add_table(document, sheet)
    for number, chart in enumerate(manuscript.charts.values(), start=1):
        _add_caption(document, f"Figure {number}", chart.title, new_page=True)
        _add_figure(document, chart)
    return _saved(document)


def _blank_document(title: str) -> Any:
    document = docx.Document()
    properties = document.core_properties
    properties.title = one_line(title)[:_LONGEST_TITLE]
    properties.author, properties.comments = "", "Made by simstudy"
    page = document.sections[0]
    page.left_margin = page.right_margin = Inches((_LETTER_WIDTH - _TEXT_WIDTH) / 2)
    _style(document, "Normal", space_after=Pt(0), line_spacing=1)
    _style(document, "Body Text", first_line_indent=Inches(0.5), line_spacing=2, space_after=Pt(0))
    _style(document, "Reference", left_indent=Inches(0.5), first_line_indent=Inches(-0.5), line_spacing=2)
    _style(document, "Heading 1", alignment=WD_ALIGN_PARAGRAPH.CENTER, space_before=Pt(12), line_spacing=2)
    _style(document, "Heading 2", space_before=Pt(6), line_spacing=2)
    _style(document, "Caption", keep_with_next=True, space_after=Pt(8)).font.bold = False
    _style(document, "Table Text", _TABLE_POINTS, space_before=Pt(1.5), space_after=Pt(1.5))
    _style(document, "Note", _TABLE_POINTS + 1, space_before=Pt(4))
    return document


def _style(document: Any, name: str, points: int = _TEXT_POINTS, **layout: Any) -> Any:
    styles = document.styles
    if name not in styles:
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
    style = styles[name]
    for theme_fonts in style.element.xpath(".//w:rFonts"):  # they would overrule the font's name
        theme_fonts.getparent().remove(theme_fonts)
    style.font.name, style.font.size, style.font.color.rgb = _FONT, Pt(points), RGBColor(0, 0, 0)
    for setting, value in layout.items():
        setattr(style.paragraph_format, setting, value)
    return style


def _add_caption(document: Any, number: str, title: str, new_page: bool) -> None:
    first = document.add_paragraph(style="Caption")
    first.add_run(number).bold = True
    first.paragraph_format.space_before, first.paragraph_format.page_break_before = Pt(24), new_page
    document.add_paragraph(style="Caption").add_run(one_line(title)).italic = True


def _add_notes(document: Any, notes: Sequence[str]) -> None:
    paragraph = document.add_paragraph(style="Note")
    if notes:
        paragraph.add_run("Note.").italic = True
        sentences = (note if _END_OF_SENTENCE.search(note) else f"{note}." for note in notes)
        paragraph.add_run(" " + one_line(" ".join(sentences)))


def _add_figure(document: Any, chart: "Chart") -> None:
    width, height = chart.figure.get_size_inches()
    scale = min(1, _TEXT_WIDTH / width, _FIGURE_HEIGHT / height)
    paragraph = document.add_paragraph()
    paragraph.paragraph_format.keep_with_next = True
    picture = io.BytesIO(image(chart.figure, "png", _DOTS_AN_INCH))
    paragraph.add_run().add_picture(picture, width=Inches(scale * width))
    _add_notes(document, chart.notes)


def _add_table(document: Any, sheet: Sheet) -> None:
    """As XML, since python-docx takes a millisecond for each cell. A wide table has several panels."""
    fit = page_fit(sheet, _GAP, _PAGE_DIGITS)
    for number, panel in enumerate(fit.panels):
        if number:
            continued = document.add_paragraph("(continued)", "Note")
            continued.paragraph_format.keep_with_next = True
        digits = fit.column_widths(panel, _GAP)
        spare = max(0, _PAGE_DIGITS - sum(digits)) / len(digits)
        twips_a_digit = _TWIPS_A_DIGIT * min(1, _PAGE_DIGITS / sum(digits))
        widths = [int((width + spare) * twips_a_digit) for width in digits]
        together = sum(max(map(fit.lines, row)) for row in panel.rows) <= _LINES_KEPT_TOGETHER
        document.element.body.sectPr.addprevious(parse_xml(_table_xml(panel, widths, together)))
    _add_notes(document, sheet.notes)


def _table_xml(sheet: Sheet, widths: list[int], together: bool) -> str:
    """Rules above and below the header and below the body, and no others. The header repeats on each page."""
    sides = ["left" if column < sheet.labels else "right" for column in range(len(widths))]
    rows = []
    for level in range(len(sheet.groups)):
        cells = [
            _cell(name, sum(widths[first : first + count]), "center", count, ruled=bool(name))
            for name, first, count in sheet.spans(level)
        ]
        rows.append(_row(cells, is_header=True))
    header = zip(sheet.header, widths, sides, strict=True)
    rows.append(_row([_cell(*cell, ruled=True) for cell in header], is_header=True))
    for row in sheet.rows:
        cells = [_cell(*cell, with_next=together) for cell in zip(row, widths, sides, strict=True)]
        rows.append(_row(cells, is_header=False))
    margins = "".join(f'<w:{side} w:w="{_CELL_MARGIN}" w:type="dxa"/>' for side in ("left", "right"))
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return (
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f"<w:tblBorders>{_RULE.format(side='top')}{_RULE.format(side='bottom')}</w:tblBorders>"
        f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>'
        f"<w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>"
    )


def _row(cells: list[str], is_header: bool) -> str:
    return (
        f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' if is_header else ''}</w:trPr>{''.join(cells)}</w:tr>"
    )


def _cell(
    text: str, width: int, side: str, span: int = 1, ruled: bool = False, with_next: bool = True
) -> str:
    text = one_line(text)
    if side == "right":  # a column of numbers
        text = _HYPHEN_AS_MINUS.sub("\N{MINUS SIGN}", text)
    spanning = f'<w:gridSpan w:val="{span}"/>' if span > 1 else ""
    rule = (
        f'<w:tcBorders>{_RULE.format(side="bottom")}</w:tcBorders><w:vAlign w:val="bottom"/>' if ruled else ""
    )
    keep = "<w:keepNext/>" if with_next else ""
    return (
        f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{spanning}{rule}</w:tcPr>'
        f'<w:p><w:pPr><w:pStyle w:val="TableText"/>{keep}<w:jc w:val="{side}"/></w:pPr>'
        f'<w:r><w:t xml:space="preserve">{escape(text)}</w:t></w:r></w:p></w:tc>'
    )


def _saved(document: Any) -> bytes:
    """Without the time of saving, which python-docx puts on each part of the archive."""
    dated, undated = io.BytesIO(), io.BytesIO()
    document.save(dated)
    with zipfile.ZipFile(dated) as source, zipfile.ZipFile(undated, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()
