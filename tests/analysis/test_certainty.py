from pathlib import Path

import numpy as np
import pytest
import yaml

import simstudy
from simstudy.analysis import power_study
from simstudy.errors import InputError, MethodError
from simstudy.fitting.rotation import matched
from simstudy.report.analysis.power_sentences import power_limits
from simstudy.retention import Kaiser
from support import HARMAN, analyze_json, binary, frame, invoke, latent_scores, ratings, refused


def analyze(data, **options):
    return simstudy.analyze(data, **{"draws": 20, "rules": "parallel", **options})


@pytest.fixture
def few_replications(monkeypatch):
    monkeypatch.setattr(power_study, "REPLICATIONS", 20)


def test_intervals_cover_the_true_loadings_at_about_their_rate():
    truth, covered = 0.7 * np.repeat(np.eye(2), 4, axis=0), []
    for seed in range(12):
        result = analyze(ratings(400, loading=0.7, seed=seed), bootstrap=60, components=2, rule="kaiser")
        target = matched(truth, result.factor_loadings.to_numpy())
        covered.append((result.bootstrap.lower <= target) & (target <= result.bootstrap.upper))
        assert (result.bootstrap.upper - result.bootstrap.lower).max() < 0.4  # no factors swapped places
    assert 0.89 < np.mean(covered) < 0.99


def test_a_borderline_count_varies_and_a_clear_one_does_not():
    clear = analyze(ratings(600), bootstrap=20, rule="kaiser").bootstrap
    borderline = analyze(ratings(300, correlation=0.68, loading=0.7), bootstrap=20, rule="kaiser").bootstrap
    assert clear.counts == {2: 20} and set(borderline.counts) == {1, 2}


def test_a_resample_without_an_answer_stays_in_the_denominator(monkeypatch):
    decide = Kaiser.decide

    def failing(rule, evidence):
        if evidence.seed % 2 == 0:
            raise MethodError("no answer")
        return decide(rule, evidence)

    monkeypatch.setattr(Kaiser, "decide", failing)
    result = analyze(ratings(), bootstrap=20, rule="kaiser").bootstrap
    assert 0 < result.failed == 20 - sum(result.counts.values()) and result.fitted == 20


def test_a_rare_item_may_vanish_from_a_resample():
    data = binary(200, (6,)).assign(rare=np.arange(200) == 5).astype(int)
    result = analyze(data, bootstrap=20, components=1, columns="*").bootstrap
    assert (
        result.fitted == 20 and result.lower[-1, 0] <= 0 <= result.upper[-1, 0] and result.lower[0, 0] > 0.3
    )


def test_power_agrees_with_running_the_written_config(few_replications):
    data = ratings(300, (6, 6)).mask(lambda data: np.random.default_rng(0).random(data.shape) < 0.03)
    data.to_csv("data.csv", index=False)
    power = analyze_json("data.csv", "--power", "--study", "power.yaml")["power"]
    invoke("run", "power.yaml", "--out", "out", "--jobs", 1)
    shares = simstudy.load("out").groupby(["further_factor", "persons"])["correct"].mean()
    reported = {
        (str(chance["correlation"] or "none"), int(persons)): share
        for chance in (power["fitted"], *power["further"])
        for persons, share in chance["by_persons"].items()
    }
    assert shares.to_dict() == pytest.approx(reported)
    assert power["further"][0]["right"] > power["further"][2]["right"]
    for chance in power["further"]:
        without = power["fitted"]["by_persons"]
        reaching = [int(n) for n, share in chance["by_persons"].items() if share >= 0.8 and without[n] >= 0.8]
        assert chance["persons_needed"] == min(reaching, default=None)


def test_stopping_early_finds_the_sizes_that_full_runs_find(monkeypatch):
    data = frame(latent_scores(600, (12,), loading=0.6))
    early = analyze(data, rule="empirical_kaiser", power=True).power
    monkeypatch.setattr("simstudy.analysis.power._CLEAR_GAP", 100)
    full = analyze(data, rule="empirical_kaiser", power=True).power
    for quick, slow in zip((early.fitted, *early.further), (full.fitted, *full.further), strict=True):
        assert (quick.persons_needed, quick.limited_by) == (slow.persons_needed, slow.limited_by)
        assert quick.by_persons.items() <= slow.by_persons.items()
        assert quick.persons_needed in (*quick.by_persons, None)
    assert len(early.fitted.by_persons) < len(full.fitted.by_persons)


def test_a_size_is_not_enough_where_the_rule_finds_too_many_without_the_further_factor(few_replications):
    result = analyze(frame(latent_scores(600, (12,), loading=0.6)), rule="kaiser", power=True)
    fitted, (low, *_) = result.power.fitted, result.power.further
    below = max(size for size in low.by_persons if size < low.persons_needed)
    assert fitted.by_persons[below] < 0.8 <= fitted.by_persons[low.persons_needed]
    assert low.limited_by in ("fitted", "both")
    assert "without" in power_limits(result.power)[0]


def test_the_study_simulates_the_fitted_model_and_the_stated_further_factor():
    result = analyze(binary(500, (8, 4)))
    config, fitted = result.study_config(), result.factors.model
    plain = simstudy.simulate(config, further_factor="none").model
    np.testing.assert_allclose(plain.correlations, fitted.correlations, atol=1e-3)
    np.testing.assert_allclose(plain.thresholds, fitted.thresholds, atol=1e-3)
    further = simstudy.simulate(config, further_factor="0.7").model
    assert further.dimensions == 3 and further.factor_correlations[0, 2] == 0.7
    assert list(np.bincount(np.abs(further.loadings).argmax(axis=1))) == [4, 4, 4]
    np.testing.assert_allclose(further.communalities, fitted.communalities, atol=1e-3)


@pytest.mark.parametrize("omitted", [0, 0.1])
def test_the_study_keeps_a_booklet_design(omitted):
    data = binary(900, (12,)).mask(lambda data: np.random.default_rng(0).random(data.shape) < omitted)
    data.iloc[:300, :4] = data.iloc[300:, 4:8] = np.nan
    simulated = simstudy.simulate(analyze(data, components=1).study_config(), further_factor="none")
    answered = np.isfinite(np.asarray(simulated.responses, dtype=float))
    np.testing.assert_allclose(answered.mean(axis=0), data.notna().mean(), atol=0.08)
    assert not (answered[:, 0] & answered[:, 4]).any()


def test_power_for_a_matrix_and_for_a_test_too_short_to_split(few_replications):
    power = analyze(HARMAN, matrix=True, persons=305, power=True).power
    assert power.fitted.right > 0.8 and power.further == []


def test_an_option_that_cannot_apply_says_why():
    with pytest.raises(InputError, match="needed for `bootstrap`"):
        analyze(HARMAN, matrix=True, persons=305, bootstrap=50)
    frame(latent_scores(500, (8,), loading=0)).to_csv("noise.csv", index=False)
    for options in (["--power"], ["--study", "power.yaml", "--report", "page.html"]):
        assert "--factors 1" in refused("analyze", "noise.csv", *options)
    assert [file.name for file in Path().iterdir()] == ["noise.csv"]
    invoke("analyze", "noise.csv", "--study", "power.yaml", "--components", 1)
    assert yaml.safe_load(Path("power.yaml").read_text())["design"][0]["persons"] == [500]
    assert "no loadings to give intervals for" in invoke("analyze", "noise.csv", "--bootstrap", 20).stdout
    assert "from 20 to" in refused("analyze", "noise.csv", "--bootstrap", 1)


def test_power_within_groups_is_for_the_persons_that_their_means_leave(few_replications):
    result = analyze(binary(400, (5,)).assign(g=np.arange(400) // 2), group="g", power=True)
    assert result.power.grouped and result.power.persons == 201
