"""One eigendecomposition of a matrix, shared by the definiteness test, the smoothers and the rules."""

import numpy as np

from simstudy.numerics.eigen import eigenpairs, eigenvalues
from simstudy.numerics.lapack import cholesky

# A singular correlation matrix has computed eigenvalues this far below zero, relative to its largest.
_ROUNDING = 1e-13
_SLACK = 1e-8  # how far below zero a smoother may leave an eigenvalue
_SINGULAR = 1e-9  # the smallest eigenvalue over the largest


class Spectrum:
    """A symmetric matrix with its eigenvalues and eigenvectors, largest first, computed when first needed."""

    def __init__(self, matrix: np.ndarray) -> None:
        self.matrix = matrix
        self._values: np.ndarray | None = None
        self._decomposition: tuple[np.ndarray, np.ndarray] | None = None
        self._indefinite: bool | None = None

    @property
    def decomposition(self) -> tuple[np.ndarray, np.ndarray]:
        """Eigenvalues, and eigenvectors as rows."""
        if self._decomposition is None:
            self._decomposition = eigenpairs(self.matrix)
        return self._decomposition

    @property
    def values(self) -> np.ndarray:
        if self._values is None:
            self._values = eigenvalues(self.matrix)
        return self._values

    @property
    def indefinite(self) -> bool:
        if self._indefinite is None:
            self._indefinite = False
            # Cholesky settles the usual case cheaply. Where it fails, a smoother will want the vectors too.
            if not cholesky(self.matrix.copy()):
                self._values = self.decomposition[0]
                self._indefinite = bool(self._values[-1] < -_ROUNDING * self._values[0])
        return self._indefinite

    @property
    def nearly_definite(self) -> bool:
        """Whether no eigenvalue is below -`_SLACK`. A Cholesky factor shows that more cheaply."""
        lifted = self.matrix.copy()
        lifted.flat[:: len(lifted) + 1] += _SLACK
        return cholesky(lifted)

    @property
    def singular(self) -> bool:
        """Whether an eigenvalue is too close to zero, or below it, for the inverse to mean anything."""
        return bool(self.values[-1] < _SINGULAR * self.values[0])
