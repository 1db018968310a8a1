"""The size of a sample, and what its weights and clusters cost."""

from dataclasses import dataclass

from simstudy.analysis.choices import SampleChoices
from simstudy.evidence import Evidence
from simstudy.survey import weighting_effect


@dataclass(frozen=True)
class SampleSize:
    """Of the persons behind a result. They are worth `effective` ones of a simple random sample."""

    persons: int
    effective: int
    weighted: bool = False
    clusters: int | None = None

    @classmethod
    def of(cls, evidence: Evidence) -> "SampleSize":
        if not evidence.has_responses:
            return cls(evidence.persons, evidence.persons)
        data = evidence.data
        clusters = None if data.clusters is None else data.units
        return cls(data.persons, evidence.persons, data.weights is not None, clusters)


@dataclass(frozen=True)
class Sampling:
    """
    Attributes
    ----------
    weights, cluster
        The names of those columns, or None.
    clusters
        How many there are, or None.
    weighting_effect, clustering_effect
        How many times as large each makes the sampling variance of the items' correlations.
    effective_persons
        The size of a simple random sample that would hold as much evidence.
    """

    weights: str | None
    cluster: str | None
    clusters: int | None
    weighting_effect: float
    clustering_effect: float
    effective_persons: int

    @property
    def design_effect(self) -> float:
        return self.weighting_effect * self.clustering_effect


def describe_sampling(evidence: Evidence, choices: SampleChoices) -> Sampling | None:
    """None if neither weights nor clusters were named."""
    if not (choices.weights or choices.cluster):
        return None
    data = evidence.data
    return Sampling(
        weights=choices.weights,
        cluster=choices.cluster,
        clusters=data.units if choices.cluster else None,
        weighting_effect=weighting_effect(data),
        clustering_effect=evidence.moments.clustering_effect,
        effective_persons=evidence.persons,
    )
