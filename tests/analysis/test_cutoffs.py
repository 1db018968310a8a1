import numpy as np
import pytest

import simstudy
from simstudy.analysis import cutoff_study
from simstudy.analysis.cutoff_study import planted_levels
from simstudy.analysis.cutoffs import find_cutoff
from simstudy.report.analysis.key_sentences import cutoff_line
from support import analyze_json, frame, invoke, latent_scores, ratings, shared


def cutoffs_of(data, key):
    return simstudy.analyze(data, scales=key, cutoffs=True, draws=20).confirmatory.cutoffs


@pytest.mark.parametrize(("shift", "accuracy"), [(95, 0.95), (85, 0.9), (70, None)])
def test_a_cutoff_must_sort_both_kinds_of_samples(shift, accuracy):
    true = np.arange(100.0)
    cutoff = find_cutoff(true, true + shift, observed=90, worse=1)
    assert (cutoff and cutoff.accuracy) == accuracy
    if cutoff:
        assert (true + shift >= cutoff.value).mean() >= accuracy
        assert (true < cutoff.value).mean() >= accuracy
        assert cutoff.passed


def test_true_samples_without_a_solution_count_against_a_cutoff():
    true = np.where(np.arange(100) < 11, np.inf, 0.0)
    assert find_cutoff(true, np.ones(100), 0, 1) is None


def test_the_check_on_holzinger_and_swineford():
    key = {"visual": ["x1:x3"], "textual": ["x4:x6"], "speed": ["x7:x9"]}
    first, second = cutoffs_of(shared("reference/confirmatory/holzinger.csv"), key).levels
    assert [each.size for each in second.omitted] == pytest.approx([0.424, 0.570], abs=5e-4)
    assert not any(cutoff and cutoff.accuracy == 0.95 for cutoff in (first.cfi, first.rmsea, first.srmr))
    assert (second.verdicts, second.failed) == ([False] * 3, 0)


def test_one_scale_is_tried_with_more_and_more_dependent_pairs():
    fit = simstudy.analyze(ratings(300, (12,)), scales={"All": ["q*"]}, draws=20).confirmatory.result
    levels = planted_levels(fit)
    assert [len(level) for level in levels] == [2, 4, 6]
    assert len({item for pair in levels[-1] for item in (pair.item, pair.other)}) == 12


def test_the_sentence_tells_a_true_key_from_a_wrong_one():
    data = ratings(600, (4, 4))
    assert "is small" in cutoff_line(cutoffs_of(data, {"A": ["q1:q4"], "B": ["q5:q8"]}))
    assert "at least as bad" in cutoff_line(cutoffs_of(data, {"All": ["q*"]}))


def test_the_written_study_gives_the_same_cutoff():
    ratings(600, (5, 5)).to_csv("data.csv", index=False)
    found = analyze_json("data.csv", "--holdout", "--cutoffs", "--study", "cutoffs.yaml")
    invoke("run", "cutoffs.yaml", "--out", "out", "--jobs", 1)
    rows = simstudy.load("out").fillna({"srmr": np.inf})
    true, wrong = (rows.srmr[rows.omitted == level].to_numpy() for level in ("none", "level_1"))
    cutoffs = found["confirmatory"]["cutoffs"]
    assert (len(true), np.isinf(true).sum()) == (cutoffs["replications"], cutoffs["failed"])
    expected = find_cutoff(true, wrong, found["confirmatory"]["fit"]["srmr"], 1)
    assert cutoffs["levels"][0]["srmr"] == pytest.approx(vars(expected))


def test_the_cutoffs_of_copies_in_clusters_are_in_the_units_of_their_own_indices(monkeypatch):
    monkeypatch.setitem(cutoff_study._REPLICATIONS, "MLM", 150)
    data, key = frame(latent_scores(400, (4, 4))), {"A": ["q1:q4"], "B": ["q5:q8"]}
    data["q1"] += data.q8 / 4  # some misfit, so that RMSEA is not 0
    copies = data.assign(pupil=data.index).loc[data.index.repeat(4)].reset_index(drop=True)
    once, clustered = (
        simstudy.analyze(table, scales=key, cutoffs=True, cluster=cluster, draws=20).confirmatory
        for table, cluster in ((data, None), (copies, "pupil"))
    )
    for index, tolerance in (("rmsea", 0.1), ("srmr", 0.04)):
        plain, copied = (
            getattr(each.cutoffs.levels[0], index).value / getattr(each.fit, index)
            for each in (once, clustered)
        )
        assert copied == pytest.approx(plain, rel=tolerance), index
