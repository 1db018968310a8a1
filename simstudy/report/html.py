"""Fill a page's template. Every value is escaped, and every picture is embedded."""

from base64 import b64encode
from typing import TYPE_CHECKING, Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

import simstudy

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TEMPLATES = Environment(
    loader=PackageLoader("simstudy.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)


def page(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(version=simstudy.__version__, **values)


def embedded(picture: "Figure | bytes") -> str:
    from simstudy.report.figures import image

    png = picture if isinstance(picture, bytes) else image(picture, "png")
    return f"data:image/png;base64,{b64encode(png).decode()}"


def shades(values: np.ndarray, low: float, high: float) -> list[list[str]]:
    """The CSS that makes a table a heat map, with the colours of the plots."""
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    colours = colormaps["RdBu" if low < 0 else "Blues"]((values - low) / (high - low))

    def style(value: float, colour: np.ndarray) -> str:
        dark = colour[:3] @ (0.3, 0.59, 0.11) < 0.5
        ink = ";color:#fff" if dark else ""
        return "" if np.isnan(value) else f"background:{to_hex(tuple(colour))}{ink}"

    return [list(map(style, row, row_colours)) for row, row_colours in zip(values, colours, strict=True)]
