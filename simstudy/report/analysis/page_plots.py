"""The geometry and colours of the page's pictures, which its template draws as SVG.

Loading and running matplotlib would take as long as the whole analysis of a small test.
"""

import io
import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from simstudy.report.analysis.scree import Scree
from simstudy.report.analysis.words import clipped
from simstudy.report.html import embedded

_POSITIVE, _NEGATIVE, _ABSENT = (0, 114, 178), (213, 94, 0), (190, 190, 190)
_WIDTH, _HEIGHT = 600, 240  # of the scree plot, inside its axes
_NAMES_SHOWN, _NAME_WIDTH = 45, 16  # what fits beside a heat map


def colours(values: np.ndarray) -> np.ndarray:
    """Red, green and blue on a last axis: white at 0, blue at 1, orange at -1, and grey for NaN."""
    values = values[..., None]
    blend = 255 + np.minimum(np.abs(values), 1) * (np.where(values < 0, _NEGATIVE, _POSITIVE) - 255)
    return np.where(np.isnan(values), _ABSENT, blend).round().astype(np.uint8)


def cell_styles(values: np.ndarray) -> list[list[str]]:
    """Backgrounds for a table of loadings or correlations, light enough for black text."""
    return [[f"background:#{colour.tobytes().hex()}" for colour in row] for row in colours(0.7 * values)]


@dataclass(frozen=True)
class HeatMap:
    """`names` are placed by their share of the picture's side."""

    caption: str
    picture: str
    names: list[tuple[float, str]]

    @classmethod
    def of(cls, title: str, matrix: np.ndarray, names: list[str], order: list[int], span: float) -> "HeatMap":
        file = io.BytesIO()
        Image.fromarray(colours(matrix[np.ix_(order, order)] / span)).save(file, "PNG")
        places = range(0, len(order), math.ceil(len(order) / _NAMES_SHOWN))
        labels = [((place + 0.5) / len(order), clipped(names[order[place]], _NAME_WIDTH)) for place in places]
        caption = f"{title}, from -{span:g} (orange) to {span:g} (blue)."
        if np.isnan(matrix).any():
            caption += " A grey pair has none."
        return cls(caption, embedded(file.getvalue()), labels)


@dataclass(frozen=True, eq=False)
class ScreeDrawing:
    """A scree plot's places in an SVG, whose y runs downwards."""

    scree: Scree
    width: int = _WIDTH
    height: int = _HEIGHT

    def x(self, component: float) -> float:
        return round(float(np.interp(component, self.scree.x_limits, (0, self.width))), 1)

    def y(self, eigenvalue: float) -> float:
        return round(float(np.interp(eigenvalue, self.scree.y_limits, (self.height, 0))), 1)

    def points(self, eigenvalues: np.ndarray) -> list[str]:
        pairs = zip(self.scree.components, eigenvalues, strict=True)
        return [f"{self.x(component)},{self.y(value)}" for component, value in pairs]
