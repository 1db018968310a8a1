"""What an empty cell of a table counts as."""

from typing import Literal

import numpy as np

ZeroCells = Literal["capped", "half", "none"]

# An empty cell counts as the lesser of a number of persons, and a multiple of its expected count.
FILLS: dict[ZeroCells, tuple[float, float]] = {
    "capped": (0.5, 0.5),
    "half": (0.5, np.inf),
    "none": (0.0, np.inf),
}
