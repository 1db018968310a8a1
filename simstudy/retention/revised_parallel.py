"""Revised parallel analysis: eigenvalue k + 1 is compared with data that have the first k factors."""

from dataclasses import replace
from functools import partial
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from simstudy.correlations.group_shifts import group_thresholds
from simstudy.correlations.pearson import Pearson
from simstudy.evidence import Evidence
from simstudy.fitting.axes import axis_loadings, reduced
from simstudy.methods import Whole
from simstudy.model import FactorModel
from simstudy.numerics.eigen import eigenvalues
from simstudy.retention.base import Decision, Rule
from simstudy.retention.draws import Pool, fewest_draws
from simstudy.retention.null_data import Source, with_gaps
from simstudy.retention.parallel import Draws, Percentile
from simstudy.retention.simulation import SimulatedMatrices, estimated, normal_correlations


class RevisedParallel(Rule):
    """The comparison data get the data's own thresholds, groups, gaps, estimator and smoother."""

    method: Literal["revised_parallel"] = "revised_parallel"
    eigenvalues: Literal["axes", "components"] = "axes"
    draws: Draws = 100
    percentile: Percentile = 95.0
    max_dimensions: Whole = Field(default=10, ge=1, le=100)

    title: ClassVar[str] = "revised parallel analysis"
    citation: ClassVar[str] = "Green, Levy, Thompson, Lu & Lo (2012)"
    version: ClassVar[int] = 2

    @property
    def slow(self) -> bool:
        return True

    def decide(self, evidence: Evidence) -> Decision:
        matrix = evidence.spectrum.matrix
        observed = eigenvalues(reduced(matrix) if self.eigenvalues == "axes" else matrix)
        limit = min(self.max_dimensions, len(observed) - 1)
        fewest = fewest_draws(evidence, self.draws)
        thresholds, samples = [], []
        for k in range(limit):
            pool = self._pool(evidence, axis_loadings(matrix, k))
            step = pool.decide(observed[k : k + 1], self.draws, self.percentile, fewest, evidence.work)
            assert step.threshold is not None and step.draws is not None
            thresholds.append(step.threshold[0])
            samples.append(step.draws)
            if step.dimensions == 0:
                break
        in_all_steps = min(map(len, samples))
        draws = np.hstack([sample[:in_all_steps] for sample in samples])
        decision = Decision.leading(observed[: len(samples)], np.array(thresholds), draws)
        return replace(decision, at_limit=decision.dimensions == limit)

    def _pool(self, evidence: Evidence, loadings: np.ndarray) -> Pool:
        """Eigenvalue k + 1 of samples from the model with these k factors."""
        items, k = loadings.shape
        simulation = SimulatedMatrices(
            _matrices(evidence, loadings),
            items * (evidence.persons + items),
            (evidence.seed, "revised_parallel", k),
            partial(evidence.smooth, tight=False) if evidence.smoother.repairs else None,
        )
        return Pool(
            lambda number: simulation.eigenvalues(number, self.eigenvalues == "axes")[:, k : k + 1],
            f"Revised parallel analysis, dimension {k + 1}",
        )


def _matrices(evidence: Evidence, loadings: np.ndarray) -> Source:
    """Correlation matrices of data like these, from the model with these loadings."""
    pearson = isinstance(evidence.estimator, Pearson)
    if not evidence.has_responses or (pearson and evidence.data.complete):
        return normal_correlations(evidence.persons, evidence.items, FactorModel(loadings).correlations)
    data = evidence.template
    categorical = data.coded and not pearson
    # Within groups each person has the group's thresholds, so the model gives latent responses to be cut.
    common = evidence.moments.thresholds if categorical and not data.grouped else None
    by_person = group_thresholds(evidence.moments)[:, data.groups] if categorical and data.grouped else None
    model = FactorModel(loadings, thresholds=common)

    def complete(rng: np.random.Generator, count: int) -> np.ndarray:
        everyone = model.sample(count * data.persons, rng).by_item
        batch = everyone.reshape(data.items, count, data.persons).swapaxes(0, 1)
        return batch if by_person is None else (batch[..., None] > by_person).sum(axis=-1, dtype=np.int8)

    return estimated(evidence.estimator, with_gaps(complete, data), data)
