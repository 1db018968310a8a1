"""Does the key fit? The answer, the faults that it names, and the files that hold it."""

import pickle
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.analysis import key as keys
from simstudy.evidence import Evidence
from simstudy.models import Fit
from simstudy.r.process import find_rscript
from simstudy.report.analysis.terminal import summary_text
from simstudy.retention import Kaiser
from support import ROOT, analyze_json, frame, invoke, latent_scores, ratings, require_r_package

KEY = {"A": ["q1:q5"], "B": ["q6:q10"], "C": ["q11:q15"]}
EXAMPLE = [ROOT / "examples/wellbeing.csv", "--scales", ROOT / "examples/wellbeing.yaml"]


def analyze(key=KEY, data=None, **options):
    data = ratings(800, (5, 5, 5)) if data is None else data
    return simstudy.analyze(data, scales=key, draws=20, **options)


def faults(result):
    return [(each.item, each.fault, each.belongs_to) for each in result.confirmatory.item_faults]


def test_a_true_key_has_no_faults_and_names_the_factors():
    result = analyze()
    assert faults(result) == result.confirmatory.omissions == []
    assert sorted(result.factor_loadings.columns) == ["A", "B", "C"]
    assert result.factor_loadings.loc["q6":"q10", "B"].min() > 0.6
    assert "Key: The correlated-factors model fits, as far as its test can tell" in summary_text(result)


def test_a_result_can_be_pickled():
    result = analyze(progress=lambda *parts: None)
    copy = pickle.loads(pickle.dumps(result))
    assert summary_text(copy) == summary_text(result)
    pd.testing.assert_frame_equal(copy.scores, result.scores)


def test_close_factors_do_not_make_items_look_misplaced():
    key = {"A": ["q1:q6"], "B": ["q7:q12"]}
    samples = (ratings(300, (6, 6), correlation=0.85, loading=0.6, seed=seed) for seed in range(20))
    assert sum(bool(faults(analyze(key, data))) for data in samples) <= 3


def test_a_rejection_that_the_models_size_explains_is_called_so():
    key = {"All": ["q*"]}
    text = summary_text(analyze(key, frame(latent_scores(120, (40,)))))
    assert "does not fit exactly" in text
    assert "After Bartlett's correction it does not reject" in " ".join(text.split())


def test_a_misplaced_and_a_miskeyed_item_are_named():
    result = analyze({"A": ["q1:q5", "q6"], "B": ["q7:q10"], "C": ["q11:q15", "-q12"]})
    assert faults(result) == [("q6", "belongs elsewhere", "B"), ("q12", "against its key", None)]
    assert "q6 (from A to B)" in summary_text(result)


def test_a_scale_keeps_its_direction_everywhere():
    upright, turned = analyze(), analyze(KEY | {"B": ["-q6:q10"]})
    np.testing.assert_allclose(turned.confirmatory.loadings.B, -upright.confirmatory.loadings.B, atol=1e-6)
    np.testing.assert_allclose(turned.factor_loadings.B, -upright.factor_loadings.B, atol=1e-6)
    np.testing.assert_allclose(turned.scores.B, -upright.scores.B, atol=1e-4)
    assert turned.confirmatory.factor_correlations.A.B < 0 < upright.confirmatory.factor_correlations.A.B
    assert turned.hierarchy.reversed == ["B"]
    assert turned.hierarchy.omega_hierarchical == pytest.approx(upright.hierarchy.omega_hierarchical)


def test_reliability_is_that_of_the_scales_as_keyed():
    data = ratings(800, (5, 5, 5))
    scale = analyze({"Mixed": ["q1:q3", "-q6"], "C": ["q11:q15"]}, data).reliability[0]

    def alpha(items):
        return items.shape[1] / (items.shape[1] - 1) * (1 - items.var().sum() / items.sum(axis=1).var())

    assert scale.alpha == pytest.approx(alpha(data[["q1", "q2", "q3"]].assign(q6=-data.q6)))
    assert scale.alpha_if_deleted["q6"] == pytest.approx(alpha(data[["q1", "q2", "q3"]]))


def test_the_example_has_just_the_omissions_that_it_was_made_with():
    found = analyze_json(*EXAMPLE)["confirmatory"]
    assert [(each["item"], each["other"]) for each in found["omissions"]] == [
        ("stress5", "Sleep"),
        ("sleep1", "sleep2"),
    ]
    # By examples/wellbeing.py, the pair shares 0.45^2 of error variances of 1 - 0.65^2.
    assert [each["size"] for each in found["omissions"]] == pytest.approx([-0.4, 0.35], abs=0.05)
    assert np.shape(found["loadings"]) == np.shape(found["loading_errors"]) == (18, 3)
    assert list(found["alternatives"]) == ["one", "second_order", "bifactor"]


def test_a_solution_that_is_no_result_prints_no_figure_and_no_score():
    ratings(300, (4, 4)).to_csv("data.csv", index=False)
    Path("key.yaml").write_text("A: [q1, q2, q5, q6]\nB: [q3, q4, q7, q8]")
    options = ["--scales", "key.yaml", "--scores", "scores.csv", "--export", "paper", "--report", "page.html"]
    printed = invoke("analyze", "data.csv", "--draws", 20, "--cutoffs", *options).stdout
    found = analyze_json("data.csv", "--scales", "key.yaml")["confirmatory"]
    assert (found["status"], found["fit"], found["loadings"]) == ("improper", None, None)
    for text in (printed, Path("paper/methods.txt").read_text(), Path("page.html").read_text()):
        assert "cannot tell them apart" in text
    assert "The scales have no scores" in printed
    assert "There are no cutoffs" in printed
    assert "A" not in pd.read_csv("scores.csv")


@pytest.mark.parametrize(
    ("model", "scores"),
    [
        ("one", ["general"]),
        ("second_order", ["A", "B", "C", "general"]),
        ("bifactor", ["A_specific", "B_specific", "C_specific", "general"]),
    ],
)
def test_each_model_scores_its_own_factors(model, scores):
    data = ratings(1500, (5, 5, 5), correlation=0.6)
    result = analyze(data=data, model=model)
    added = list(result.scores.loc[:, "answered":].columns[1:])
    assert added == [name + suffix for name in scores for suffix in ("", "_se")] + [
        "A_mean",
        "B_mean",
        "C_mean",
    ]
    assert result.scores.general.corr(data.sum(axis=1)) > 0.97


def test_a_scales_name_stays_text_on_the_page_and_in_latex():
    ratings(300, (4, 4)).to_csv("data.csv", index=False)
    Path("key.yaml").write_text('"<b>50% & $": [q1:q4]\n"=1+1": [q5:q8]')
    options = ["--report", "page.html", "--export", "paper", "--scores", "scores.csv"]
    invoke("analyze", "data.csv", "--scales", "key.yaml", "--draws", 20, *options)
    assert "<b>50%" not in Path("page.html").read_text()
    assert r"50\% \& \$" in Path("paper/scales.tex").read_text()
    assert ",=1+1" not in Path("scores.csv").read_text() + Path("paper/confirmatory.csv").read_text()


def test_lavaan_gets_the_same_fit_from_the_exported_syntax():
    require_r_package("lavaan")
    ours = analyze_json(*EXAMPLE, "--model", "bifactor", "--export", "paper")["confirmatory"]["fit"]
    call = Path("paper/lavaan.txt").read_text().splitlines()[0].removeprefix("# ")
    script = f'responses <- read.csv("{EXAMPLE[0]}"); cat(lavaan::fitMeasures({call}, "chisq.scaled"))'
    theirs = subprocess.check_output([find_rscript(), "-e", script], cwd="paper", text=True)
    assert ours["chi_square"] == pytest.approx(float(theirs), rel=1e-5)


def test_a_holdout_confirms_on_persons_that_the_key_has_not_seen(monkeypatch):
    decide, seen = Kaiser.decide, {}

    def watched(rule, evidence):
        seen[evidence.persons] = set(evidence.responses[:, 0])  # each person has a value of their own
        return decide(rule, evidence)

    monkeypatch.setattr(Kaiser, "decide", watched)
    result = simstudy.analyze(frame(latent_scores(801, (5, 5))), holdout=True, rule="kaiser", draws=20)
    assert set(result.confirmatory.result.evidence.responses[:, 0]) == seen[801] - seen[401]
    assert (result.holdout.explored, result.holdout.confirmed, result.confirmatory.persons) == (401, 400, 400)
    assert sorted(map(list, map(np.flatnonzero, result.confirmatory.key.signs.T))) == [
        [*range(5)],
        [*range(5, 10)],
    ]
    assert sorted(result.confirmatory.scales) == ["F1", "F2"]


def test_a_holdout_does_not_flatter_factors_that_are_noise():
    noise = ratings(400, (16,), loading=0.35)
    result = simstudy.analyze(noise, holdout=True, factors=3, draws=20, columns="q*")
    assert "cannot tell them apart" in result.confirmatory.reason


def test_the_only_item_of_a_factor_goes_to_its_next_best_factor():
    loadings = np.array([[0.7, 0, 0], [0.7, 0, 0], [0.1, 0.8, -0.3], [0, 0, 0.7], [0, 0, 0.7]])
    evidence = Evidence.of_matrix(np.eye(5), 100, seed=1)
    fit = Fit(evidence=evidence, names=["A", "B", "C"], loadings=loadings, correlations=np.eye(3))
    found = keys.testable_key(fit)
    assert (found.scales, found.signs.T.tolist()) == (["A", "C"], [[1, 1, 0, 0, 0], [0, 0, -1, 1, 1]])
