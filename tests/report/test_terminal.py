import re

import numpy as np

import simstudy
from simstudy.report.analysis.terminal import summary_text
from simstudy.report.analysis.terminal_layout import panels, section
from support import ratings

TRAITS = ["Agreeableness", "Conscientiousness", "Extraversion", "Neuroticism", "Openness"]
KEY = {"scales": {name: [f"q{5 * n + 1}:q{5 * n + 5}"] for n, name in enumerate(TRAITS)}}
QUICK = {"draws": 20, "rules": "map"}


def on_one_screen(result):
    """The summary with its lines joined again."""
    lines = summary_text(result).splitlines()
    assert len(lines) <= 55 and max(map(len, lines)) <= 100
    assert "--report" in lines[-1]
    return " ".join(" ".join(lines).split())


def test_a_key_with_groups_keeps_every_decision():
    data = ratings(800, (5,) * 5)
    data["g"] = np.arange(800) % 2
    data["q3"] = 6 - data["q3"]
    data["q12"] = np.minimum(data["q12"] + data["g"], 5)
    result = simstudy.analyze(data, scales=KEY, compare="g", **QUICK)
    text = on_one_screen(result)
    assert re.findall(r"(Verdict|Key|Groups|Scores):", text) == ["Verdict", "Key", "Groups", "Scores"]
    assert "against the direction in the key: q3 (Agreeableness)" in text
    assert "expected scores differ on q12" in text
    assert "CFI is" in text and "Factor means" in text
    closest = np.tril(result.confirmatory.factor_correlations, -1).max()
    assert re.search(rf"The closest scales are \w+ and \w+, with r = {closest:.2f}", text)


def test_reversed_items_are_named_where_the_groups_tables_take_the_place_of_the_loadings():
    data = ratings(600, (12, 12)).assign(g=np.arange(600) % 2)
    data["q3"] = 6 - data["q3"]
    text = on_one_screen(simstudy.analyze(data, compare="g", **QUICK))
    assert "Loadings on" not in text and "Reversed (a negative main loading): q3." in text


def test_a_short_key_has_room_for_its_items():
    result = simstudy.analyze(
        ratings(300, (4, 4)), scales={"scales": {"A": ["q1:q4"], "B": ["q5:q8"]}}, **QUICK
    )
    assert f"q1 A {result.confirmatory.loadings.iloc[0, 0]:.2f}" in on_one_screen(result)


def test_chosen_factors_keep_their_loadings_beside_a_key_with_long_names():
    result = simstudy.analyze(ratings(800, (5,) * 5), scales=KEY, factors=6, **QUICK)
    text = summary_text(result)
    assert max(map(len, text.splitlines())) <= 100
    row = re.search(r"^  q1 +(.*)", text, re.MULTILINE)[1].split()
    np.testing.assert_allclose(np.array(row[:6], float), result.factor_loadings.loc["q1"], atol=0.005)
    assert f"  1 {result.factor_loadings.columns[0]} " in text


def test_many_factors_keep_to_the_width_and_name_the_closest():
    result = simstudy.analyze(ratings(600, (4,) * 12), factors=12, **QUICK)
    text = summary_text(result)
    assert max(map(len, text.splitlines())) <= 100
    between = np.tril(result.factor_correlations, -1)
    later, earlier = np.unravel_index(np.abs(between).argmax(), between.shape)
    assert f"The closest are F{earlier + 1} and F{later + 1}, with r = {between[later, earlier]:.2f}." in text


def test_a_line_breaks_neither_in_a_figure_nor_after_a_flag():
    for start in range(75, 100):
        lines = section("x" * start + " p < 0.001, see --factors 4 for q1 (0.31)").splitlines()
        assert all(any(part in line for line in lines) for part in ("p < 0.001", "--factors 4", "q1 (0.31)"))


def test_a_wide_table_loses_no_cell():
    rows = [[f"r{row}", *(f"cell-{row}-{column}" for column in range(20))] for row in range(3)]
    lines = panels(rows)
    assert max(map(len, lines)) <= 98
    assert set(" ".join(lines).split()) == {cell for row in rows for cell in row}
