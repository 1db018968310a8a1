from pathlib import Path

import numpy as np
import pytest

import simstudy
from simstudy.retention import RULES, Parallel
from support import HARMAN, analyze_json, binary, ratings, refused


@pytest.fixture
def data():
    binary(80, (6, 6), spread=1.3).to_csv("data.csv", index=False)
    return "data.csv"


def test_three_rules_stand_beside_the_verdict_and_the_rest_run_on_request(data):
    result = analyze_json(data)
    assert list(result["rules"]) == ["major", "parallel", "map", "ega"]
    assert np.argmax(result["probabilities"]) == result["dimensions"]
    assert set(analyze_json(data, "--rules", "all")["rules"]) == set(RULES.members)
    assert set(RULES.members) - set(simstudy.analyze(ratings(), rules="all", draws=20).rules) == {
        "likelihood"
    }


def test_methods_take_a_configs_options(data):
    rules = "parallel,reference=normal,label=normal,revised_parallel,max_dimensions=2"
    result = analyze_json(
        data,
        *("--rule", "parallel,draws=60,percentile=mean", "--rules", rules),
        *("--smoother", "knol_berger,delta=0.05", "--estimator", "tetrachoric,zero_cells=half"),
    )
    options = {name: decision["options"] for name, decision in result["decisions"].items()}
    assert options["parallel"] == {"reference": "permutation", "draws": 60, "percentile": "mean"}
    assert options["normal"] == {"reference": "normal", "draws": 40, "percentile": 95}
    assert options["revised_parallel"]["max_dimensions"] == 2
    assert result["zero_cells"] == "half" and min(result["eigenvalues"]) > 0.03


def test_python_takes_a_name_a_mapping_or_the_method(data):
    entries = ["parallel,draws=20", {"method": "parallel", "draws": 20}, Parallel(draws=20)]
    assert all(simstudy.analyze(data, rule=entry).verdict.rule == Parallel(draws=20) for entry in entries)


def test_draws_reach_revised_parallel_uncapped():
    result = simstudy.analyze(HARMAN, matrix=True, persons=305, rule="revised_parallel", draws=140)
    assert len(result.verdict.decision.draws) == 140


@pytest.mark.parametrize(("second", "close"), [(1.03, True), (0.97, True), (1.1, False), (0.9, False)])
def test_an_eigenvalue_within_five_percent_of_kaisers_limit_is_a_close_call(second, close):
    within, between = (1.8 + second) / 2 - 1, (1.8 - second) / 4  # the first eigenvalue is 1.8
    matrix = np.kron(np.eye(2), np.full((2, 2), within - between)) + between + (1 - within) * np.eye(4)
    steps = simstudy.analyze(matrix, matrix=True, persons=300, rule="kaiser", draws=20).verdict.steps
    assert [(step.kept, step.close) for step in steps[:2]] == [(True, False), (second > 1, close)]


def test_a_users_rule_gets_its_options(data, monkeypatch):
    Path("my_analysis_rule.py").write_text("def fixed(evidence, count):\n    return count\n")
    monkeypatch.syspath_prepend(".")
    assert analyze_json(data, "--rule", "my_analysis_rule:fixed,count=3,label=mine")["rules"]["mine"] == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--rule", "parallel,draw=5"], "Did you mean 'draws'"),
        (["--rule", "parallel,map"], "Name one rule"),
        (["--rule", "parallel", "--rules", "parallel,draws=20"], "label=NAME"),
        (["--rules", "draws=20"], "unknown rule"),
        (["--smoother", "ridge,delta=high"], "delta"),
        (["--estimator", "tetrachric"], "Did you mean 'tetrachoric'"),
    ],
)
def test_bad_methods_are_refused(data, options, message):
    assert message in refused("analyze", data, *options)


def test_changing_a_result_changes_no_later_one():
    def run():
        return simstudy.analyze(HARMAN, matrix=True, persons=305, rule="parallel", draws=20)

    spoilt = run()
    decision, kept = spoilt.verdict.decision, spoilt.verdict.decision.threshold.copy()
    decision.threshold[:] = decision.draws[:] = spoilt.eigenvalues[:] = 99
    spoilt.correlation.iloc[0, 1] = spoilt.factor_loadings.iloc[0, 0] = 0
    np.testing.assert_array_equal(run().verdict.decision.threshold, kept)
    assert HARMAN[0, 1] == 0.846
