"""The search for the persons needed, on replications whose outcomes are written down."""

from types import SimpleNamespace

import pytest

from simstudy.analysis.power import _chance, _Runs, _search
from simstudy.numerics.work import Work

FURTHER = 0.5


@pytest.fixture
def search(monkeypatch):
    """From `right(case, persons, replication)` to the chances without the further factor and with it."""

    def chances(right, persons=300, replications=100):
        def rows_of(config, work, task, numbers):
            ((case, (size,)),) = config["sizes"].items()
            assert set(numbers) <= set(range(1, replications + 1))
            return [{"correct": right(case, size, number), "dimensions": 1} for number in numbers]

        monkeypatch.setattr("simstudy.study.in_memory.rows_of", rows_of)
        study = SimpleNamespace(
            persons=persons,
            factors=SimpleNamespace(count=1),
            config=lambda sizes=None: {"replications": replications, "sizes": sizes},
        )
        runs = _Runs(study, Work())
        return [_chance(runs, case, *_search(runs, case)) for case in (None, FURTHER)]

    return chances


@pytest.mark.parametrize("replications", [7, 50, 100])
@pytest.mark.parametrize("persons", [30, 300, 1234, 20_000])
def test_it_finds_the_first_size_that_is_enough_from_any_sample(search, persons, replications):
    fitted, further = search(lambda case, size, _: size >= (1000 if case else 150), persons, replications)
    assert (fitted.persons_needed, further.persons_needed, further.limited_by) == (150, 1000, "further")
    assert further.by_persons[1000] == 1 and further.right == (persons >= 1000)


@pytest.mark.parametrize(("with_further", "limit"), [(100, "fitted"), (500, "both")])
def test_the_model_as_fitted_must_be_found_too(search, with_further, limit):
    _, further = search(lambda case, size, _: size >= (with_further if case else 500))
    assert (further.persons_needed, further.limited_by) == (500, limit)


@pytest.mark.parametrize(("right_ones", "needed"), [(80, 1000), (79, 1500)])
def test_a_lucky_start_does_not_decide_the_size_that_is_reported(search, right_ones, needed):
    def right(case, size, number):
        return case is None or size > 1000 or (size == 1000 and number <= right_ones)

    _, further = search(right)
    assert (further.persons_needed, further.by_persons[1000]) == (needed, right_ones / 100)


@pytest.mark.parametrize(("wrong_ones", "needed"), [(10, 10_000), (30, None)])
def test_an_unlucky_start_at_the_largest_size_does_not_contradict_its_share(search, wrong_ones, needed):
    _, further = search(lambda case, size, number: case is None or (size == 10_000 and number > wrong_ones))
    assert further.by_persons[10_000] == (100 - wrong_ones) / 100
    assert (further.persons_needed, further.limited_by) == (needed, "further")
