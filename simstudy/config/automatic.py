"""The default estimator: the one that suits the items."""

from typing import Any, ClassVar, Literal

from simstudy.correlations import Estimator, Pearson, Polychoric, Tetrachoric

_BINARY, _ORDINAL, _CONTINUOUS = Tetrachoric(), Polychoric(), Pearson()


def suited_estimator(categories: int | None) -> Estimator:
    """The estimator for items of at most this many `categories`, which is None if any is continuous."""
    if categories is None:
        return _CONTINUOUS
    return _BINARY if categories == 2 else _ORDINAL


class Automatic(Estimator):
    """Stands for `suited_estimator` of each data set, in a study whose conditions differ in their items."""

    method: Literal["auto"] = "auto"

    citation: ClassVar[str] = "tetrachoric for binary items, polychoric for ordinal ones, otherwise pearson"

    def definition(self) -> dict[str, Any]:
        versions = [estimator.definition()["version"] for estimator in (_BINARY, _ORDINAL, _CONTINUOUS)]
        return {**super().definition(), "version": versions}
