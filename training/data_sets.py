"""One training data set: a population, its kind of items, its sample, and the form in which it is given."""

from typing import Any, NamedTuple

import numpy as np

from simstudy.correlations import Estimator, Pearson, Polychoric, Tetrachoric
from simstudy.evidence import Evidence
from simstudy.model import FactorModel
from simstudy.populations.booklets import Blocks
from simstudy.responses import Responses
from simstudy.smoothers import KnolBerger
from training.chance import Chance
from training.majors import Majors, draw_majors
from training.minorities import with_minority
from training.minors import ROUGH, draw_minors

_PERSONS = {(40, 100): 4, (100, 1_000): 63, (1_000, 8_000): 28, (8_000, 120_000): 5}
_ITEMS = {"binary": 48, "ratings": 31, "continuous": 18, "mixed": 3}
_MISFIT = {"none": 50, "plain": 28, "rough": 22}
_SCORED_ITEMS = {"binary": 75, "partial credit": 25}
_CODED_ITEMS = {"binary": 60, "ratings": 40}
# Persons x items. The largest data sets take most of the time, so few may be that large.
_LARGEST = 3_000_000
_MOST_CELLS = {300_000: 92, _LARGEST: 8}
_FEWEST_IN_BOOKLETS = 150  # responses to the average item


class Focus(NamedTuple):
    """What a group of data sets has in common. What is left out is drawn.

    Attributes
    ----------
    test, misfit
        A kind of test, as in `draw_majors`, and of misfit, as in `draw_minors`.
    persons
        The fewest and the most.
    booklets, matrix, rare, minority
        Whether the data come in booklets, as a correlation matrix, of rare symptoms, or with a minority who
        answer otherwise.
    """

    test: str | None = None
    misfit: str | None = None
    factors: int | None = None
    persons: tuple[int, int] | None = None
    booklets: bool = False
    matrix: bool = False
    rare: bool = False
    minority: bool = False


def draw_data_set(chance: Chance, focus: Focus) -> tuple[Evidence, int]:
    """The data, and their number of major dimensions."""
    test, misfit, majors = _design(chance, focus)
    exam, rough = test == "exam", misfit in ROUGH
    items, factors = majors.loadings.shape
    most_persons = chance.pick(_MOST_CELLS) // items
    persons = min(chance.count(*(focus.persons or chance.pick(_PERSONS))), most_persons)
    thresholds = _thresholds(chance, items, test, focus)
    guessable = thresholds.shape[1] == 1 and not focus.rare
    share_in_booklets = min(items / 250, 0.6) if exam else 0.05
    in_booklets = focus.booklets or (items >= 12 and chance.happens(share_in_booklets))
    booklets = _booklets(chance, items) if in_booklets else None
    if rough:
        persons = min(2 * persons, most_persons)
    if booklets is not None:
        persons = min(max(persons, int(_FEWEST_IN_BOOKLETS / booklets.mean())), _LARGEST // items)
    model = FactorModel(
        np.hstack([majors.loadings, draw_minors(chance, majors, test, misfit)]),
        majors.correlations,
        thresholds,
        link=chance.pick({"normal": 0.7 if test == "2pl" else 3, "logistic": 2}),
        guessing=_guessing(chance, items) if guessable and chance.happens(0.45 if exam else 0.12) else 0.0,
        dimensions=factors,
        skew=chance.uniform(-1.8, 1.8) if chance.happens(0.35 if rough else 0.1) else 0.0,
        missing=_missing(chance, items),
        booklets=booklets,
    )
    responses = model.sample(persons, chance)
    if focus.minority:
        responses = with_minority(chance, responses, majors.scale_of_item)
    responses = _distort(chance, responses)
    evidence = Evidence.of(responses, 0, 0)
    if responses.complete and not focus.minority and (focus.matrix or chance.happens(0.1)):
        evidence = as_matrix(chance, evidence)
    return evidence, factors


def _design(chance: Chance, focus: Focus) -> tuple[str, str, Majors]:
    """The kind of test, the kind of misfit, and the major factors.

    Long tests are slow and easy, so most are passed over. The odds at a given length stay as they are.
    """
    while True:
        test = focus.test or chance.pick({"any": 65, "inventory": 25, "exam": 10})
        misfit = focus.misfit or ("rough" if test == "exam" else chance.pick(_MISFIT))
        majors = draw_majors(chance, test, misfit in ROUGH, focus.factors)
        items = len(majors.loadings)
        kept = 40 <= items <= 200 if focus.booklets else chance.happens(max((38 / items) ** 2, 0.06))
        if kept:
            return test, misfit, majors


def _thresholds(chance: Chance, items: int, test: str, focus: Focus) -> np.ndarray:
    if focus.rare:
        return _rare(chance, items)
    if test in ("exam", "2pl"):
        return draw_thresholds(chance, items, _SCORED_ITEMS, always_varied=True)
    return draw_thresholds(chance, items, _CODED_ITEMS if focus.minority else _ITEMS)


def draw_thresholds(
    chance: Chance, items: int, kinds: dict[str, int], always_varied: bool = False
) -> np.ndarray:
    """Items x thresholds for one of the `kinds` of item, with infinity where an item has fewer.

    The items' difficulties are the same, alternate between easy and hard, or vary.
    """
    kind = chance.pick(kinds)
    if kind == "continuous":
        return np.empty((items, 0))
    if kind == "mixed":
        categories = chance.choice(chance.choice([1, 2, 2, 3, 4, 5], 3), items)[:, None]
    elif kind == "partial credit":
        categories = 2 + chance.binomial(2, chance.uniform(0.03, 0.4), (items, 1))
    else:
        categories = np.full((items, 1), 2 if kind == "binary" else chance.count(3, 9))
    steps = np.arange(1, categories.max())
    cuts = np.where(steps < categories, chance.uniform(1, 3) * (2 * steps / categories - 1), np.inf)
    placing = "varied" if always_varied else chance.pick({"same": 18, "alternating": 17, "varied": 65})
    if placing == "varied":
        shifts = chance.normal(chance.normal(0, 0.4), chance.uniform(0.1, 1), items)
    elif placing == "alternating":
        shifts = chance.uniform(0, 1.3) * (-1.0) ** np.arange(items)
    else:
        shift = chance.uniform(0, 1.3)
        shifts = np.full(items, shift if chance.happens(0.6) else 0.0)
    return cuts + np.clip(shifts, -2.2, 2.2)[:, None]


def _rare(chance: Chance, items: int) -> np.ndarray:
    """The thresholds of symptoms that 1 to 10% endorse, a few of them in grades."""
    first = chance.uniform(1.3, 2.1) + chance.uniform(-1, 1, (items, 1)) * chance.uniform(0.1, 0.4)
    return first + 0.5 * np.arange(chance.pick({1: 85, 2: 15}))


def _guessing(chance: Chance, items: int) -> np.ndarray:
    typical = chance.uniform(0.1, 0.28)
    return typical * (chance.uniform(0.4, 1.4, items) if chance.happens(0.5) else np.ones(items))


def _missing(chance: Chance, items: int) -> np.ndarray:
    share = chance.log_uniform(0.01, 0.5) if chance.happens(0.13) else 0.0
    return share * (chance.uniform(0, 1.6, items) if chance.happens(0.5) else np.ones(items))


def _booklets(chance: Chance, items: int) -> np.ndarray:
    """Items x booklets: whether the booklet has the item."""
    if chance.happens(0.15):
        # Two forms, which a few anchor items or a few persons link.
        first = np.arange(items) % 2 == 0
        anchors = np.arange(items) < chance.pick({0: 1, items // 4: 2})
        pattern = np.column_stack([first | anchors, ~first | anchors, np.ones(items, dtype=bool)])
        each_form, both_forms = chance.count(3, 40), 0 if anchors.any() else 1
        pattern = pattern.repeat([each_form, each_form, both_forms], axis=1)
    else:
        blocks = chance.count(3, min(16, items // 3))
        rotation: Any = chance.pick({"balanced": 1, "cyclic": 1})
        per_booklet = chance.count(2, min(4, blocks - 1))
        pattern = Blocks(blocks=blocks, per_booklet=per_booklet, rotation=rotation).pattern(items)
    return chance.permutation(pattern) if chance.happens(0.6) else pattern


def _distort(chance: Chance, responses: Responses) -> Responses:
    """What happens to real data beyond any factor model: skewed measurements, and an item entered twice."""
    values, names = np.array(responses.by_item), responses.names
    if not responses.coded and chance.happens(0.2):
        values = np.exp(values * chance.uniform(0.05, 1, (len(values), 1)) * chance.uniform(0.1, 0.6))
    if len(values) > 4 and chance.happens(0.025):
        copied = chance.choice(len(values), chance.count(1, 2), replace=False)
        values, names = np.vstack([values, values[copied]]), names + tuple(f"copy{i}" for i in copied)
    return Responses(values, names)


def as_matrix(chance: Chance, evidence: Evidence) -> Evidence:
    """The data's correlations alone, as a paper would print them.

    Some are latent correlations, which are noisier than their number of persons suggests.
    """
    data = evidence.data
    estimator: Estimator = Pearson()
    if data.coded and chance.happens(0.5):
        estimator = Tetrachoric() if data.binary else Polychoric()
    decimals = chance.pick({2: 1, 8: 1})
    matrix = evidence.under(estimator, KnolBerger()).unsmoothed.matrix.round(decimals)
    return Evidence.of_matrix(matrix, evidence.persons, 0, smoother=KnolBerger())
