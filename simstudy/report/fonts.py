"""Labels in any script. Matplotlib would draw a letter that its font lacks as a box."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

FONT_ADVICE = "Install a font with these letters, such as WenQuanYi Zen Hei for Chinese, and run this again."
_USUAL = "DejaVu Sans"  # it comes with matplotlib
_NORMAL_WEIGHT, _PLAIN_WEIGHTS = 400, range(300, 501)
# These claim every letter, and draw a box for it.
_PLACEHOLDER_FONTS = ("lastresort", "adobeblank")


def make_legible(figure: Figure) -> dict[str, str]:
    """Give the figure's labels installed fonts that have their letters, and number those that none has.

    Returns each such label under the number that now stands for it.
    """
    axes = [axis for panel in figure.axes for axis in (panel.xaxis, panel.yaxis)]
    ticks = {axis: [label.get_text() for label in axis.get_ticklabels()] for axis in axes}
    texts = figure.findobj(Text)
    letters = {letter for text in texts for letter in text.get_text()} - {"\n"}
    families, lacking = _fonts_for(frozenset(letters))
    numbers: dict[str, str] = {}

    def legible(label: str) -> str:
        lines = label.split("\n")
        return "\n".join(
            numbers.setdefault(line, f"[{len(numbers) + 1}]") if lacking & set(line) else line
            for line in lines
        )

    for axis, labels in ticks.items():
        if lacking & set("".join(labels)):  # an axis writes its labels anew whenever it is drawn
            axis.set_ticks(axis.get_ticklocs(), list(map(legible, labels)))
    if len(families) > 1 or lacking:
        for text in texts:
            text.set(text=legible(text.get_text()), fontfamily=families)
    return {number: label for label, number in numbers.items()}


def stand_in_key(stand_ins: Mapping[str, str]) -> list[str]:
    """A sentence that explains a figure's numbered labels, if it has any."""
    entries = "; ".join(f"{number} {label}" for number, label in stand_ins.items())
    return [f"Labels that no installed font could draw: {entries}."] if entries else []


@cache
def _fonts_for(letters: frozenset[str]) -> tuple[list[str], set[str]]:
    """The families to try in turn, and the letters that none of them has."""
    families, lacking = [_USUAL], _lacking(set(letters), FT2Font(font_manager.findfont(_USUAL)))
    if not lacking:
        return families, lacking
    for entry, font in _installed():
        if (rest := _lacking(lacking, font)) != lacking:
            # Matplotlib's own list dates from its first use, and it complains of any weight but the usual.
            font_manager.fontManager.ttflist.append(replace(entry, weight=_NORMAL_WEIGHT))
            families, lacking = [*families, font.family_name], rest
        if not lacking:
            break
    return families, lacking


def _lacking(letters: set[str], font: FT2Font) -> set[str]:
    return {letter for letter in letters if not font.get_char_index(ord(letter))}


def _installed() -> Iterator[tuple[font_manager.FontEntry, FT2Font]]:
    """The upright outline fonts of normal weight, TrueType first: a PDF embeds that best."""
    for path in sorted(font_manager.findSystemFonts(), key=lambda path: (path.endswith(".otf"), path)):
        try:
            font = FT2Font(path)
            entry = font_manager.ttfFontProperty(font)
        except (RuntimeError, OSError):  # such as a font of coloured bitmaps
            continue
        is_placeholder = font.family_name.replace(" ", "").lower().startswith(_PLACEHOLDER_FONTS)
        if entry.style == "normal" and int(entry.weight) in _PLAIN_WEIGHTS and not is_placeholder:
            yield entry, font
