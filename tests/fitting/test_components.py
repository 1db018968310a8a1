"""The numbers for Harman's matrix are those of R 4.2.2 with psych 2.2.9."""

import numpy as np
import pytest
from scipy import stats

from simstudy.fitting import adequacy
from simstudy.fitting.axes import axis_loadings, reduced
from simstudy.fitting.components import component_loadings
from simstudy.fitting.rotation import promax, varimax
from simstudy.fitting.scores import regress
from simstudy.numerics.spectrum import Spectrum
from simstudy.responses import Responses
from support import HARMAN, latent_scores


def test_varimax_and_promax_match_r():
    loadings = component_loadings(Spectrum(HARMAN), 3)
    orthogonal = varimax(loadings)
    by_r = [[0.9023307309, 0.2450517496, 0.0889576299], [0.2148551176, 0.4450167128, 0.8547866082]]
    np.testing.assert_allclose(orthogonal.loadings[[0, 7]], by_r, atol=1e-6)
    oblique = promax(loadings, orthogonal)
    by_r = [[0.9170725675, 0.0954846454, -0.0504232887], [0.0018926703, 0.0744941001, 0.9399318683]]
    np.testing.assert_allclose(oblique.loadings[[0, 7]], by_r, atol=1e-6)
    np.testing.assert_allclose(oblique.correlations.diagonal(), 1)
    np.testing.assert_allclose(
        oblique.loadings @ oblique.correlations @ oblique.loadings.T, loadings @ loadings.T
    )


def test_varimax_leaves_a_start_at_the_minimum_of_its_criterion():
    loadings = np.array([[0.5, 0.5]] * 3 + [[0.5, -0.5]] * 3)
    np.testing.assert_allclose(np.sort(varimax(loadings).loadings, axis=1), [[0, 0.5**0.5]] * 6, atol=1e-12)


def test_kmo_and_sphericity_match_r():
    overall, by_item = adequacy.kmo(HARMAN)
    assert overall == pytest.approx(0.8454608507)
    assert by_item[[0, 4]] == pytest.approx([0.8643146997, 0.7796143884])
    test = adequacy.bartlett(Spectrum(HARMAN).values, 305)
    assert (test.chi_square, test.df) == (pytest.approx(2085.740478), 28)


def test_principal_axes_match_r():
    assert np.linalg.eigvalsh(reduced(HARMAN))[::-1][[0, 2, 7]] == pytest.approx(
        [4.409844272, 0.0701769743, -0.1285070257]
    )
    communalities = (axis_loadings(HARMAN, 2) ** 2).sum(axis=1)
    assert communalities[[0, 4, 7]] == pytest.approx([0.8381, 0.8860, 0.4924], abs=0.003)


def test_the_test_of_the_remaining_components_has_about_its_nominal_level():
    samples = (latent_scores(300, (6,), loading=0.7, seed=seed) for seed in range(400))
    p = [adequacy.bartlett(Spectrum(np.corrcoef(x.T)).values, 300, retained=1).p_value for x in samples]
    assert 0.01 < np.mean(np.array(p) < 0.05) < 0.09


def test_regression_matches_scipy():
    x, y = latent_scores(50, (2,)).T
    ours, theirs = regress(y, x[:, None], Responses(x[None], ("x",))), stats.linregress(x, y)
    assert ours.table[1, [0, 1, 3]] == pytest.approx([theirs.slope, theirs.stderr, theirs.pvalue])
    assert (ours.table[0, 0], ours.r_squared) == pytest.approx((theirs.intercept, theirs.rvalue**2))
