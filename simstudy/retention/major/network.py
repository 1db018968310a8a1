"""The learned part of the verdict: small neural networks, and the text file that holds them."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from operator import itemgetter
from pathlib import Path

import numpy as np
from scipy.special import expit

from simstudy.responses import read_only

# Is the next factor major, at a glance and in full? Is one more of the factors a response style?
GLANCE, FACTORS, STYLES = (
    Path(__file__).with_name(f"{name}.json") for name in ("glance", "weights", "styles")
)


@dataclass(frozen=True, eq=False)
class Network:
    """An average of networks of rectified linear units.

    Attributes
    ----------
    inputs
        4 x features: each one's lowest and highest value in training, its mean and its SD.
    layers
        Each is members x (inputs + 1) x outputs, with the intercepts as the last input.
    """

    names: tuple[str, ...]
    inputs: np.ndarray
    layers: tuple[np.ndarray, ...]

    def chance(self, features: dict[str, float]) -> float:
        """The probability that the answer to its question is yes."""
        return float(self.probability(np.array([itemgetter(*self.names)(features)]))[0])

    def probability(self, features: np.ndarray) -> np.ndarray:
        """The same for each row of features, in the order of `names`."""
        lowest, highest, mean, sd = self.inputs
        # Beyond what it has seen, a network would run on in a straight line.
        units = (np.minimum(np.maximum(features, lowest), highest) - mean) / sd
        for layer in self.layers:
            logits = units @ layer[:, :-1] + layer[:, -1:]
            units = np.maximum(logits, 0)
        # The members' log odds are averaged.
        return expit(logits[..., 0].sum(axis=0) / len(logits))

    def text(self) -> str:
        """JSON for `parse`, with a line for each feature and for each member's layer."""

        def row(values: np.ndarray, digits: int) -> str:
            return json.dumps(values.astype(float).round(digits).tolist(), separators=(",", ":"))

        def lines(rows: list[str]) -> str:
            return ",\n".join(rows)

        inputs = [f'"{name}":{row(self.inputs[:, i], 5)}' for i, name in enumerate(self.names)]
        layers = [f"[{lines([row(member, 3) for member in layer])}]" for layer in self.layers]
        return f'{{"inputs":{{\n{lines(inputs)}}},\n"layers":[\n{lines(layers)}]}}\n'

    @classmethod
    def parse(cls, text: str) -> "Network":
        stored = json.loads(text)
        inputs = read_only(np.array(list(stored["inputs"].values())).T)
        layers = tuple(read_only(np.array(layer)) for layer in stored["layers"])
        return cls(tuple(stored["inputs"]), inputs, layers)


@cache
def shipped(file: Path) -> Network:
    return Network.parse(file.read_text(encoding="utf-8"))


@cache
def shipped_digest() -> str:
    texts = "".join(file.read_text(encoding="utf-8") for file in (GLANCE, FACTORS, STYLES))
    return hashlib.sha256(texts.encode()).hexdigest()[:12]
