"""Multiple-choice answers, and the key that scores them."""

import numpy as np
import pandas as pd
import pytest
from reading import assert_advice_gives, assert_reads_as, holes, refusal, saved, select

from support import binary, frame, shared

N = 400
BINARY = binary(N, (5, 5))
KEY = np.array([2, 4, 1, 3, 3, 2, 1, 4, 2, 3])
WRONG = (KEY + np.random.default_rng(0).integers(0, 3, BINARY.shape)) % 4 + 1
CHOSEN = frame(np.where(BINARY, KEY, WRONG))


def test_chosen_options_are_not_taken_for_ratings():
    for table in (CHOSEN, CHOSEN.map(" ABCD".__getitem__)):
        assert "`key`" in str(refusal(table))
    assert_reads_as(CHOSEN, BINARY, key=KEY)
    assert_reads_as(CHOSEN.map(" ABCD".__getitem__), BINARY, key="".join(" abcd"[k] for k in KEY))


@pytest.mark.parametrize(("label", "position"), [("KEY", 0), ("正解", 0), ("Answer key", N)])
def test_a_row_with_the_key_is_offered_and_then_is_no_person(label, position):
    rows = CHOSEN.set_axis([f"S{n}" for n in range(N)])
    table = pd.concat([rows[:position], frame(KEY[None]).set_axis([label]), rows[position:]])
    assert_advice_gives(saved(table.to_csv()), BINARY)


def test_a_miskeyed_item_is_named():
    (warning,) = select(CHOSEN, key=[*KEY[:2], 2, *KEY[3:]]).warnings
    assert "miskeyed: q3." in warning


def test_a_faulty_key():
    assert "9 entries" in str(refusal(CHOSEN, key=KEY[1:]))
    assert "Nobody chose 5 in q1" in select(CHOSEN, key=[5, *KEY[1:]]).warnings[0]
    assert "missing=['0']" in select(CHOSEN.mask(holes(CHOSEN), 0), key=KEY).warnings[0]


def test_real_answers_scored_with_their_key():
    answers, key = shared("real/iqitems.csv"), [4, 4, 4, 6, 6, 3, 4, 4, 5, 2, 2, 4, 3, 2, 6, 7]
    assert "`key`" in str(refusal(answers))
    assert_reads_as(answers, pd.read_csv(shared("reference/data/ability.csv")), key=key, missing=0)
