"""Fill a page's template. Every value is escaped, and every picture is embedded."""

from base64 import b64encode
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

import simstudy

_BRIGHTNESS_OF_RGB = (0.3, 0.59, 0.11)
_TEMPLATES = Environment(
    loader=PackageLoader("simstudy.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)


def page(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(version=simstudy.__version__, **values)


def embedded(png: bytes) -> str:
    return f"data:image/png;base64,{b64encode(png).decode()}"


def shades(values: np.ndarray, low: float, high: float) -> list[list[str]]:
    """The CSS that makes a table a heat map, with the colours of the plots."""
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    colours = colormaps["RdBu" if low < 0 else "Blues"]((values - low) / (high - low))

    def style(value: float, colour: np.ndarray) -> str:
        brightness = colour[:3] @ _BRIGHTNESS_OF_RGB
        ink = ";color:#fff" if brightness < 0.5 else ""
        return "" if np.isnan(value) else f"background:{to_hex(tuple(colour))}{ink}"

    return [list(map(style, row, row_colours)) for row, row_colours in zip(values, colours, strict=True)]
