import numpy as np
import pytest

from simstudy.correlations import Pearson
from simstudy.evidence import Evidence
from simstudy.responses import Responses
from simstudy.smoothers import Higham
from support import binary, latent_scores, responses


def test_a_random_stream_runs_on_and_restarts_in_another_view():
    evidence = Evidence.of(responses(binary()), 3, 3)
    first, second = evidence.random().random(), evidence.random().random()
    assert first != second != evidence.random("other").random()
    assert list(evidence.under(Pearson(), Higham()).random().random(2)) == [first, second]
    assert Evidence.of(responses(binary()), 4, 3).random().random() != first


@pytest.mark.parametrize("coded", [True, False])
def test_nothing_that_a_rule_is_handed_can_change_the_data(coded):
    scores = latent_scores(50, (4,)).T.copy()
    values = (scores > 0).astype(np.int8) if coded else scores
    evidence = Evidence.of(Responses(values, tuple("abcd")), 1, 1)
    for copy in (evidence.responses, evidence.matrix, evidence.eigenvalues):
        copy[:] = 0
    with pytest.raises(ValueError, match="read-only"):
        evidence.data.by_item[:] = 0
    assert ((scores > 0 if coded else latent_scores(50, (4,)).T) == evidence.responses.T).all()
    np.testing.assert_allclose(evidence.matrix, np.corrcoef(values))
    assert evidence.eigenvalues.sum() == pytest.approx(4)
