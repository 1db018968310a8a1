"""The result of an analysis: its parts, and each figure under the name that the JSON gives it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from simstudy.analysis.answers import Answer
from simstudy.analysis.bootstrap import Bootstrap
from simstudy.analysis.composites import Composite
from simstudy.analysis.confirmation import Confirmation
from simstudy.analysis.correlations import ItemCorrelations, Smoothing
from simstudy.analysis.dependence import Cluster, DependentPair
from simstudy.analysis.groups import GroupComparison
from simstudy.analysis.hierarchy import Hierarchy
from simstudy.analysis.holdout import Holdout
from simstudy.analysis.irt import IrtItem, irt_items
from simstudy.analysis.labels import frame, series
from simstudy.analysis.minor import Minor
from simstudy.analysis.nesting import Tier
from simstudy.analysis.persons import Outcome, Outliers, PersonResults
from simstudy.analysis.power import Power
from simstudy.analysis.power_study import PowerStudy, require_study
from simstudy.analysis.sampling import SampleSize, Sampling
from simstudy.analysis.scales import Reliability, ScaleStatistics
from simstudy.analysis.score_sheet import ScoreSheet
from simstudy.analysis.scoring import Scoring
from simstudy.analysis.screening import Screening
from simstudy.analysis.validity import Kmo, Test
from simstudy.errors import InputError
from simstudy.files.label_scores import LabelScores
from simstudy.models.base import numbered
from simstudy.models.components import ComponentFit
from simstudy.models.exploratory import ExploratoryFit

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Analysis:
    """What `simstudy.analyze` returns. docs/analyze.md describes every figure.

    Whatever has one entry per item comes as a data frame or a series, labelled with the items' names.
    What does not apply is None. The parts `pairs`, `factors`, `scales`, `components` and `people` hold the
    same figures as plain arrays.
    """

    persons: int
    item_names: list[str]
    item_wordings: dict[str, str] | None
    dropped_items: list[str]
    left_out: list[str]
    codes: dict[str, int] | None
    label_scores: list[LabelScores]
    group: str | None
    sampling: Sampling | None
    notes: list[str]
    warnings: list[str]
    seed: int

    answers: list[Answer]
    detectable: int | None
    screening: Screening
    modelled: SampleSize  # without the persons who were set aside
    levels: list[int]
    nesting: list[Tier]
    moved_items: list[str]
    minor: Minor | None
    bootstrap: Bootstrap | None
    power: Power | None
    study: PowerStudy | None

    factors: ExploratoryFit | None
    dependent_pairs: list[DependentPair]
    dependent_clusters: list[Cluster]

    confirmatory: Confirmation | None
    holdout: Holdout | None
    comparison: GroupComparison | None
    scoring: Scoring

    pairs: ItemCorrelations
    components: ComponentFit | None
    kmo: Kmo
    bartlett: Test
    bartlett_remaining: Test
    composites: list[Composite]
    cutoff: float
    people: PersonResults | None
    score_sheet: ScoreSheet | None

    @property
    def items(self) -> int:
        return len(self.item_names)

    # The verdict

    @property
    def verdict(self) -> Answer:
        return self.answers[0]

    @property
    def dimensions(self) -> int:
        assert self.verdict.dimensions is not None
        return self.verdict.dimensions

    @property
    def set_aside(self) -> list[int]:
        """The lines of the persons who were left out of the models."""
        return self.screening.set_aside

    @cached_property
    def style_loadings(self) -> "pd.DataFrame | None":
        """On the response styles that were kept out of `factor_loadings`."""
        if self.factors is None or not self.factors.style_count:
            return None
        return frame(self.factors.styles, self.item_names, numbered("S", self.factors.style_count))

    @property
    def rules(self) -> dict[str, int | None]:
        return {answer.rule.name: answer.dimensions for answer in self.answers}

    @property
    def probabilities(self) -> np.ndarray | None:
        """Of 0, 1, 2, ... major dimensions, from the first rule that gives any."""
        given = (answer.decision.probabilities for answer in self.answers if answer.decision)
        return next((probabilities for probabilities in given if probabilities is not None), None)

    def study_config(self) -> dict[str, Any]:
        """The study behind the cutoffs, or else behind `power`, for `simstudy.run`. With neither, it is the
        power study of the sample's own size.

        Raises `InputError` if there is no factor to simulate from.
        """
        if self.confirmatory and self.confirmatory.cutoffs:
            return self.confirmatory.cutoffs.config
        if self.confirmatory and (reason := self.confirmatory.why_no_cutoffs):
            raise InputError(f"There is no study of cutoffs to write: {reason}.", {"study": None})
        return self.power.config if self.power else require_study(self.study).config()

    # The factor model

    @cached_property
    def factor_loadings(self) -> "pd.DataFrame | None":
        return frame(self.factors.loadings, self.item_names, self.factors.names) if self.factors else None

    @cached_property
    def factor_correlations(self) -> "pd.DataFrame | None":
        return (
            frame(self.factors.correlations, self.factors.names, self.factors.names) if self.factors else None
        )

    @property
    def rotation(self) -> str | None:
        return self.factors.rotation if self.factors else None

    @property
    def srmr(self) -> float | None:
        return self.factors.residual_rms if self.factors else None

    @property
    def general_share(self) -> float | None:
        return self.factors.general_share if self.factors else None

    # The scales and their scores

    @property
    def scales(self) -> ScaleStatistics:
        return self.scoring.statistics

    @property
    def hierarchy(self) -> Hierarchy | None:
        return self.scoring.hierarchy

    @cached_property
    def irt(self) -> list[IrtItem]:
        return irt_items(self.scoring.fit, self.scoring.names) if self.scoring.fit else []

    @property
    def reliability(self) -> list[Reliability]:
        return self.scales.reliability

    @cached_property
    def item_statistics(self) -> "pd.DataFrame":
        return frame([vars(item) for item in self.scales.items], None).set_index("item")

    # The correlations

    @property
    def estimator(self) -> str:
        return self.pairs.estimator.name if self.pairs.estimator else "given"

    @property
    def zero_cells(self) -> str | None:
        return getattr(self.pairs.estimator, "zero_cells", None)

    @property
    def thresholds(self) -> dict[str, np.ndarray] | None:
        cuts = self.pairs.thresholds
        return dict(zip(self.item_names, cuts, strict=True)) if cuts else None

    @property
    def empty_cells(self) -> int:
        return self.pairs.empty_cells

    @cached_property
    def correlation(self) -> "pd.DataFrame":
        return self._square(self.pairs.values)

    @property
    def indefinite(self) -> bool | None:
        return self.pairs.indefinite

    @property
    def smallest_eigenvalue(self) -> float | None:
        return self.pairs.smallest_eigenvalue

    @cached_property
    def smoothed(self) -> "pd.DataFrame | None":
        return None if self.pairs.smoothed is None else self._square(self.pairs.smoothed)

    @property
    def smoothing(self) -> Smoothing | None:
        return self.pairs.smoothing

    # The principal components

    @cached_property
    def matrix(self) -> "pd.DataFrame | None":
        """The matrix whose components were taken."""
        return self._square(self.components.matrix) if self.components else None

    @property
    def eigenvalues(self) -> np.ndarray | None:
        return self.components.eigenvalues if self.components else None

    @property
    def variance_explained(self) -> np.ndarray | None:
        """In percent, by component."""
        return self.components.variance_explained if self.components else None

    @cached_property
    def loadings(self) -> "pd.DataFrame | None":
        return self._by_component(self.components.unrotated, "PC") if self.components else None

    @cached_property
    def rotated_loadings(self) -> "pd.DataFrame | None":
        return self._by_component(self.components.loadings, "RC") if self.components else None

    @cached_property
    def oblique_loadings(self) -> "pd.DataFrame | None":
        return self._by_component(self.components.promax.loadings, "OC") if self.components else None

    @cached_property
    def component_correlations(self) -> "pd.DataFrame | None":
        if self.components is None:
            return None
        names = numbered("OC", self.components.count)
        return frame(self.components.promax.correlations, names, names)

    @cached_property
    def communalities(self) -> "pd.Series | None":
        return series(self.components.communalities, self.item_names) if self.components else None

    @cached_property
    def reproduced(self) -> "pd.DataFrame | None":
        return self._square(self.components.reproduced) if self.components else None

    @cached_property
    def residual(self) -> "pd.DataFrame | None":
        return self._square(self.components.residual) if self.components else None

    # The persons

    @cached_property
    def scores(self) -> "pd.DataFrame | None":
        return frame(self.score_sheet.columns, None).infer_objects() if self.score_sheet else None

    @property
    def outliers(self) -> Outliers | None:
        return self.people.outliers if self.people else None

    @property
    def outcome(self) -> Outcome | None:
        return self.people.outcome if self.people else None

    def _square(self, values: np.ndarray) -> "pd.DataFrame":
        return frame(values, self.item_names, self.item_names)

    def _by_component(self, values: np.ndarray, prefix: str) -> "pd.DataFrame":
        return frame(values, self.item_names, numbered(prefix, values.shape[1]))
