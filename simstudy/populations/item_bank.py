"""The responses of a real file, with its key: what a population of real data draws from."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from simstudy.responses import Responses

MEASURED = 0  # in place of a number of categories


@dataclass(frozen=True, eq=False)
class ItemBank:
    """A file's responses and key, in memory. A stored study has only `file_digest` and `digest`.

    Attributes
    ----------
    responses
        Of all who answered an item. Beside measurements, category codes are floats too.
    categories
        Each item's number of them, or MEASURED.
    scales, signs
        The scales' names; and items x scales: 1 for an item of the scale, -1 for a reversed one, else 0.
    lines
        Each person's line in the file.
    file_digest
        The SHA-256 of the file's bytes.
    notes
        What the reader has to tell the user.
    """

    responses: Responses
    categories: np.ndarray
    scales: tuple[str, ...]
    signs: np.ndarray
    lines: np.ndarray
    file_digest: str
    notes: tuple[str, ...] = ()

    @cached_property
    def digest(self) -> str:
        """Of the responses and the key as they were read. It is the same on every machine."""
        described = [self.responses.names, self.scales, self.categories.tolist(), self.signs.tolist()]
        found = hashlib.sha256(json.dumps(described).encode())
        for values in self.responses.by_item:
            found.update(np.nan_to_num(values.astype("<f8"), nan=np.inf).tobytes())  # NaN has many forms
        return found.hexdigest()[:16]

    def __getstate__(self) -> dict[str, Any]:
        """Without what a worker derives faster than it is sent."""
        return {name: value for name, value in vars(self).items() if name != "_answered"}

    def members(self, scale: int) -> np.ndarray:
        """The positions of the items of this scale."""
        return np.flatnonzero(self.signs[:, scale])

    def respondents(self, items: np.ndarray) -> np.ndarray:
        """The persons who answered at least one of these items."""
        return np.flatnonzero(self._answered[items].any(axis=0))

    def quantiles(self, item: int, groups: int) -> np.ndarray:
        """The cuts that divide the file's responses to a measured item into that many equal groups."""
        return np.nanquantile(self.responses.by_item[item], np.arange(1, groups) / groups)

    @cached_property
    def _answered(self) -> np.ndarray:
        return self.responses.answered
