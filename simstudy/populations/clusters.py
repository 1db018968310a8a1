"""Persons in clusters, such as pupils in schools. A person taken at random still follows the model."""

import math
from typing import Annotated, ClassVar

import numpy as np
from scipy.special import log_ndtr

from simstudy.methods import Options
from simstudy.model import LOGISTIC_SD, FactorModel
from simstudy.numerics.normals import standard_normal
from simstudy.populations.values import Share, Value, draw, draw_whole, support, whole_from

_LARGEST_SIZE = 10_000


class Clusters(Options):
    """`icc` is the intraclass correlation of every factor, and `unique_icc` that of the items' errors.

    A `size` that is a distribution is drawn for each cluster.
    """

    size: Annotated[Value, whole_from(1, _LARGEST_SIZE)]
    icc: Share
    unique_icc: Share = 0.0

    example: ClassVar[str] = "{size: 20, icc: 0.1}"

    def drawn(self, rng: np.random.Generator) -> "Clusters":
        """A copy with the intraclass correlations of one data set."""
        return self.model_copy(
            update={key: draw(getattr(self, key), rng)[0] for key in ("icc", "unique_icc")}
        )

    def draw_sizes(self, persons: int, rng: np.random.Generator) -> np.ndarray:
        """The sizes of as many clusters as it takes to hold these persons."""
        smallest, _ = support(self.size)
        sizes = draw_whole(self.size, rng, math.ceil(persons / smallest))
        last = np.searchsorted(sizes.cumsum(), persons)
        return sizes[: last + 1]

    def traits(self, model: FactorModel, cluster: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Factors x persons: their cluster's part plus their own."""
        icc = draw(self.icc, rng)[0]
        own = model.trait_part(1 - icc, len(cluster), rng)
        if not icc:
            return own
        return own + model.trait_part(icc, cluster.max() + 1, rng)[:, cluster]

    def errors(self, model: FactorModel, cluster: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Items x persons: standardised errors with the distribution of the model's link."""
        icc = draw(self.unique_icc, rng)[0]
        if not icc:
            return model.errors(len(cluster), rng)
        errors = math.sqrt(1 - icc) * standard_normal(rng, (model.items, len(cluster)))
        errors += math.sqrt(icc) * standard_normal(rng, (model.items, cluster.max() + 1))[:, cluster]
        if model.link == "normal":
            return errors
        # A sum of logistic parts is not logistic, so these are the logistic values of the same ranks.
        return (log_ndtr(errors) - log_ndtr(-errors)) / LOGISTIC_SD
