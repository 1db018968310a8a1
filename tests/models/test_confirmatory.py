"""The confirmatory model against lavaan 0.7-2, and against the jackknife."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.correlations import Polychoric
from simstudy.evidence import Evidence
from simstudy.fitting.confirmatory import sampling
from simstudy.fitting.confirmatory.jacobian import Jacobian
from simstudy.fitting.confirmatory.pattern import FORMS, Directions
from simstudy.fitting.confirmatory.solution import NoSolution
from simstudy.fitting.influence import influence_tables, influences
from simstudy.model import FactorModel
from simstudy.models import Confirmatory
from simstudy.numerics.work import Work
from simstudy.responses import Responses
from support import ROOT, latent_scores, ratings, responses, shared

WELLBEING = pd.read_csv(ROOT / "examples/wellbeing.csv").drop(columns="id")
KEY = {
    "scales": {
        "A": ["mood*", "-mood3"],
        "B": ["sleep*", "-sleep4", "-stress5"],
        "C": ["stress*", "-stress4"],
    },
    "dependent": [["sleep1", "sleep2"]],
}
INDICES = ["chi_square", "df", "cfi", "tli", "rmsea", "rmsea_lower", "rmsea_upper", "srmr"]
# The indices; mood3's loading and its error; the dependent pair's correlation and its error.
BY_LAVAAN = {
    "ratings": "152.15111 130 .99517 .99431 .01687 0 .02706 .03286 -.72648 .02751 .35715 .05184",
    "binary": "117.50855 130 1 1.00659 0 0 .01423 .04679 -.73123 .04416 .21642 .10708",
    "measurements": "145.78286 130 .99381 .99271 .01538 0 .02723 .03291 -.69255 .02767 .28658 .05004",
    "matrix": "146.74143 130 .99352 .99237 .01584 0 .02757 .03291 -.69255 .02876 .28658 .04861",
}
THREE_SCALES = {"A": (1, 2, 3, 4), "B": (5, 6, 7, 8, 1), "C": (9, 10, 11, 12)}


def confirm(data, key, **options):
    return simstudy.analyze(data, scales=key, rules="kaiser", **options).confirmatory


def evidence_of(data):
    return Evidence.of(responses(data), 1, 1, estimator=Polychoric())


@pytest.mark.parametrize("model", ["correlated", "second_order"])  # with three scales, they are equivalent
@pytest.mark.parametrize("kind", BY_LAVAAN)
def test_the_example_agrees_with_lavaan(kind, model):
    complete = WELLBEING.dropna()
    data, options = {
        "ratings": (WELLBEING, {}),
        "binary": ((WELLBEING > 3).astype(float).where(WELLBEING.notna()), {}),
        "measurements": (complete, {"estimator": "pearson"}),
        "matrix": (complete.corr(), {"matrix": True, "persons": len(complete)}),
    }[kind]
    found = confirm(data, KEY, model=model, **options)
    (pair,) = found.dependent
    ours = [getattr(found.fit, index) for index in INDICES]
    ours += [found.loadings.A.mood3, found.loading_errors.A.mood3, pair.correlation, pair.error]
    np.testing.assert_allclose(ours, np.array(BY_LAVAAN[kind].split(), float), atol=2e-5, rtol=1e-5)


@pytest.mark.parametrize(
    "case",
    "bfi bfi_complex bfi_pairwise holzinger_ml holzinger_mlm ability_correlated ability_one "  # noqa: SIM905
    "ability_second_order ability_bifactor".split(),
)
def test_real_tests_agree_with_lavaan(case):
    path = shared(f"reference/confirmatory/{case}.json")
    theirs = json.loads(path.read_text())
    data, options = path.parent / theirs["data"], {}
    if theirs["estimator"] == "ML":
        data = pd.read_csv(data).filter(like="x").filter(regex=r"\d").corr()
        options = {"matrix": True, "persons": theirs["persons"]}
    key = {"scales": theirs["scales"], "dependent": theirs["dependent"]}
    found = confirm(data, key, model=theirs["form"], **options)
    if case == "ability_bifactor":
        assert (found.status, found.fit, found.loadings) == ("improper", None, None)
        return
    assert (found.estimator, found.persons) == (theirs["estimator"], theirs["persons"])
    for index, value in asdict(found.fit).items():
        assert value == pytest.approx(theirs["fit"][index], rel=1e-4, abs=1e-4), index
    rows = pd.DataFrame(theirs["standardised"]).query("op == '=~' and rhs in @found.key.items")
    for factor, own in rows.groupby("lhs"):
        column = factor if factor in found.scales else "general"
        loadings = found.loadings.loc[own.rhs, column].to_numpy()
        np.testing.assert_allclose(loadings * np.sign(loadings @ own["est.std"]), own["est.std"], atol=1e-4)
        np.testing.assert_allclose(found.loading_errors.loc[own.rhs, column], own.se, atol=1e-4)


def test_influences_are_what_leaving_a_person_out_does():
    data = ratings(1500, (3,)) - 1
    data = data.mask(np.random.default_rng(0).random(data.shape) < 0.1)
    evidence, exact, pairs = evidence_of(data), Polychoric(zero_cells="none"), np.tril_indices(3, -1)
    correlations = exact.estimate(evidence.data).matrix
    tables, _ = influence_tables(evidence.data.by_item, evidence.moments.thresholds, correlations)
    ours = influences(evidence.data.by_item, tables, range(60))
    without = [exact.estimate(responses(data.drop(index=person))).matrix[pairs] for person in range(60)]
    moved = (correlations[pairs] - np.array(without)).T
    assert np.abs(ours - moved).max() < 0.1 * np.abs(moved).max()


@pytest.mark.parametrize("persons", [40, 150], ids=["fewer persons than pairs", "more"])
def test_the_sampling_errors_are_the_same_in_blocks(persons, monkeypatch):
    monkeypatch.setattr(sampling, "_BLOCK", 16)
    rng = np.random.default_rng(0)
    codes, tables = rng.integers(-1, 3, (12, persons), dtype=np.int8), rng.normal(size=(66, 4, 4))
    values = np.array(
        [
            table[codes[i] + 1, codes[j] + 1]
            for table, i, j in zip(tables, *np.tril_indices(12, -1), strict=True)
        ]
    )
    jacobian = sparse_jacobian(rng)._replace(directions=Directions(*rng.normal(size=(2, 12, 5))))
    dense, whole = jacobian.dense(), values @ values.T
    basis, triangle = np.linalg.qr(dense)
    left = whole - basis @ basis.T @ whole
    errors = sampling.sampling_errors(Responses(codes, ("",) * 12), tables, Work())
    np.testing.assert_allclose(errors.covariance(jacobian), dense.T @ whole @ dense, atol=0.02)
    within, traces = errors.split(jacobian, np.linalg.inv(triangle))
    np.testing.assert_allclose(within, basis.T @ whole @ basis, atol=1e-3)
    assert traces == pytest.approx((left.trace(), (left @ left).trace()), rel=1e-5)


def sparse_jacobian(rng):
    """Of 12 items. Its directions have from no item to all in their u."""
    u, v = rng.normal(size=(2, 12, 5))
    u *= rng.random(u.shape) < [0.2, 0, 0.5, 1, 0]
    return Jacobian(Directions(u, v), np.tril_indices(12, -1), rng.random(66))


def test_the_products_of_jacobians_are_those_of_their_matrices():
    first, second = (sparse_jacobian(np.random.default_rng(seed)) for seed in range(2))
    np.testing.assert_allclose(first.products(second), first.dense().T @ second.dense(), atol=1e-12)
    np.testing.assert_allclose(first.transposed().toarray(), first.dense().T, atol=1e-6)


@pytest.mark.parametrize("estimator", ["WLSMV", "MLM"])
@pytest.mark.parametrize("form", FORMS)
def test_the_search_has_the_true_slope_and_curvature(form, estimator):
    model = Confirmatory(form=form, scales=THREE_SCALES, dependent=((2, 9),), estimator=estimator)
    solution = model.solve(evidence_of(ratings(400, (4, 4, 4), correlation=0.5) - 1))
    pattern, criterion = solution.pattern, solution.criterion
    rng = np.random.default_rng(0)
    values, (one, other) = pattern.start(criterion.observed), 1e-4 * rng.normal(size=(2, pattern.parameters))

    def at(step):
        return criterion.discrepancy(pattern.estimates(values + step).implied)

    estimates = pattern.estimates(values)
    directions, residuals = pattern.directions(estimates), criterion.weighted_residuals(estimates.implied)
    half = criterion.curvature(estimates.implied, directions, residuals) - pattern.bend(estimates, residuals)
    assert at(one) - at(-one) == pytest.approx(-4 * directions.along(residuals) @ one, rel=1e-4)
    mixed = at(one + other) - at(one - other) - at(other - one) + at(-one - other)
    assert mixed == pytest.approx(8 * one @ half @ other, rel=1e-4)


def test_a_model_that_fits_badly_still_converges():
    loadings = np.kron(np.eye(3), [[0.55], [0.7], [0.65]])
    loadings[[0, 6], 1] = 0.42, 0.55
    truth, rng = FactorModel(loadings, np.full((3, 3), 0.4) + 0.6 * np.eye(3)), np.random.default_rng(0)
    scales = {"A": (1, 2, 3), "B": (4, 5, 6), "C": (7, 8, 9)}
    for _ in range(20):
        evidence = Evidence.of(truth.sample(300, rng), 1, 1)
        for form in ("correlated", "one"):
            assert Confirmatory(form=form, scales=scales).solve(evidence).determined


def test_missing_measurements_leave_the_test_its_level():
    rng, statistics = np.random.default_rng(0), []
    for seed in range(100):
        values = latent_scores(400, (3, 3), seed=seed)
        values[rng.random(values.shape) < 0.2] = np.nan
        evidence = Evidence.of(Responses(values.T.copy(), tuple("abcdef")), 1, 1)
        statistics.append(
            Confirmatory(scales={"A": (1, 2, 3), "B": (4, 5, 6)}).fit(evidence).indices.chi_square
        )
    # The mean of 100 chi-squares with 8 df has a standard error of 0.4. Uncorrected, it would be about 20.
    assert np.mean(statistics) == pytest.approx(8, abs=1.2)


@pytest.mark.parametrize(
    ("correlations", "scales", "fault", "reason"),
    [
        ([0.8, 0.8, 0.5], {"A": (1, 2, 3)}, "improper", "q1 would have a negative error variance"),
        (
            [0.3, 0.5, 0.5, 0.5, 0.5, 0.3],
            {"A": (1, 2), "B": (3, 4)},
            "improper",
            "A and B would correlate 1.67",
        ),
        ([0.5, 0, 0, 0, 0, 0.5], {"A": (1, 2), "B": (3, 4)}, "unidentified", "cannot determine the loadings"),
        ([0.5], {"A": (1, 2)}, "unidentified", "1 parameter more"),
        ([0.4, 0.4, -0.2], {"A": (1, 2, 3)}, "unconverged", "q1 would have a negative error variance"),
    ],
)
def test_what_is_no_result_is_called_so(correlations, scales, fault, reason):
    size = max(map(max, scales.values()))
    upper = np.zeros((size, size))
    upper[np.triu_indices(size, 1)] = correlations
    evidence = Evidence.of_matrix(np.eye(size) + upper + upper.T, 500, 1, ("q1", "q2", "q3", "q4")[:size])
    with pytest.raises(NoSolution, match=f"is {fault}.*{reason}"):
        Confirmatory(scales=scales).fit(evidence)


def test_a_model_without_a_degree_of_freedom_has_no_test():
    indices = Confirmatory(scales={"A": (1, 2, 3)}).fit(evidence_of(ratings(200, (3,)) - 1)).indices
    assert (indices.df, indices.p_value, indices.cfi, indices.rmsea) == (0, None, None, None)
