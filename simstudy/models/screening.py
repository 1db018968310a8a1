"""A data set as the factor models read it: without careless persons, and mended where its moments mislead."""

from dataclasses import replace

import numpy as np

from simstudy.evidence import Evidence
from simstudy.fitting.ladder import ScoreMoments
from simstudy.fitting.screening.persons import NOBODY, SetAside, careless_persons
from simstudy.fitting.screening.ranks import far_from_normal, in_categories
from simstudy.fitting.screening.selection import Unselected, selected_items, unselected
from simstudy.moments import Moments
from simstudy.numerics import seeds
from simstudy.responses import Responses


def set_aside(evidence: Evidence) -> SetAside:
    """The persons who did not answer by content."""
    if not evidence.has_responses:
        return NOBODY
    return evidence.once("set aside", lambda: _careless(evidence))


def attentive(evidence: Evidence) -> Evidence:
    """This view of the other persons. It is `evidence` itself if nobody is set aside."""
    if not len(set_aside(evidence).persons):
        return evidence
    return evidence.once("attentive", lambda: _attentive(evidence)).under(
        evidence.estimator, evidence.smoother
    )


def read_by_rank(evidence: Evidence) -> np.ndarray:
    """Which measurements the exploratory model takes as ordered categories."""
    return evidence.once("read by rank", lambda: far_from_normal(_unweighted(evidence.moments)))


def ranked_moments(evidence: Evidence) -> Moments:
    """`evidence.moments`, with those measurements in categories."""
    if not (items := read_by_rank(evidence)).any():
        return evidence.moments
    return evidence.once("ranked", lambda: Moments(in_categories(evidence.data, items, evidence.data)))


def selected(evidence: Evidence) -> np.ndarray:
    """Which items went to persons who were selected by their other responses."""
    return evidence.once("selected", lambda: selected_items(_unweighted(ranked_moments(evidence))))


def of_everybody(evidence: Evidence) -> Unselected | None:
    """The moments as if nobody had been selected for any item. None where they need no such correction."""
    if not evidence.has_responses or not selected(evidence).any():
        return None
    moments, rng = ranked_moments(evidence), seeds.stream(evidence.seed, "selection")
    return evidence.once("unselected", lambda: unselected(moments, ScoreMoments.of(moments), rng))


def score_moments(evidence: Evidence) -> ScoreMoments:
    """What the ladder is fitted to."""
    corrected = of_everybody(evidence)
    return corrected.moments if corrected else ScoreMoments.of(ranked_moments(evidence))


def as_ladder_reads(evidence: Evidence, responses: Responses | None) -> tuple[Moments, Responses]:
    """The moments behind the ladder's models, and these responses, or the data set's, in the same units."""
    corrected, responses = of_everybody(evidence), responses or evidence.data
    if (items := read_by_rank(evidence)).any():
        responses = in_categories(responses, items, evidence.data)
    return corrected.completed if corrected else ranked_moments(evidence), responses


def _careless(evidence: Evidence) -> SetAside:
    return careless_persons(_unweighted(evidence.moments), _unweighted(ranked_moments(evidence)))


def _unweighted(moments: Moments) -> Moments:
    """What is amiss in a file shows in its rows, whatever their weights."""
    return moments if moments.weights is None else Moments(replace(moments.responses, weights=None))


def _attentive(evidence: Evidence) -> Evidence:
    others = np.setdiff1d(np.arange(evidence.data.persons), set_aside(evidence).persons)
    remaining = evidence.among(others)
    remaining.once("set aside", lambda: NOBODY)
    return remaining
