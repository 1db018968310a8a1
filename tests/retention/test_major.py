from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.model import FactorModel
from simstudy.models.exploratory import ladder_of
from simstudy.populations import parse_population
from simstudy.responses import Responses
from simstudy.retention import Detectable, Major
from simstudy.retention.major import network, rule
from simstudy.retention.major.familiarity import TRAINED_ON, doubts
from simstudy.retention.major.features import Steps
from simstudy.smoothers import SMOOTHERS
from support import indefinite, shared

BINARY = {"thresholds": {"uniform": [-1, 1]}}


def draw(persons, factors, items_each, seed=0, **settings):
    usual = {"loadings": {"uniform": [0.5, 0.8]}, "factor_correlations": 0.3}
    population = parse_population({"factors": factors, "items_per_factor": items_each, **usual, **settings})
    return population.draw(persons, np.random.default_rng(seed)).responses


def verdict(responses):
    return Major().answer(Evidence.of(responses, 1, 1))


@pytest.mark.parametrize("factors", [1, 2, 4])
@pytest.mark.parametrize(
    "items",
    [
        BINARY,
        {"categories": 5},
        {},
        {"categories": {"choice": [2, 3, 6]}},
        BINARY | {"missing": 0.2},
        BINARY | {"booklets": {"blocks": 4}},
    ],
    ids=["binary", "ratings", "continuous", "mixed", "missing", "booklets"],
)
def test_it_counts_clear_factors_of_every_kind_of_item(items, factors):
    decision = verdict(draw(3000, factors, 12, **items))
    assert decision.dimensions == factors
    assert decision.probabilities.sum() == pytest.approx(1) and decision.probabilities.min() >= 0
    assert decision.caveats == ()


@pytest.mark.parametrize(
    "misfit",
    [
        {"minor_factors": {"share": 0.2}},
        {"dependent_pairs": {"count": 3, "correlation": 0.5}},
        {"guessing": 0.25, "thresholds": {"uniform": [-2, 2]}},
    ],
)
def test_misfit_is_detectable_but_not_major(misfit):
    evidence = Evidence.of(draw(20_000, 2, 12, **BINARY | misfit), 1, 1)
    assert Major().answer(evidence).dimensions == 2 < Detectable().answer(evidence).dimensions


def test_it_counts_past_ten():
    assert verdict(draw(1000, 14, 6, categories=5)).dimensions == 14


def test_a_huge_sample_of_one_dimension_has_one():
    evidence = Evidence.of(draw(100_000, 1, 20, **BINARY), 1, 1)
    assert Major().answer(evidence).dimensions == Detectable().answer(evidence).dimensions == 1


@pytest.mark.parametrize("items", [BINARY, {"categories": 5}, {}])
def test_a_duplicated_item_is_no_dimension(items):
    data = draw(1000, 1, 10, **items)
    assert verdict(Responses(data.by_item[[*range(10), 3]], (*data.names, "copy"))).dimensions == 1


@pytest.mark.parametrize("method", [Major(), Detectable()])
def test_noise_seldom_has_a_dimension(method):
    noise, rng = FactorModel(np.zeros((10, 0)), thresholds=[0.3]), np.random.default_rng(0)
    counts = [method.answer(Evidence.of(noise.sample(300, rng), 1, 1)).dimensions for _ in range(100)]
    assert counts.count(0) >= 85


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("items", [BINARY, {"categories": 4, "missing": 0.1}, {}])
def test_order_and_reversal_do_not_change_the_features(items, seed):
    data, rng = draw(150, 3, 5, seed, factor_correlations=0.65, **items), np.random.default_rng(seed)
    values = data.by_item[rng.permutation(15)][:, rng.permutation(150)]
    highest = np.nanmax(values[::2], axis=1, keepdims=True)
    values[::2] = np.where(data.coded & (values[::2] < 0), -1, highest - values[::2])
    shuffled = Responses(np.ascontiguousarray(values), data.names)
    before, after = (Steps(ladder_of(Evidence.of(each, 1, 1))).features(3) for each in (data, shuffled))
    assert after == pytest.approx(before, abs=1e-5)


def test_a_style_that_the_first_network_discounts_is_not_taken_off_again():
    traits = 0.6 * np.eye(5).repeat(8, axis=0) * np.resize([1, -1], (40, 1))
    with_style = np.hstack([traits, np.full((40, 1), 0.35)])
    model, rng = FactorModel(with_style, 0.3 + 0.7 * np.eye(5), dimensions=5), np.random.default_rng(0)
    assert np.mean([verdict(model.sample(300, rng)).probabilities[5] for _ in range(10)]) > 0.9


@pytest.mark.parametrize(("items_each", "correlation", "count"), [(8, -0.5, 2), (7, -0.5, 1), (8, -0.7, 1)])
def test_two_long_and_distinct_scales_stay_two_whatever_the_network_of_styles_says(
    items_each, correlation, count, monkeypatch
):
    sure_of_a_style = SimpleNamespace(chance=lambda features: 0.99)
    monkeypatch.setattr(
        rule, "shipped", lambda file: sure_of_a_style if file == network.STYLES else network.shipped(file)
    )
    assert verdict(draw(3000, 2, items_each, factor_correlations=correlation)).dimensions == count


@pytest.mark.parametrize(("share", "warned"), [(0.05, True), (0.5, False)])
def test_a_dimension_that_rests_on_few_persons_is_doubted(share, warned):
    rng = np.random.default_rng(0)
    trait, member = rng.normal(size=2000), rng.random(2000) < share
    factors = np.repeat([trait, (member - member.mean()) / member.std()], 8, axis=0)
    codes = np.digitize(0.7 * factors + 0.7 * rng.normal(size=factors.shape), [-1, 0, 1, 2, 3])
    data = Responses(codes.astype(np.int8), tuple(f"q{item}" for item in range(16)))
    assert any("far fewer persons" in doubt for doubt in doubts(Evidence.of(data, 1, 1), 2, 2)) == warned


def test_little_evidence_gives_little_confidence():
    close = {"factor_correlations": 0.75, "loadings": 0.55, **BINARY}
    sure = [
        np.mean([verdict(draw(persons, 3, 6, seed, **close)).probabilities.max() for seed in range(10)])
        for persons in (150, 15_000)
    ]
    assert sure[0] < 0.75 and sure[1] > 0.9


@pytest.mark.parametrize(("factors", "items_each"), [(1, 3), (1, 9), (3, 4), (5, 6)])
def test_a_matrix_without_sampling_error_gives_its_factors(factors, items_each):
    model = FactorModel(0.7 * np.eye(factors).repeat(items_each, axis=0), 0.3 + 0.7 * np.eye(factors))
    assert Major().answer(Evidence.of_matrix(model.correlations, 500, 1)).dimensions == factors


def test_an_indefinite_matrix_must_be_smoothed():
    keep = SMOOTHERS.build("none", indefinite="keep")
    with pytest.raises(MethodError, match="choose a smoother"):
        Major().answer(Evidence.of_matrix(indefinite(12, 0), 200, 1, smoother=keep))


@pytest.mark.parametrize(
    ("persons", "items", "words"),
    [(12, 6, "12 responses"), (400_000, 4, "400,000 responses"), (200, 400, "400 items")],
)
def test_it_says_what_lies_outside_the_training_range(persons, items, words):
    decision = verdict(draw(persons, 1, items))
    assert "outside the training range" in decision.caveats[0] and words in decision.caveats[0]
    assert decision.probabilities.max() < 0.9


def test_the_stated_range_lies_inside_that_of_the_training_data():
    shipped = network.shipped(network.FACTORS)
    seen = dict(zip(shipped.names, np.exp(shipped.inputs[:2].T), strict=True))
    ranges = (seen["sample.persons"], seen["sample.items"], 100 * seen["sample.overlap"])
    for (lowest, highest), (low, high) in zip(ranges, TRAINED_ON.values(), strict=False):
        assert round(lowest) <= low and high <= 1.0001 * highest  # logs are stored with five decimals


def test_detectable_says_when_it_stopped_counting():
    evidence = Evidence.of(draw(1000, 4, 5), 1, 1)
    capped, free = (method.answer(evidence) for method in (Detectable(max_dimensions=2), Detectable()))
    assert (capped.dimensions, capped.at_limit, free.dimensions, free.at_limit) == (2, True, 4, False)


@pytest.mark.parametrize("weights", ["GLANCE", "FACTORS", "STYLES"])
def test_the_weights_are_part_of_the_version(weights, monkeypatch, tmp_path):
    before = Major().definition()["version"]
    (tmp_path / "other.json").write_text(getattr(network, weights).read_text().replace("0.1", "0.2", 1))
    monkeypatch.setattr(network, weights, tmp_path / "other.json")
    monkeypatch.setattr(rule, "shipped_digest", network.shipped_digest.__wrapped__)
    assert Major().definition()["version"] != before


@pytest.mark.parametrize(
    ("name", "fewest", "most"),
    [
        ("ecpe", 1, 1),
        ("sat12", 1, 1),
        ("ctest1", 1, 2),
        ("tai", 1, 3),
        ("bfi", 5, 5),
        ("bfi_bin", 5, 5),
        ("adjectives", 5, 6),
        ("timss11", 1, 3),
    ],
)
def test_real_tests_are_within_their_ranges(name, fewest, most):
    assert fewest <= simstudy.analyze(pd.read_csv(shared(f"real/{name}.csv")), rules=[]).dimensions <= most
