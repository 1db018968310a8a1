"""Revised parallel analysis: eigenvalue k + 1 is compared with data that have the first k factors."""

from dataclasses import replace
from functools import partial
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from simstudy.correlations.base import normal_cuts
from simstudy.correlations.pearson import Pearson
from simstudy.evidence import Evidence
from simstudy.fitting.components import axis_loadings, reduced
from simstudy.methods import Whole
from simstudy.numerics import seeds
from simstudy.numerics.jit import kernel
from simstudy.numerics.spectrum import Spectrum
from simstudy.responses import MISSING, Responses
from simstudy.retention import references
from simstudy.retention.base import TIE, Decision, Rule
from simstudy.retention.null_data import normal_scatter
from simstudy.retention.parallel import Draws, Percentile
from simstudy.smoothers.base import rescale_to_unit_diagonal


class RevisedParallel(Rule):
    """The comparison data get the data's own thresholds, missing responses, estimator and smoother."""

    method: Literal["revised_parallel"] = "revised_parallel"
    eigenvalues: Literal["axes", "components"] = "axes"
    draws: Draws = 100
    percentile: Percentile = 95.0
    max_dimensions: Whole = Field(default=10, ge=1, le=100)

    title: ClassVar[str] = "revised parallel analysis"
    citation: ClassVar[str] = "Green, Levy, Thompson, Lu & Lo (2012)"

    @property
    def slow(self) -> bool:
        return True

    def decide(self, evidence: Evidence) -> Decision:
        observed = self._eigenvalues(evidence.spectrum)
        limit = min(self.max_dimensions, len(observed) - 1)
        draws, thresholds = [], []
        for k in range(limit):
            loadings = axis_loadings(evidence.spectrum, k) if k else np.zeros((len(observed), 0))
            draw = partial(self._next_eigenvalue, evidence, loadings)
            task = f"Revised parallel analysis, dimension {k + 1}"
            draws.append(np.array(evidence.work.map(draw, range(self.draws), task)))
            thresholds.append(references.threshold(draws[-1], self.percentile))
            if observed[k] <= thresholds[-1] + TIE:
                break
        decision = Decision.leading(observed[: len(draws)], np.array(thresholds), np.column_stack(draws))
        return replace(decision, at_limit=decision.dimensions == limit)

    def _eigenvalues(self, spectrum: Spectrum) -> np.ndarray:
        return (reduced(spectrum) if self.eigenvalues == "axes" else spectrum).values

    def _next_eigenvalue(self, evidence: Evidence, loadings: np.ndarray, draw: int) -> float:
        k = loadings.shape[1]
        spectrum = Spectrum(
            comparison_matrix(evidence, loadings, seeds.stream(evidence.seed, "revised_parallel", k, draw))
        )
        if evidence.smoother.repairs:
            spectrum = evidence.smooth(spectrum, tight=False).spectrum
        return self._eigenvalues(spectrum)[k]


def comparison_matrix(evidence: Evidence, loadings: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The correlations of one sample from the factor model with these loadings."""
    unique = np.sqrt(1 - (loadings**2).sum(axis=1))
    data = evidence.data if evidence.has_responses else None
    if data is None or (isinstance(evidence.estimator, Pearson) and data.complete):
        population = loadings @ loadings.T + np.diag(unique**2)
        factor = np.linalg.cholesky(population) @ normal_scatter(evidence.persons, len(unique), rng)
        return rescale_to_unit_diagonal(factor @ factor.T)
    factors = rng.standard_normal((loadings.shape[1], data.persons))
    if isinstance(evidence.estimator, Pearson):
        values = loadings @ factors + unique[:, None] * rng.standard_normal(data.by_item.shape)
        values[np.isnan(data.as_floats())] = np.nan
    else:
        values = _categorise(
            np.ascontiguousarray(loadings), unique, factors, normal_cuts(data.counts), data.by_item, rng
        )
    return references.correlations(evidence.estimator, Responses(values, data.names))


@kernel
def _categorise(
    loadings: np.ndarray,
    unique: np.ndarray,
    factors: np.ndarray,
    cuts: np.ndarray,
    original: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    codes = np.zeros(original.shape, dtype=np.int8)
    latent = np.empty(original.shape[1])
    for i in range(len(codes)):
        for n in range(len(latent)):
            latent[n] = unique[i] * rng.standard_normal()
        for k in range(len(factors)):
            for n in range(len(latent)):
                latent[n] += loadings[i, k] * factors[k, n]
        for cut in cuts[i]:
            for n in range(len(latent)):
                codes[i, n] += latent[n] > cut
        for n in range(len(latent)):
            codes[i, n] = MISSING if original[i, n] == MISSING else codes[i, n]
    return codes
