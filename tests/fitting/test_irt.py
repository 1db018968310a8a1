import numpy as np
import pytest
from scipy.special import expit, logsumexp
from scipy.stats import norm, ortho_group

from simstudy.fitting.irt.fitter import Fitter
from simstudy.fitting.irt.nodes import rules
from simstudy.numerics.work import Work
from support import frame, responses


def simulate(slopes, intercepts, persons, asymptote=0.0, missing=0.0):
    rng = np.random.default_rng(2)
    p = asymptote + (1 - asymptote) * expit(
        rng.standard_normal((persons, slopes.shape[1])) @ slopes.T + intercepts
    )
    return frame((rng.random(p.shape) < p).astype(float)).mask(rng.random(p.shape) < missing)


def on_a_grid(data, slopes, intercepts, asymptote=0.0):
    """The marginal log likelihood by brute force."""
    axis = np.linspace(-6, 6, 401 if slopes.shape[1] == 1 else 91)
    grid = np.stack(np.meshgrid(*[axis] * slopes.shape[1]), axis=-1).reshape(-1, slopes.shape[1])
    z = grid @ slopes.T + intercepts
    log_one, log_zero = np.log(asymptote + (1 - asymptote) * expit(z)), np.log((1 - asymptote) * expit(-z))
    joint = (data == 1).to_numpy() @ log_one.T + (data == 0).to_numpy() @ log_zero.T
    return logsumexp(joint + (norm.logpdf(grid) + np.log(axis[1] - axis[0])).sum(axis=1), axis=1).sum()


def parameters(items, dimensions):
    rng = np.random.default_rng(items)
    return rng.lognormal(0.2, 0.6, (items, dimensions)), rng.normal(size=items)


@pytest.mark.parametrize(("dimensions", "shells"), [(1, 16), (3, 8), (10, 4)])
def test_every_rule_integrates_a_cubic_exactly(dimensions, shells):
    points, log_ratio = rules(dimensions, shells, 0)
    weights = np.exp(log_ratio - (points**2).sum(axis=1) / 2)
    first, last = points[:, 0], points[:, -1]
    cubic = 1 + first + 2 * first**2 + first * last**2 + (first * last if dimensions > 1 else 0)
    np.testing.assert_allclose((weights * cubic).sum(axis=0), 3, atol=1e-6)


@pytest.mark.parametrize(("dimensions", "asymptote"), [(1, 0.0), (2, 0.0), (1, 0.2), (2, 0.2)])
def test_the_likelihood_and_its_gradient_match_brute_force(dimensions, asymptote):
    slopes, intercepts = parameters(30, dimensions)
    data = simulate(slopes, intercepts, 300, asymptote, missing=0.1)
    fitter = Fitter(responses(data), Work())
    value = fitter.log_likelihood(fitter.at(slopes, intercepts, asymptote))
    gradient = fitter.evaluate(fitter.at(slopes, intercepts, asymptote), shells=2000, order=1)[1]
    exact = on_a_grid(data, slopes, intercepts, asymptote)
    assert value == pytest.approx(exact, abs=0.5)
    nudge = 1e-6 * np.eye(30)[4]
    moves = [
        (slopes + np.outer(nudge, np.eye(dimensions)[0]), intercepts, asymptote),
        (slopes, intercepts + nudge, asymptote),
    ]
    exact_gradient = [(on_a_grid(data, *move) - exact) / 1e-6 for move in moves]
    assert gradient[4, [0, dimensions]] == pytest.approx(exact_gradient, abs=0.1)
    if asymptote:
        by_asymptote = (on_a_grid(data, slopes, intercepts, asymptote + 1e-7) - exact) / 1e-7
        assert gradient[:, -1].sum() == pytest.approx(by_asymptote, abs=3)


@pytest.mark.parametrize("items", [12, 60, 120])
def test_integration_error_does_not_favour_the_lower_dimension(items):
    """One model, written in ever more dimensions, keeps its likelihood within 3% of the penalty."""
    slopes, intercepts = parameters(items, 2)
    data = simulate(slopes, intercepts, 600)
    fitter, exact = Fitter(responses(data), Work()), on_a_grid(data, slopes, intercepts)
    for dimensions in (2, 3, 4, 6):
        embedded = slopes @ ortho_group.rvs(dimensions, random_state=0)[:2]
        assert fitter.log_likelihood(fitter.at(embedded, intercepts)) == pytest.approx(
            exact, abs=0.03 * items
        )


def test_a_fit_recovers_the_parameters_and_the_lower_asymptote():
    slopes, intercepts = np.linspace(1, 2.5, 20)[:, None], 2 * np.sin(np.arange(20))
    fitter = Fitter(responses(simulate(slopes, intercepts, 20_000, asymptote=0.2)), Work(threads=2))
    fit = fitter.maximise(fitter.widen(fitter.independence()), guessing=True)
    assert fit.asymptote == pytest.approx(0.2, abs=0.015)
    np.testing.assert_allclose(np.abs(fit.slopes), slopes, rtol=0.12)
    np.testing.assert_allclose(fit.intercepts, intercepts, atol=0.2)
