"""The examples of the second question: how many of a model's factors are response styles?"""

import numpy as np

from simstudy.evidence import Evidence
from simstudy.fitting.ladder import Ladder
from simstudy.fitting.wording import faces_both_ways
from simstudy.model import FactorModel
from simstudy.models.exploratory import ladder_of
from simstudy.models.screening import attentive
from simstudy.populations.faults.administration import Administration
from simstudy.responses import Responses
from simstudy.retention.major.descriptions import Features
from simstudy.retention.major.styles import Styles
from training.chance import Chance
from training.data_sets import as_matrix, draw_thresholds
from training.majors import Majors, draw_majors
from training.minors import ROUGH, draw_minors

# A real inventory has some acquiescence, opposed scales and misfit all at once.
_STYLES = {
    "none": 36,
    "inventory": 22,
    "acquiescence": 13,
    "each scale": 28,
    "reversed items": 3,
    "misreading": 6,
}
_MISFIT = {"none": 56, "plain": 20, "rough": 24}
_MAY_BE_STRONG = {"none": 1.0, "plain": 0.4, "rough": 0.0}  # the chance, under each kind of misfit
_FACTORS = {1: 22, 2: 24, 3: 24, 4: 12, 5: 10, 6: 5, 8: 3}
_MOST_ITEMS = 60
_CLEAR_GAIN = 2.0  # the first question seldom counts a dimension that gains less
_IN_THE_MODEL = 0.75  # the cosine between a style and a model's space
_LEAST_STYLE = 0.25  # the length of a direction's loadings, below which it is not counted as a style


def style_examples(chance: Chance) -> tuple[list[Features], list[bool]]:
    """The examples of one data set, for each model from its true scales up to all of its styles."""
    evidence, traits, styles = _draw(chance)
    ladder, scales = ladder_of(attentive(evidence)), traits.shape[1]
    rows, answers = [], []
    for factors in range(max(scales, 2), min(scales + styles.shape[1] + 1, ladder.limit) + 1):
        if ladder.gain(factors) < _CLEAR_GAIN:
            break
        if not faces_both_ways(ladder.rung(factors).loadings):
            continue
        held, readings = _styles_held(ladder, factors, traits, styles), Styles(ladder, factors)
        for number in range(1, held + 2):
            if features := readings.features(number):
                rows.append(features)
                answers.append(number <= held)
    return rows, answers


def _draw(chance: Chance) -> tuple[Evidence, np.ndarray, np.ndarray]:
    """The data, and their items' loadings on the major factors and on the styles."""
    kind = chance.pick(_STYLES)
    misfit = "rough" if kind == "inventory" else chance.pick(_MISFIT)
    test = chance.pick({"questionnaire": 4, "lopsided": 1 if kind in ("none", "inventory") else 0})
    added_factors = 1 if kind == "inventory" else 0
    while True:
        factors = chance.pick(_FACTORS) + added_factors if test == "questionnaire" else None
        majors = draw_majors(chance, test, misfit in ROUGH, factors)
        if len(majors.loadings) <= _MOST_ITEMS:
            break
    reversed_, turned = _directions(chance, majors, kind)
    signs = np.where(reversed_ ^ turned, -1.0, 1.0)[:, None]
    styles = _styles(chance, majors, kind, reversed_, chance.happens(_MAY_BE_STRONG[misfit]))
    # The minor factors share what the styles leave of the unique variance.
    room = np.sqrt(np.maximum(1 - np.square(styles).sum(axis=1) / majors.unique, 0))[:, None]
    minors = draw_minors(chance, majors, "inventory", misfit, wording=False) * room * signs
    traits, items = majors.loadings * signs, len(signs)
    model = FactorModel(
        np.hstack([traits, styles, minors]),
        majors.correlations,
        draw_thresholds(chance, items, {"binary": 12, "ratings": 60, "continuous": 28}),
        skew=chance.uniform(-1.2, 1.2) if chance.happens(0.15) else 0.0,
        dimensions=traits.shape[1],
        missing=chance.log_uniform(0.01, 0.3) if chance.happens(0.1) else 0.0,
    )
    responses = model.sample(chance.count(150, 3_000), chance)
    if kind == "misreading":
        responses = _misread(chance, responses, reversed_)
        styles = majors.loadings * reversed_[:, None]
    evidence = Evidence.of(responses, 0, 0)
    traits, styles = traits[evidence.kept], styles[evidence.kept]
    if responses.complete and chance.happens(0.07):
        evidence = as_matrix(chance, evidence)
    return evidence, traits, styles


def _directions(chance: Chance, majors: Majors, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """Which items are worded against their scale, and which are of a scale that opposes the others."""
    scale_of_item, scales = majors.scale_of_item, majors.loadings.shape[1]
    chance_of_mixed = chance.pick({0.0: 140 if kind == "none" else 0, 0.7: 25, 1.0: 45})
    if kind == "inventory":
        reversed_share = chance.uniform(0.08, 0.45)
    else:
        reversed_share = chance.pick({0.5: 1, chance.uniform(0.2, 0.5): 2})
    reversed_ = np.zeros(len(scale_of_item), dtype=bool)
    for scale in np.flatnonzero(chance.random(scales) < chance_of_mixed):
        members = chance.permutation(np.flatnonzero(scale_of_item == scale))
        reversed_[members[: round(reversed_share * len(members))]] = True
    seldom_opposed = chance_of_mixed > 0 and kind != "inventory"
    opposed = np.less(chance.random(scales), chance.pick({0.0: 3 if seldom_opposed else 0.5, 0.4: 1}))
    # Without reversed items, only an opposed scale can make the items face both ways.
    opposed[0] = scales > 1 and (opposed[0] or chance_of_mixed == 0)
    return reversed_, opposed[scale_of_item]


def _styles(chance: Chance, majors: Majors, kind: str, reversed_: np.ndarray, strong: bool) -> np.ndarray:
    """The loadings on the styles, as items x uncorrelated factors."""
    items, scales = majors.loadings.shape
    if kind in ("none", "misreading"):
        return np.zeros((items, 0))
    strength = np.sqrt(1 - majors.unique.mean())
    # Where the halves of a lone scale correlate below about 0.65, two scales are the rule. Only a style that
    # several scales show, in data with little else amiss, may be stronger.
    shown_by = len(np.unique(majors.scale_of_item[reversed_]))
    size = strength * chance.uniform(0.15, 0.7 if shown_by > 1 and strong else 0.46)
    sizes = size * (1 + chance.pick({0.0: 1, chance.uniform(0.05, 0.4): 1}) * chance.standard_normal(items))
    if kind in ("acquiescence", "inventory"):
        loadings = sizes[:, None]
    else:
        shared = chance.pick({0.0: 1, chance.random(): 4})
        mixing = np.column_stack([np.full(scales, np.sqrt(shared)), np.sqrt(1 - shared) * np.eye(scales)])
        has_reversed = np.bincount(majors.scale_of_item, reversed_)[majors.scale_of_item] > 0
        carried = has_reversed if kind == "each scale" else 1.4 * reversed_
        loadings = mixing[majors.scale_of_item] * (sizes * carried)[:, None]
    variances, most = np.square(loadings).sum(axis=1), 0.9 * majors.unique
    return loadings * np.sqrt(most / np.maximum(variances, most))[:, None]


def _misread(chance: Chance, responses: Responses, reversed_: np.ndarray) -> Responses:
    """The responses, where some persons have missed the negation in the reversed items."""
    given = Administration.of(responses)
    misreading = chance.random(responses.persons) < chance.uniform(0.03, 0.25)
    cells = np.outer(reversed_, misreading)
    return given.overwritten(cells, given.mirrored(given.values, reversed_)).responses


def _styles_held(ladder: Ladder, factors: int, traits: np.ndarray, styles: np.ndarray) -> int:
    """How many directions of the styles, beyond what the traits span, lie in this model's space."""
    if not styles.size:
        return 0
    beyond = styles - traits @ np.linalg.lstsq(traits, styles)[0]
    basis, sizes, _ = np.linalg.svd(beyond, full_matrices=False)
    model = np.linalg.qr(ladder.rung(factors).loadings)[0]
    cosines = np.linalg.svd(basis[:, sizes > _LEAST_STYLE].T @ model, compute_uv=False)
    # A model that still lacks a trait cannot spare more factors than it has beyond those that it holds.
    traits_held = (np.linalg.svd(np.linalg.qr(traits)[0].T @ model, compute_uv=False) > _IN_THE_MODEL).sum()
    return int(min((cosines > _IN_THE_MODEL).sum(), factors - traits_held))
