"""The information of all groups' parameters, which is never formed as one matrix.

Groups meet only in the parameters that they share, so the matrix has the shape of an arrow: a block for each
group, and a border. Solving it block by block takes a time in proportion to the number of groups.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from simstudy.fitting.invariance.parameters import Constraints

_RIDGE = 1e-10  # times the mean of the diagonal: it keeps a step finite where a parameter is undetermined
# The least share of a parameter's information that the others must leave. It is well above the ridge.
_UNDETERMINED = 1e-7


class Arrow:
    """From groups x parameters x parameters. `determined` says whether the matrix has full rank.

    Raises `LinAlgError` if it is not finite.
    """

    def __init__(self, information: np.ndarray, constraints: Constraints) -> None:
        self._own = np.flatnonzero(constraints.own.any(axis=0))
        self._shared = np.flatnonzero(constraints.shared)
        free = constraints.own[:, self._own]
        rows = information[:, self._own]
        corner = information[:, self._shared[:, None], self._shared].sum(axis=0)
        ridge = _RIDGE * information[0].trace() / information.shape[1]
        self.determined = True

        # The inverse of each block's Cholesky factor, with zeros for the parameters that a group lacks.
        self._whiteners = np.zeros((*free.shape, free.shape[1]))
        for group, block in enumerate(rows[:, :, self._own] * (free[:, None] & free[:, :, None])):
            self._whiteners[group] = self._whitener(block, np.where(free[group], ridge, 1.0)) * free[group]
        self._border = self._whiteners @ rows[:, :, self._shared]
        stacked = self._border.reshape(free.size, len(self._shared))
        self._last_whitener = self._whitener(corner - stacked.T @ stacked, np.full(len(corner), ridge))

    def solve(self, slopes: np.ndarray) -> np.ndarray:
        """Groups x parameters x columns, both ways. A shared parameter's slopes are summed over the groups,
        and its step stands in each."""
        own = self._whiteners @ slopes[:, self._own]
        left = (slopes[:, self._shared] - self._border.mT @ own).sum(axis=0)
        steps = np.zeros(slopes.shape)
        steps[:, self._shared] = shared = self._last_whitener.T @ (self._last_whitener @ left)
        steps[:, self._own] = self._whiteners.mT @ (own - self._border @ shared)
        return steps

    def whitened(self, group: int, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One group's parameters x columns of slopes, in coordinates whose information is the identity:
        those of the group's own parameters, and its part in those of the shared ones."""
        own = self._whiteners[group] @ slopes[self._own]
        return own, self._last_whitener @ (slopes[self._shared] - self._border[group].T @ own)

    def _whitener(self, block: np.ndarray, ridge: np.ndarray) -> np.ndarray:
        """The inverse of the block's Cholesky factor. A small pivot is noted in `determined`."""
        if not len(block):
            return block
        root, failed = dpotrf(block + np.diag(ridge), lower=True)
        if failed:
            raise np.linalg.LinAlgError("the information is not positive definite")
        pivots = np.square(root.diagonal())
        if not (pivots > _UNDETERMINED * np.maximum(block.diagonal(), pivots.mean())).all():
            self.determined = False
        return dtrtri(root, lower=True)[0]
