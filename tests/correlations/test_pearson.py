import numpy as np
import pytest

from simstudy.correlations import Pearson
from simstudy.responses import Responses
from support import binary, frame, latent_scores, ratings, responses


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("make", [binary, ratings])
def test_codes_match_pandas_pairwise(make, missing):
    data = make(131)
    data = data.mask(np.random.default_rng(0).random(data.shape) < missing)
    np.testing.assert_allclose(Pearson().estimate(responses(data)).matrix, data.corr(), atol=1e-12)


def test_a_huge_mean_costs_no_precision():
    data = frame(latent_scores(100, (4,)))
    data.iloc[::5, 1] = np.nan
    shifted = Responses(np.ascontiguousarray(data.to_numpy().T + 1e8), tuple(data))
    np.testing.assert_allclose(Pearson().estimate(shifted).matrix, data.corr(), atol=1e-7)
