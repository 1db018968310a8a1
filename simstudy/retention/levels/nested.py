"""The levels of one data set, each found when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from simstudy.evidence import Evidence
from simstudy.models.exploratory import Exploratory, ExploratoryFit, content_and_styles, ladder_of
from simstudy.retention.detectable import Detectable
from simstudy.retention.levels.broad import general_factors
from simstudy.retention.levels.groups import Groups
from simstudy.retention.levels.narrow import Split, split_of
from simstudy.retention.levels.search import distinct_groups

Level = Literal["broad", "verdict", "narrow"]


@dataclass(frozen=True, eq=False)
class Levels:
    """The counts around a `verdict` of so many factors, beside so many response `styles`.

    A model that cannot be fitted raises `MethodError`.
    """

    evidence: Evidence
    verdict: int
    styles: int = 0

    @property
    def counts(self) -> list[int]:
        """One to three, rising."""
        return sorted({self.count("broad"), self.verdict, self.count("narrow")})

    def count(self, level: Level) -> int:
        """The count at that level, or the verdict's where there is no such level."""
        if level == "broad" and self.verdict > 1:
            return int(self.generals.max()) + 1
        if level == "narrow" and self.split.facets:
            return self.split.facets.groups.count
        return self.verdict

    @cached_property
    def fit(self) -> ExploratoryFit:
        """The verdict's model, under oblimin."""
        return Exploratory(factors=self.verdict, styles=self.styles).fit(self.evidence)

    @cached_property
    def factors(self) -> Groups:
        """The items by their main factor in `fit`. A factor that is left without any takes its best item."""
        pattern, members = self.fit.loadings, self.fit.main_factors.copy()
        for factor in np.setdiff1d(np.arange(self.verdict), members):
            spare = np.bincount(members)[members] > 1
            members[np.where(spare, np.abs(pattern[:, factor]), -1).argmax()] = factor
        signs = np.where(pattern[np.arange(len(members)), members] < 0, -1.0, 1.0)
        return Groups(content_and_styles(self.fit.ladder, self.verdict, self.styles)[0], members, signs)

    @cached_property
    def generals(self) -> np.ndarray:
        """Each factor's general factor."""
        return general_factors(self.factors.correlations)

    @cached_property
    def split(self) -> Split:
        """How the factors split, in the model that holds every detectable dimension."""
        detectable = Detectable.model_validate({}).answer(self.evidence).dimensions
        if self.verdict == 0 or detectable <= self.verdict + self.styles:
            return Split()
        ladder = ladder_of(self.evidence)
        found = distinct_groups(ladder.rung(detectable).loadings, ladder.moments.hermite[0])
        return split_of(self.factors, found)
