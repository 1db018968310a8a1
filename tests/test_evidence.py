import contextlib
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from simstudy.correlations import Pearson
from simstudy.evidence import Evidence
from simstudy.responses import Responses
from simstudy.retention import RULES
from simstudy.smoothers import Higham
from support import binary, latent_scores, responses


def test_a_random_stream_runs_on_and_restarts_in_another_view():
    evidence = Evidence.of(responses(binary()), 3, 3)
    first, second = evidence.random().random(), evidence.random().random()
    assert len({first, second, evidence.random("other").random()}) == 3
    assert list(evidence.under(Pearson(), Higham()).random().random(2)) == [first, second]
    assert Evidence.of(responses(binary()), 4, 3).random().random() != first


def vandal(evidence):
    arrays = (evidence.matrix, evidence.eigenvalues, evidence.responses, evidence.data.by_item, evidence.kept)
    for array in (*arrays, evidence.data.as_floats()):
        with contextlib.suppress(ValueError):
            array[:] = 0
    return 0


def two_draws(evidence):
    return int(evidence.random().random() != evidence.random().random())


def in_place(evidence):
    np.fill_diagonal(evidence.matrix, 0)
    evidence.responses[0, 0] = 7
    return int(
        evidence.matrix.trace() == 0
        and abs(evidence.eigenvalues.sum()) < 1e-9
        and evidence.responses[0, 0] == 7
    )


@pytest.fixture
def own(monkeypatch):
    monkeypatch.setitem(
        sys.modules, "own", SimpleNamespace(vandal=vandal, two_draws=two_draws, in_place=in_place)
    )


def test_a_users_rule_reads_back_its_own_edits(own):
    assert RULES.build("own:in_place").answer(Evidence.of(responses(binary()), 1, 1)).dimensions == 1


def test_a_users_rule_gets_a_new_draw_from_each_call(own):
    assert RULES.build("own:two_draws").answer(Evidence.of(responses(binary()), 1, 1)).dimensions == 1


@pytest.mark.parametrize("coded", [True, False])
def test_a_users_rule_cannot_change_what_later_rules_read(coded, own):
    scores = latent_scores(50, (4,)).T
    values = (scores > 0).astype(np.int8) if coded else scores
    evidence = Evidence.of(Responses(values.copy(), tuple("abcd")), 1, 1)
    assert RULES.build("own:vandal").answer(evidence).dimensions == 0
    assert (values == evidence.data.by_item).all() and evidence.kept.all()
    np.testing.assert_allclose(evidence.matrix, np.corrcoef(values))
    assert evidence.eigenvalues.sum() == pytest.approx(4)
