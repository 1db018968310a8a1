"""How the groups of a simulated population differ in their traits, and in how the items work for them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from simstudy.responses import read_only

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class GroupDifferences:
    """How groups of persons differ from a `FactorModel`. Their errors have the same variances in all.

    Attributes
    ----------
    shares
        Each group's share of the population.
    means, sds
        Groups x factors. The model itself has 0 and 1.
    shifts
        Groups x items: what is added to the latent response, whose SD in the model is 1.
    loading_changes, main_factor
        Groups x items: what is added to the loading on the item's main factor; and that factor, from 0.
    """

    shares: np.ndarray
    means: np.ndarray
    sds: np.ndarray
    shifts: np.ndarray
    loading_changes: np.ndarray
    main_factor: np.ndarray

    def __post_init__(self) -> None:
        for name, array in list(vars(self).items()):
            object.__setattr__(self, name, read_only(array))

    @property
    def biased(self) -> np.ndarray:
        """Which items do not work alike in all the groups."""
        return (np.ptp(self.shifts, axis=0) > _ROUNDING) | (np.ptp(self.loading_changes, axis=0) > _ROUNDING)

    def bias(self, item: int, traits: np.ndarray, group: np.ndarray) -> np.ndarray:
        """What is added to the item's latent response, for persons with these factor scores and groups."""
        added = self.shifts[group, item]
        if self.loading_changes[:, item].any():
            added = added + self.loading_changes[group, item] * traits[self.main_factor[item]]
        return added

    def mirrored(self, items: np.ndarray) -> Self:
        """The same differences, with the responses to the marked items reversed."""
        sign = np.where(items, -1, 1)
        return replace(self, shifts=sign * self.shifts, loading_changes=sign * self.loading_changes)
