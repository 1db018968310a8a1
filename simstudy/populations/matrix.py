"""The `matrix` population: normal latent responses with a given correlation matrix."""

from functools import cached_property
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from simstudy.methods import Real, Whole, problem
from simstudy.model import FactorModel, ImpossibleModel
from simstudy.populations.items import ItemPopulation
from simstudy.populations.values import MAX_ITEMS

# A singular matrix that was saved with six decimals can have eigenvalues this far below zero.
_ROUNDING = 1e-5


class Matrix(ItemPopulation):
    """A config names a file, which is read into `matrix` before the section is parsed."""

    method: Literal["matrix"] = "matrix"
    matrix: tuple[tuple[Real, ...], ...] = Field(min_length=2, max_length=MAX_ITEMS)
    dimensions: Whole = Field(ge=0)

    citation: ClassVar[str] = "the user's own correlation matrix"

    @property
    def has_loadings(self) -> bool:
        return False

    def item_range(self) -> tuple[int, int]:
        return len(self.matrix), len(self.matrix)

    @model_validator(mode="after")
    def _settings_fit(self) -> Self:
        if any(len(row) != len(self.matrix) for row in self.matrix):
            raise problem("should be square.", "matrix")
        matrix = np.array(self.matrix)
        if np.abs(matrix - matrix.T).max() > _ROUNDING or np.abs(matrix.diagonal() - 1).max() > _ROUNDING:
            raise problem("should be symmetric, with ones on the diagonal.", "matrix")
        if self.dimensions > len(matrix):
            raise problem(f"cannot be more than the {len(matrix)} items.", "dimensions")
        if self.groups and self.groups.concern_factors:
            raise problem("can differ only by a `shift` of items, as a matrix has no factors.", "groups")
        if self.selection and self.selection.factor:
            raise problem("a matrix has no factors. Select by `items`.", "selection", "factor")
        if self.clusters and self.clusters.unique_icc:
            raise problem(
                "a matrix has no unique parts: `icc` is that of its items.", "clusters", "unique_icc"
            )
        self.check_items()
        return self

    @cached_property
    def _root(self) -> FactorModel:
        """As many factors as items, and no errors. Unlike eigenvectors, the symmetric root is unique."""
        values, vectors = np.linalg.eigh(np.array(self.matrix))
        if values[0] < -_ROUNDING:
            raise ImpossibleModel(
                f"the matrix is indefinite, with an eigenvalue of {values[0]:.3g}. Repair it with "
                "`simstudy smooth`."
            )
        root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
        return FactorModel(root / np.linalg.norm(root, axis=1, keepdims=True))

    def draw_model(self, rng: np.random.Generator) -> FactorModel:
        loadings = self._root.loadings
        return FactorModel(loadings, dimensions=self.dimensions, **self.draw_items(len(loadings), rng))
