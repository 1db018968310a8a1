"""The verdict is set by a rule with a cap, so that nothing here depends on what `major` has learned."""

import re
from dataclasses import asdict
from xml.etree import ElementTree

import numpy as np
import pytest
from hierarchies import hierarchy, minor_factors, sample

import simstudy
from simstudy.analysis.level_fits import _general_correlations
from simstudy.analysis.minor import Minor
from simstudy.analysis.nesting import Part, Tier
from simstudy.report.analysis.level_tree import TreeDrawing, tree_lines
from simstudy.report.analysis.page import analysis_page
from simstudy.report.analysis.paragraph import methods
from simstudy.report.analysis.terminal import summary_text
from support import analyze_json, invoke, refused

THREE_LEVELS = sample(hierarchy((2, 2), length=4, correlation=0.7))


def analyze(data, verdict, **options):
    rule = f"detectable,max_dimensions={verdict}"
    return simstudy.analyze(data, rule=rule, rules="parallel", draws=20, **options)


def main_items(result):
    factors, names = result.factors, np.array(result.item_names)
    return {
        name: names[np.abs(factors.loadings).argmax(axis=1) == k].tolist()
        for k, name in enumerate(factors.names)
    }


def test_every_item_is_in_one_dimension_of_each_level_and_in_its_parent():
    THREE_LEVELS.to_csv("data.csv", index=False)
    found = analyze_json("data.csv", "--rule", "detectable,max_dimensions=2")
    assert found["levels"] == [1, 2, 4] == [len(tier["dimensions"]) for tier in found["nesting"]]
    assert [tier["level"] for tier in found["nesting"]] == ["broad", "verdict", "narrow"]
    above = {None: found["item_names"]}
    for tier in found["nesting"]:
        parts = tier["dimensions"]
        assert sorted(item for part in parts for item in part["items"]) == sorted(found["item_names"])
        assert all(set(part["items"]) <= set(above[part["parent"]]) for part in parts)
        above = {part["name"]: part["items"] for part in parts}
    assert found["nesting"][1]["dimensions"][0]["correlation"] == pytest.approx(0.25 / 0.4525, abs=0.05)
    assert found["minor"] == {"facets": 2, "wording": 0, "dependent": 0, "diffuse": 0}


@pytest.mark.parametrize("rotation", ["oblimin", "varimax", "promax"])
def test_the_tree_names_the_factors_as_the_loadings_do(rotation):
    result = analyze(sample(hierarchy((3, 3), length=4)), 6, rotation=rotation)
    assert {part.name: part.items for part in result.nesting[1].dimensions} == main_items(result)
    assert result.moved_items == []


def test_a_keys_scales_name_their_level():
    scales = {name: [f"q{4 * k + 1}:q{4 * k + 4}"] for k, name in enumerate("ABCD")}
    result = analyze(THREE_LEVELS, 2, scales={"scales": scales}, factors="narrow")
    assert sorted(result.factors.names) == list("ABCD")
    assert {part.name: part.items for part in result.nesting[2].dimensions} == main_items(result)


def test_the_broad_loadings_are_those_on_the_general_factors():
    data = sample(hierarchy((4, 4), general=0.45, group=0.55, correlation=0.3), 5000)
    result = analyze(data, 8, factors="broad")
    assert {part.name: part.items for part in result.nesting[0].dimensions} == main_items(result)
    assert result.factors.main_loadings.mean() == pytest.approx(
        0.45, abs=0.015
    )  # two plain factors give 0.51
    assert result.factors.correlations[0, 1] == pytest.approx(0.3, abs=0.04)
    assert list(analyze(data, 8, factors=2).factor_loadings) == ["F1", "F2"]
    general = (20 * 0.45) ** 2
    hierarchical = general / (general + 4 * (5 * 0.55) ** 2 + 20 * (1 - 0.45**2 - 0.55**2))
    assert result.reliability[0].omega == pytest.approx(hierarchical, abs=0.02)
    assert result.srmr == pytest.approx(0.55**2 * np.sqrt(4 / 39), abs=0.01)
    assert "general factors" in str(methods(result)) and "rotated by" not in str(methods(result))


@pytest.mark.parametrize(("across", "expected"), [(0.2, 0.2 / 0.36), (0.4, 0.99), (-0.4, -0.99)])
def test_general_factors_never_correlate_beyond_what_is_possible(across, expected):
    second_order = np.kron(np.eye(2), [[0.6], [0.6]])
    of_factors = second_order @ [[1, across / 0.36], [across / 0.36, 1]] @ second_order.T + 0.64 * np.eye(4)
    np.testing.assert_allclose(
        _general_correlations(of_factors, second_order), [[1, expected], [expected, 1]]
    )


def test_a_dependent_pair_takes_no_factor_from_the_narrow_loadings():
    common = hierarchy((4,), length=6, general=0.55, group=0.35)
    common[:2, :2] += 0.45
    result = analyze(sample(common), 1, factors="narrow")
    assert sorted(map(len, main_items(result).values())) == [6] * 4
    assert asdict(result.minor) == {"facets": 3, "wording": 0, "dependent": 1, "diffuse": 0}
    assert "4 minor dimensions are detectable too: 3 from facets and 1 from dependent" in summary_text(result)


@pytest.mark.parametrize("level", ["broad", "narrow"])
def test_a_levels_solution_can_be_resampled_scored_and_confirmed(level):
    result = analyze(THREE_LEVELS, 2, factors=level, bootstrap=20, holdout=True)
    factors, intervals = result.factors, result.bootstrap
    assert factors.loadings_in(factors.evidence) == pytest.approx(factors.loadings)
    assert ((intervals.lower < factors.loadings) & (factors.loadings < intervals.upper)).all()
    assert set(result.factors.names) <= set(result.scores.columns)
    assert sorted(result.confirmatory.scales) == sorted(result.factors.names)


def test_another_model_than_a_levels_shares_no_name_with_the_tree():
    for options in ({"factors": 3}, {"factors": 4, "rotation": "promax"}):
        result = analyze(THREE_LEVELS, 2, **options)
        assert result.rotation == options.get("rotation", "oblimin") and result.factors.names[0] == "F1"
        assert [part.name for part in result.nesting[1].dimensions] == ["D1", "D2"]


def test_a_matrix_has_levels():
    assert analyze(THREE_LEVELS.corr(), 2, matrix=True, persons=2000).levels == [1, 2, 4]


def test_the_command_takes_a_level_for_the_rule_and_the_factors():
    sample(hierarchy((4, 4), length=4)).to_csv("data.csv", index=False)
    text = invoke(
        "analyze", "data.csv", "--draws", 20, "--rule", "major,level=narrow", "--factors", "broad"
    ).stdout
    assert text.startswith("Verdict: 8 dimensions, by the narrow level")
    assert "Levels: 2 (" in text and "Loadings on 2 factors" in text
    assert "'broad' or 'narrow'" in refused("analyze", "data.csv", "--factors", "wide")


def test_one_level_shows_no_tree_and_serves_as_both_others():
    result = analyze(sample(hierarchy((1, 1)), 500), 2, factors="narrow")
    assert result.levels == [2] and result.rotation == "oblimin"
    assert "Levels" not in summary_text(result) + analysis_page(result, "data.csv")
    assert "level of" not in str(methods(result)).replace("corrected level of", "")


def test_minor_dimensions_are_named_by_their_source():
    common = hierarchy((1,), length=20, general=0.6, group=0)
    assert "too, from diffuse misfit." in summary_text(analyze(sample(common + minor_factors(20, 0.1)), 1))
    common[:2, :2] += 0.3
    assert "1 minor dimension is detectable too, from dependent items." in summary_text(
        analyze(sample(common), 1)
    )
    halves = sample(hierarchy((2,), general=0.6)) * np.repeat([1, -1], 5)
    assert "1 minor dimension also detectable, from wording." in str(methods(analyze(halves, 1)))


def test_the_kinds_never_claim_more_than_is_detectable():
    assert Minor.sharing(3, facets=2, wording=2, dependent=1) == Minor(2, 1, 0, 0)
    assert Minor.sharing(7, facets=2, wording=0, dependent=1) == Minor(2, 0, 1, 4)


def test_the_figure_has_every_item_as_text():
    names = ["<script>x</script>", "a & $b$", *THREE_LEVELS.columns[2:]]
    result = analyze(THREE_LEVELS.set_axis(names, axis=1), 2)
    figure = re.search("<svg[^>]*as a tree.*?</svg>", analysis_page(result, "data.csv"), re.DOTALL)[0]
    words = {word for text in ElementTree.fromstring(figure).iter("text") for word in text.text.split(", ")}
    assert words >= {*names, "G1", "F1", "F2.2"}
    assert "1 general factor" in str(methods(result)) and "narrow level of 4 groups" in str(methods(result))


@pytest.mark.parametrize(("factors", "facets"), [(5, 3), (1, 25), (25, 2), (2, 2)])
def test_the_tree_stays_small_and_the_figure_within_its_frame(factors, facets):
    def items(*place):
        return [f"{'a long question ' * 5}{place}{item}" for item in range(200 // factors)]

    top = [Part(f"F{f}", items(f), None, 0.5) for f in range(factors)]
    below = [Part(f"F{f}.{k}", items(f, k), f"F{f}", None) for f in range(factors) for k in range(facets)]
    tiers = [Tier("verdict", top), Tier("narrow", below)]
    lines = tree_lines(tiers)
    assert len(lines) <= 12 and max(map(len, lines)) <= 125
    drawing = TreeDrawing(tiers)
    for box in drawing.boxes:
        assert 0 < box.y < drawing.height
        assert all(box.x + drawing.box + 7.2 * len(line) < drawing.width for line in box.lines)
