"""The levels of an analysis under their names, and the solution that is reported."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from simstudy.analysis.choices import Reported
from simstudy.analysis.key import Key
from simstudy.analysis.level_fits import LevelFit
from simstudy.analysis.structure import named_after
from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.fitting.rotation import matching
from simstudy.models.base import numbered
from simstudy.models.exploratory import Exploratory, ExploratoryFit
from simstudy.retention import Major, Rule
from simstudy.retention.base import Decision
from simstudy.retention.levels import Level, Levels
from simstudy.retention.levels.groups import mean_correlation


@dataclass(frozen=True)
class Part:
    """One dimension of a level. `parent` names the one above it.

    `correlation` is the mean absolute correlation of those below it, if it splits.
    """

    name: str
    items: list[str]
    parent: str | None
    correlation: float | None


@dataclass(frozen=True)
class Tier:
    """One level's dimensions. Every item is in exactly one."""

    level: Level
    dimensions: list[Part]


@dataclass(frozen=True, eq=False)
class Nesting:
    """The levels around a `rule`'s answer. Where no factor model can be fitted, that is the only one.

    `verdict` is the count at the middle level, whichever level the rule was asked for. `count` is the
    number of factors that the user gets to see.
    """

    evidence: Evidence
    rule: Rule
    reported: Reported
    key: Key | None = None

    @cached_property
    def _decision(self) -> Decision:
        """The rule's decision at the middle level."""
        rule = self.rule.changed(level="verdict") if isinstance(self.rule, Major) else self.rule
        return rule.answer(self.evidence)

    @property
    def verdict(self) -> int:
        return self._decision.dimensions

    @property
    def styles(self) -> int:
        return self._decision.styles

    @cached_property
    def levels(self) -> Levels | None:
        """None without a factor, or without their model."""
        try:
            levels = Levels(self.evidence, self.verdict, self.styles)
            return levels if self.verdict and levels.counts else None  # reading `counts` fits the models
        except MethodError:
            return None

    @property
    def counts(self) -> list[int]:
        return self.levels.counts if self.levels else [self.verdict]

    @property
    def count(self) -> int:
        """How many factors are to be reported."""
        asked = self.reported.components
        if asked is None:
            return self.rule.answer(self.evidence).dimensions
        if isinstance(asked, str):
            return self.counts[0 if asked == "broad" else -1]
        return int(asked)

    @property
    def fit(self) -> ExploratoryFit | None:
        """The solution with `count` factors, if that is a level's."""
        fits = self._fits.values() if self._reports_a_level else ()
        return next((fit for fit in fits if fit.count == self.count), None)

    @property
    def _reports_a_level(self) -> bool:
        """A number asks for the ordinary model with so many factors, unless it is the verdict's."""
        return isinstance(self.reported.components, str | None) or self.count == self.verdict

    @cached_property
    def tiers(self) -> list[Tier]:
        """From broad to narrow."""
        tiers: list[Tier] = []
        names = np.array(self.evidence.names, dtype=object)
        above = None  # each item's dimension in the last tier
        for level, fit in self._fits.items():
            members, parts = self._members[level], []
            for number, name in enumerate(self._factor_names if level == "verdict" else fit.names):
                own = members == number
                parent = None if above is None else tiers[-1].dimensions[above[own][0]].name
                parts.append(Part(name, names[own].tolist(), parent, self._correlation_below(level, number)))
            tiers.append(Tier(level, parts))
            above = members
        return tiers

    @property
    def moved(self) -> list[str]:
        """The items whose main loading in the verdict's solution is not on their factor in the tree."""
        if not self._fits:
            return []
        fit = self._fits["verdict"]
        in_tree = np.array(self._factor_names)[self._members["verdict"]]
        by_loading = np.array(fit.names)[fit.main_factors]
        return list(compress(self.evidence.names, in_tree != by_loading))

    @cached_property
    def _members(self) -> dict[Level, np.ndarray]:
        """Each item's dimension at each level. An item follows its facet, so that the levels nest."""
        assert self.levels is not None
        facets = self.levels.split.facets
        factors = facets.parents[facets.groups.members] if facets else self.levels.factors.members
        finest = facets.groups.members if facets else factors
        return {"broad": self.levels.generals[factors], "verdict": factors, "narrow": finest}

    @cached_property
    def _verdict_fit(self) -> ExploratoryFit | None:
        """The verdict's solution in the reported rotation, or None if there is none."""
        if self.levels is None:
            return None
        fit = self.levels.fit
        if self.reported.rotation != fit.rotation:
            try:
                fit = Exploratory(
                    factors=self.verdict, styles=self.styles, rotation=self.reported.rotation
                ).fit(self.evidence)
            except MethodError:
                return None
        if not self._reports_a_level:  # F1, F2, ... are then the factors of another model
            fit = replace(fit, names=numbered("D", fit.count))
        return self._named(fit)

    @cached_property
    def _factor_names(self) -> list[str]:
        """The names of the oblimin factors, on which the levels rest: those of their matches as reported."""
        assert self.levels is not None and self._verdict_fit is not None
        order, _ = matching(self._verdict_fit.loadings, self.levels.fit.loadings)
        return [self._verdict_fit.names[factor] for factor in order]

    @cached_property
    def _fits(self) -> dict[Level, ExploratoryFit]:
        """The solution at each level that exists, from broad to narrow."""
        levels, fits = self.levels, dict[Level, ExploratoryFit]()
        if levels is None or self._verdict_fit is None:
            return fits
        if levels.count("broad") < self.verdict:
            names = _general_names(levels.generals, self._factor_names)
            broad = LevelFit.of(
                self.evidence, names, self._members["broad"], levels.factors, levels.generals, self.styles
            )
            fits["broad"] = self._named(broad)
        fits["verdict"] = self._verdict_fit
        if facets := levels.split.facets:
            names = _facet_names(facets.parents, self._factor_names)
            fits["narrow"] = self._named(
                LevelFit.of(self.evidence, names, self._members["narrow"], facets.groups)
            )
        return fits

    def _named(self, fit: ExploratoryFit) -> ExploratoryFit:
        return named_after(fit, self.key) if self.key else fit

    def _correlation_below(self, level: Level, number: int) -> float | None:
        """The mean absolute correlation of the dimensions below this one, or None if it does not split."""
        assert self.levels is not None
        facets = self.levels.split.facets
        if level == "broad":
            correlations, below = self.levels.factors.correlations, self.levels.generals == number
        elif level == "verdict" and facets:
            correlations, below = facets.groups.correlations, facets.parents == number
        else:
            return None
        return mean_correlation(correlations, below) if below.sum() > 1 else None


def _general_names(generals: np.ndarray, factors: list[str]) -> list[str]:
    """G1, G2, ..., except that a factor which stands alone keeps its name."""
    sizes = np.bincount(generals)
    numbers = np.cumsum(sizes > 1)
    return [
        f"G{numbers[general]}" if size > 1 else factors[int((generals == general).argmax())]
        for general, size in enumerate(sizes)
    ]


def _facet_names(parents: np.ndarray, factors: list[str]) -> list[str]:
    """F1.1, F1.2, ..., except that a factor which does not split keeps its name."""
    sizes, names = np.bincount(parents), []
    for facet, parent in enumerate(parents):
        number = np.count_nonzero(parents[: facet + 1] == parent)
        names.append(f"{factors[parent]}.{number}" if sizes[parent] > 1 else factors[parent])
    return names
