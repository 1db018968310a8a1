"""What a user may choose for an analysis, grouped by the stage that it acts on."""

from dataclasses import dataclass
from numbers import Real

from simstudy.analysis.entries import Entry, build
from simstudy.analysis.panel import Panel
from simstudy.config.key_file import BY_NAMES, WrittenKey, read_key
from simstudy.correlations import ESTIMATORS, Estimator
from simstudy.errors import InputError, option, suggestion
from simstudy.files.table import MAX_ITEMS
from simstudy.fitting.confirmatory.pattern import FORMS, Form
from simstudy.fitting.rotation import CITATIONS
from simstudy.models.exploratory import RotationName
from simstudy.smoothers import Smoother

_FEWEST_RESAMPLES, _MOST_RESAMPLES = 20, 100_000
_LEVELS = ("broad", "narrow")


@dataclass(frozen=True)
class SampleChoices:
    """How a table becomes a sample. With no `named_estimator`, the kind of items decides."""

    named_estimator: Entry | None = None
    zero_cells: str | None = None
    group: str | None = None
    outcome: str | None = None
    weights: str | None = None
    cluster: str | None = None
    compare: str | None = None

    def __post_init__(self) -> None:
        for keyword in ("group", "outcome", "weights", "cluster", "compare"):
            if not isinstance(getattr(self, keyword), str | None):
                raise InputError(f"{option(keyword)} should be the name of a column of the data.")
        if self.compare and self.group:
            raise InputError(
                f"{option('group')} removes the differences between groups, so it cannot be used with "
                f"{option('compare')}.",
                {"group": None},
                {"to analyse within the groups": {"compare": None}},
            )
        if self.compare and self.compare == self.cluster:
            raise InputError(
                f"The groups of {option('compare')} cannot be the clusters too: a group's errors come from "
                "how its own clusters differ.",
                {"cluster": None},
            )
        for keyword in ("weights", "cluster"):
            if self.group and getattr(self, keyword):
                raise InputError(
                    f"{option('group')} removes the means of groups without weights or clusters, so it "
                    f"cannot be used with {option(keyword)}.",
                    {"group": None},
                    {"to analyse within the groups": {"weights": None, "cluster": None}},
                )

    @property
    def estimator(self) -> str | None:
        """The name of the estimator that the user chose, without its options."""
        return None if self.named_estimator is None else build(ESTIMATORS, self.named_estimator).method

    def build_estimator(self, default: str) -> Estimator:
        return build(ESTIMATORS, self.named_estimator or default, zero_cells=self.zero_cells)


@dataclass(frozen=True)
class Reported:
    """Which factors and components are reported. With no `components`, as many as the verdict.

    `components` is their number, or the name of a level.
    """

    components: int | str | None = None
    rotation: RotationName = "oblimin"
    cutoff: float = 0.4

    def __post_init__(self) -> None:
        if not 0 < self.cutoff <= 1:
            raise InputError(f"{option('cutoff')} is a loading, above 0 and up to 1, but is {self.cutoff}.")
        if isinstance(self.components, str):
            if self.components not in _LEVELS:
                raise InputError(
                    f"{option('factors')} should be a whole number, 'broad' or 'narrow', "
                    f"but is {self.components!r}."
                )
        elif self.components is not None:
            _require_whole("factors", self.components, 0, MAX_ITEMS)
        if self.rotation not in CITATIONS:
            raise InputError(
                f"There is no rotation '{self.rotation}'. {suggestion(self.rotation, CITATIONS)}"
            )


@dataclass(frozen=True)
class Certainty:
    """The simulations that say how far the verdict can be trusted."""

    resamples: int | None = None
    power: bool = False

    def __post_init__(self) -> None:
        if self.resamples is not None:
            _require_whole("bootstrap", self.resamples, _FEWEST_RESAMPLES, _MOST_RESAMPLES)


@dataclass(frozen=True)
class KeyTest:
    """The confirmatory model. Its key is `written`, goes `by_names`, or comes from a `holdout` half."""

    written: WrittenKey | None
    by_names: bool
    holdout: bool
    form: Form
    cutoffs: bool

    @classmethod
    def of(cls, scales: object, model: str | None, cutoffs: bool, holdout: bool) -> "KeyTest":
        if scales is not None and holdout:
            raise InputError(
                f"{option('holdout')} finds a key in one half of the persons, so it takes no "
                f"{option('scales')}. A key that was made without these data can be tested on all of them.",
                {"holdout": None},
            )
        if scales is None and not holdout and (model or cutoffs):
            raise InputError(
                f"{option('model' if model else 'cutoffs')} is for a confirmatory model. Give its key with "
                f"{option('scales')}, or let {option('holdout')} find one."
            )
        form = next((form for form in FORMS if form == (model or "correlated")), None)
        if form is None:
            raise InputError(f"There is no model '{model}'. {suggestion(model, FORMS)}")
        by_names = isinstance(scales, str) and scales == BY_NAMES
        written = None if scales is None or by_names else read_key(scales)
        return cls(written, by_names, holdout, form, cutoffs)

    @property
    def has_key(self) -> bool:
        return self.by_names or self.written is not None


@dataclass(frozen=True)
class Plan:
    """All that is done with a sample or a matrix."""

    smoother: Smoother
    panel: Panel
    reported: Reported
    test: KeyTest
    certainty: Certainty
    seed: int


def _require_whole(keyword: str, value: object, low: int, high: int) -> None:
    if not isinstance(value, Real) or not low <= float(value) <= high or value % 1:
        raise InputError(
            f"{option(keyword)} should be a whole number from {low:,} to {high:,}, but is {value!r}."
        )
