"""--compare, as users meet it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from compared import KEY, in_groups

import simstudy
from simstudy.analysis.group_structures import shuffled_groups
from simstudy.errors import InputError
from simstudy.report.analysis.group_sentences import congruence_lines, headline
from support import analyze_json, factor_config, frame, invoke, refused, responses, write_config

DATA = in_groups(500, shifts={3: 0.6})
ITEMS = DATA.drop(columns="g")


def comparison(data, **options):
    return simstudy.analyze(data, compare="g", rules="kaiser", **options).comparison


def written(data=DATA):
    data.to_csv("data.csv", index=False)
    return "data.csv"


def test_the_json_has_the_steps_and_names_the_biased_item():
    found = analyze_json(written(), "--compare", "g")["comparison"]
    assert found["groups"] == ["0", "1"]
    assert [step["step"] for step in found["steps"]] == ["configural", "thresholds", "loadings", "intercepts"]
    assert [step["difference_df"] for step in found["steps"]] == [None, 20, 8, 8]
    assert [step["p_value"] < 0.001 for step in found["steps"][1:]] == [False, False, True]
    assert [each["item"] for each in found["items"] if each["flagged"]] == ["q3"]
    assert [each["dimensions"] for each in found["structures"]] == [2, 2]


def test_the_flagged_part_is_what_the_shift_did_to_the_sums():
    data, fair = in_groups(5000, shifts={3: 0.6}), in_groups(5000)
    for table in (data, fair):
        table["q3"] = 4 - table.q3
    first, second = comparison(data, scales={"scales": {"A": ["q1:q5", "-q3"], "B": ["q6:q10"]}}).scales
    sums, fair_sums = (t.q1 + t.q2 - t.q3 + t.q4 + t.q5 for t in (data, fair))
    spread = np.sqrt(sums.groupby(data.g).var().mean())
    assert first.sum_differences[1] == pytest.approx(sums.groupby(data.g).mean().diff()[1] / spread, rel=1e-3)
    assert first.from_flagged[1] == pytest.approx((sums - fair_sums)[data.g == 1].mean() / spread, abs=0.01)
    assert (first.comparable, second.comparable) == ("by factor means", "yes")


def test_every_output_gives_the_answer_and_keeps_labels_as_text():
    data = DATA.assign(g=DATA.g.map({0: "<b>&$1_", 1: "=old"}))
    options = "--scales", write_config(KEY, "key.yaml"), "--report", "page.html", "--export", "paper"
    printed = invoke("analyze", written(data), "--compare", "g", "--rules", "kaiser", *options).stdout
    answer = (
        "can be compared on B; they can be compared on A only as factor means, since q3 works differently"
    )
    page = Path("page.html").read_text()
    assert all(
        answer in text for text in (" ".join(printed.split()), page, Path("paper/methods.txt").read_text())
    )
    assert "<b>&" not in page
    assert "Wu, H., & Estabrook" in Path("paper/methods.txt").read_text()
    assert r"\&\$1\_" in Path("paper/group-means.tex").read_text()
    assert pd.read_csv("paper/group-items.csv").set_index("item")["flags"].dropna().index.tolist() == ["q3"]
    assert len(pd.read_csv("paper/invariance.csv")) == 4
    assert Path("paper/group-items.pdf").exists()


def test_fair_items_are_said_to_be_so():
    assert headline(comparison(in_groups())) == (
        "The means of g 0 and g 1 can be compared: no item was found to work differently."
    )


def test_too_few_items_or_persons_vouch_for_nothing():
    assert "cannot be checked" in headline(comparison(DATA, scales={"scales": {"A": ["q2", "q3"]}}))
    assert "so little evidence" in headline(comparison(in_groups(55), scales=KEY))


def test_a_scale_that_measures_nothing_in_one_group_is_not_vouched_for():
    data, rng = in_groups(means=(0, 0), categories=()), np.random.default_rng(0)
    for item in data.columns[:5]:
        data.loc[data.g == 1, item] = rng.permutation(data.loc[data.g == 1, item])
    assert headline(comparison(data, scales=KEY)).endswith(
        "compared on B; they cannot be checked on A, since the items hardly correlate in g 1."
    )


def test_codes_that_start_at_another_number_in_one_group_are_not_vouched_for():
    data = in_groups()
    data.loc[data.g == 1, "q1":"q5"] += 1
    first, second = comparison(data, scales=KEY).scales
    assert (first.comparable, second.comparable) == ("unknown", "yes")
    assert "different codes or options" in first.reason


def test_a_group_that_is_too_low_to_reach_a_category_is_compared():
    found = comparison(in_groups(100, means=(-2.5, 0.5)), scales=KEY)
    assert "never used a category" in found.notes[0]
    assert [each.reason for each in found.scales] == [None, None]


def test_a_group_that_was_not_asked_a_scale_has_no_congruence():
    data = in_groups(300, (0, 0, 0))
    data.loc[data.g == 2, "q6":"q10"] = np.nan
    found = comparison(data, scales=KEY)
    assert "B has fewer than two items that vary in every group" in found.reason
    assert (found.structures[1].congruence > 0.95).all()
    assert np.isnan(found.structures[2].congruence).all()


def test_a_response_style_is_said_to_lie_outside_the_model():
    rng = np.random.default_rng(0)
    traits, agreeing = np.repeat(rng.standard_normal((1200, 3)), 8, axis=1), rng.normal(0, 0.4, (1200, 1))
    values = traits * np.resize([0.65, -0.65], 24) + rng.normal(0, 0.75, traits.shape)
    data = frame(np.digitize(values + agreeing, [-1.2, -0.4, 0.4, 1.2])).assign(g=np.arange(1200) % 2)
    assert "response style" in simstudy.analyze(data, compare="g").comparison.notes[0]


def test_loadings_face_one_way_in_every_group_and_a_different_structure_shows():
    data = in_groups(500, (0, 0, 0))
    data[["q1", "q2"]] = 4 - data[["q1", "q2"]]
    data.loc[data.g == 2, ["q5", "q6"]] = data.loc[data.g == 2, ["q6", "q5"]].to_numpy()
    found = comparison(data)
    first, alike, unlike = found.structures
    assert np.abs(alike.loadings - first.loadings).max() < 0.25
    assert (alike.congruence > 0.98).all()
    assert (unlike.congruence < unlike.lowest_by_chance).all()
    assert congruence_lines(found, ["F1", "F2"], None)[1].endswith("for F1 in g 2 and F2 in g 2.")


@pytest.mark.parametrize(
    ("spellings", "names"),
    [
        ((["Female", "female ", "Female", " FEMALE"], ["Male", "Male", "male ", "Male"]), ["Female", "Male"]),
        ((["2", "2.0", " 2", "2"], ["10", "10.0", "10", "10"]), ["2", "10"]),
        ((["Grade 9"] * 4, ["Grade 10", "grade 10", "Grade 10", "Grade 10 "]), ["Grade 9", "Grade 10"]),
    ],
)
def test_labels_are_read_as_people_type_them(spellings, names):
    labels = [spellings[group][row % 4] for row, group in enumerate(DATA.g)]
    found = comparison(written(DATA.assign(g=labels)[::-1]))
    assert found.groups == names
    pd.testing.assert_frame_equal(
        found.factor_means, comparison(DATA).factor_means.set_axis(names), atol=1e-4
    )


def test_value_labels_name_the_groups():
    pyreadstat.write_sav(DATA, "data.sav", variable_value_labels={"g": {0: "young", 1: "old"}})
    assert comparison("data.sav").groups == ["young", "old"]


def test_missing_labels_and_tiny_groups_stay_out_of_the_comparison_only():
    labels = DATA.g.astype(object)
    labels[:7], labels[7:10], labels[10:22] = "", 99, "other"
    analysis = simstudy.analyze(DATA.assign(g=labels), compare="g", missing=[99], scales=KEY, rules="kaiser")
    found = analysis.comparison
    assert analysis.persons == 1000
    assert found.notes == [
        "The comparison leaves out 10 persons with no g (99 counts as missing).",
        "The comparison leaves out the groups of fewer than 50 persons: other (12).",
    ]
    assert found.steps == comparison(DATA[22:], scales=KEY).steps


def test_persons_who_were_set_aside_stay_out():
    data = in_groups(600)
    data = pd.concat(
        [data, data.drop(columns="g").add_prefix("r").sample(frac=1, random_state=0).reset_index(drop=True)],
        axis=1,
    )
    items = data.columns.drop("g")
    data[items[::2]] = 4 - data[items[::2]]
    data.loc[:79, items] = 4
    analysis = simstudy.analyze(data, compare="g", rules="kaiser")
    assert len(analysis.set_aside) >= 80
    assert sum(each.persons for each in analysis.comparison.structures) == 1200 - len(analysis.set_aside)
    assert not analysis.comparison.flagged


@pytest.mark.parametrize(("unused", "neighbour"), [(0, 1), (2, 3), (4, 3)])
def test_a_category_that_one_group_never_used_is_joined_in_all(unused, neighbour):
    joined = DATA.replace({"q7": {unused: neighbour}})
    found = comparison(pd.concat([DATA[:500], joined[500:]]), scales=KEY)
    assert "never used a category of q7" in found.notes[0]
    assert found.steps == comparison(joined, scales=KEY).steps


def test_an_item_that_does_not_vary_in_one_group_is_left_out():
    found = comparison(DATA.assign(q7=DATA.q7.mask(DATA.g == 0, 2)), scales=KEY)
    assert "leave out q7" in found.notes[0]
    assert headline(found).startswith("The means of g 0 and g 1, without q7, can be compared")
    assert [each.item for each in found.items if each.size is None] == ["q7"]
    assert [each.item for each in found.flagged] == ["q3"]


def test_without_a_factor_there_are_only_the_verdicts():
    noise = frame(np.random.default_rng(0).integers(5, size=(1000, 6))).assign(g=DATA.g)
    outputs = "--report", "page.html", "--export", "paper"
    printed = invoke("analyze", written(noise), "--compare", "g", *outputs).stdout
    assert "is not known: there is no factor to compare them on. Name the scales with --scales." in " ".join(
        printed.split()
    )
    assert "each group has 0 dimensions" in printed


def test_other_forms_and_a_holdout_compare_the_correlated_scales():
    plain = comparison(DATA, scales=KEY)
    bifactor = comparison(DATA, scales=KEY, model="bifactor")
    assert bifactor.steps == plain.steps
    assert "not under the bifactor model" in bifactor.notes[0]
    assert comparison(DATA, holdout=True).steps[3].difference == pytest.approx(
        plain.steps[3].difference, 1e-3
    )
    assert [each.scale for each in comparison(DATA, scales=KEY, model="one").scales] == ["general"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (np.arange(1000) % 300, "g has 300 different values, and --compare takes up to 30 groups"),
        (np.arange(1000) < 20, "needs two groups of 50 persons or more, and g has"),
        (np.nan, "g has no value"),
    ],
)
def test_a_column_without_groups_to_compare_is_refused(labels, message):
    assert message in refused("analyze", written(DATA.assign(g=labels)), "--compare", "g")


def test_what_cannot_be_compared_is_refused():
    assert "cannot be used with --compare" in refused("analyze", written(), "--compare", "g", "--group", "g")
    assert "cannot be the clusters too" in refused("analyze", written(), "--compare", "g", "--cluster", "g")
    with pytest.raises(InputError, match="needed for `compare`"):
        simstudy.analyze(ITEMS.corr(), matrix=True, persons=1000, compare="g")


def test_shuffles_respect_the_clusters():
    groups, rng = DATA.g.to_numpy(), np.random.default_rng(0)
    data = replace(responses(ITEMS), compared=groups)
    nested = shuffled_groups(replace(data, clusters=np.arange(1000) // 20), rng)
    assert not np.ptp(nested.reshape(50, 20), axis=1).any()
    crossed = shuffled_groups(replace(data, clusters=np.arange(1000) % 50), rng)
    assert (crossed.reshape(20, 50).sum(axis=0) == 10).all()
    assert 0.3 < (nested != groups).mean() < 0.7
    assert 0.3 < (crossed != groups).mean() < 0.7


def test_a_study_of_flags_needs_groups():
    study = write_config(factor_config(measures=["false_flags"]))
    assert "needs `groups` in the population" in refused("run", study, "--out", "out")
