"""The look that all plots share, and their files."""

import io
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

P = ParamSpec("P")

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
ONE_COLUMN, TWO_COLUMNS = 3.3, 6.9  # a journal's widths, in inches
_STYLE: Any = {
    "text.parse_math": False,  # a label with $ in it is text
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "svg.hashsalt": "simstudy",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}
_WITHOUT_DATE: dict[str, Any] = {"png": None, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


def styled(draw: Callable[P, Figure]) -> Callable[P, Figure]:
    @wraps(draw)
    def in_style(*args: P.args, **kwargs: P.kwargs) -> Figure:
        with matplotlib.rc_context(_STYLE):
            return draw(*args, **kwargs)

    return in_style


def image(figure: Figure, kind: str, dots_an_inch: int = 130) -> bytes:
    """PNG, SVG or PDF, the same bytes for the same plot."""
    buffer = io.BytesIO()
    # Matplotlib's warnings, such as of a layout that is too tight, are nothing that a user could mend.
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        figure.savefig(buffer, format=kind, dpi=dots_an_inch, metadata=_WITHOUT_DATE[kind])
    return buffer.getvalue()


def short(label: object, most: int = 32) -> str:
    text = str(label)
    return text if len(text) <= most else text[: most - 1] + "\N{HORIZONTAL ELLIPSIS}"
