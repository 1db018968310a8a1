"""The page and the journal's figure draw one description."""

import re

import numpy as np
import pytest

import simstudy
from simstudy.report.analysis.journal_plots import scree_figure
from simstudy.report.analysis.page import analysis_page
from simstudy.report.analysis.page_plots import ScreeDrawing
from simstudy.report.analysis.scree import Curve, Scree, scree_of
from support import binary


def test_the_page_and_the_figure_show_the_same_curves_and_labels():
    analysis = simstudy.analyze(binary(), rules="parallel", draws=40)
    scree = scree_of(analysis)
    (axes,), drawing = scree_figure(scree).axes, ScreeDrawing(scree)
    page = analysis_page(analysis, "in.csv")
    drawn = {label: points for points, label in re.findall(r'<polyline points="(.*?)".*?<title>(.*?)<', page)}
    assert drawn.keys() == {line.get_label() for line in axes.lines} == {"Observed", "Parallel analysis"}
    for line in axes.lines:
        x, y = np.array([point.split(",") for point in drawn[line.get_label()].split()], dtype=float).T
        shares = np.column_stack([x / drawing.width, 1 - y / drawing.height])
        np.testing.assert_allclose(shares, axes.transLimits.transform(line.get_xydata()), atol=1e-3)
    np.testing.assert_allclose(axes.lines[0].get_ydata(), np.linalg.eigvalsh(analysis.matrix)[::-1])
    assert f">{axes.get_xlabel()}<" in page and f">{axes.get_ylabel()}<" in page
    assert page.count("<circle") == analysis.items


@pytest.mark.parametrize(("last", "bottom"), [(0.2, 0), (-1e-15, 0), (-0.3, -1)])
def test_the_axis_holds_every_value(last, bottom):
    assert Scree([Curve("Observed", "observed", np.array([4.2, 1, last]))]).y_limits == (bottom, 5)
