"""Any text as LaTeX that prints it, and needs no package."""

import re
import unicodedata

from simstudy.report.formats import one_line

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "
    "phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_MATH = {
    "GREATER-THAN OR EQUAL TO": r"\geq",
    "LESS-THAN OR EQUAL TO": r"\leq",
    "NOT EQUAL TO": r"\neq",
    "ALMOST EQUAL TO": r"\approx",
    "MINUS SIGN": "-",
    "PLUS-MINUS SIGN": r"\pm",
    "MULTIPLICATION SIGN": r"\times",
    "INFINITY": r"\infty",
    "SQUARE ROOT": r"\surd",
    "RIGHTWARDS ARROW": r"\rightarrow",
    "LEFTWARDS ARROW": r"\leftarrow",
    "LEFT RIGHT ARROW": r"\leftrightarrow",
    "UPWARDS ARROW": r"\uparrow",
    "DOWNWARDS ARROW": r"\downarrow",
    "PRIME": "'",
    "MICRO SIGN": r"\mu",
    "LEFT-POINTING DOUBLE ANGLE QUOTATION MARK": r"\scriptstyle\ll",
    "RIGHT-POINTING DOUBLE ANGLE QUOTATION MARK": r"\scriptstyle\gg",
}


def _greek(name: str) -> str:
    case = "CAPITAL" if name[0].isupper() else "SMALL"
    return unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('LAMBDA', 'LAMDA')}")


_GREEK = {_greek(name): rf"$\{name}$" for name in _GREEK_NAMES.split()}
_ESCAPES = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "\N{DAGGER}": r"\dag{}",
    "\N{DOUBLE LOW-9 QUOTATION MARK}": ",,",
    "\N{REPLACEMENT CHARACTER}": "?",
    **{unicodedata.lookup(name): f"${symbol}$" for name, symbol in _MATH.items()},
    **{chr(0x2080 + digit): f"$_{digit}$" for digit in range(10)},
}
# What pdfLaTeX prints with its default fonts, besides a plain letter under one of `_ACCENTS`.
_PRINTABLE = "ßæÆœŒøØłŁ¡¿§¶©®°²³¹¼½¾÷·ªº€£¥…•™\u2013\u2014\u2018\u2019\u201c\u201d\u0131"
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0326\u0327"
_END_OF_LATIN = 0x220
# Greek letters in a row are a word, which needs a Greek font. One or two are symbols.
_GREEK_WORD = re.compile("([\u0370-\u03ff]{3,})")


def escaped(text: str) -> str:
    pieces = _GREEK_WORD.split(unicodedata.normalize("NFC", one_line(text)))
    pieces[::2] = ["".join(_ESCAPES.get(c) or _GREEK.get(c, c) for c in piece) for piece in pieces[::2]]
    return "".join(pieces)


def needs_unicode_engine(source: str) -> bool:
    """Whether this LaTeX has letters that pdfLaTeX stops at, such as Chinese or Cyrillic ones."""
    return not all(map(_is_printable, set(source)))


def _is_printable(letter: str) -> bool:
    parts = unicodedata.normalize("NFD", letter)
    is_accented = parts[0].isascii() and all(accent in _ACCENTS for accent in parts[1:])
    return letter in _PRINTABLE or (is_accented and ord(letter) < _END_OF_LATIN)
