"""Does the key fit? Its model, that model's rivals, and what it omits."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy.special import chdtrc

from simstudy.analysis.cutoff_study import planted_levels
from simstudy.analysis.cutoffs import Cutoffs, rmsea_shrinkage, simulate_cutoffs
from simstudy.analysis.item_faults import ItemFault, find_item_faults
from simstudy.analysis.key import Key
from simstudy.analysis.labels import frame
from simstudy.analysis.sampling import SampleSize
from simstudy.errors import InputError, MethodError, option
from simstudy.evidence import Evidence
from simstudy.fitting.confirmatory.criterion import EstimatorName
from simstudy.fitting.confirmatory.indices import FitIndices
from simstudy.fitting.confirmatory.omissions import Freed, omissions
from simstudy.fitting.confirmatory.pattern import FORMS, Form
from simstudy.fitting.confirmatory.solution import Fault, NoSolution
from simstudy.models.confirmatory import ConfirmatoryFit

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Attempt:
    """One form of the model. Unless its `status` is proper, it has a `reason` and no `result`."""

    status: Fault | Literal["proper"]
    reason: str | None
    result: ConfirmatoryFit | None

    @property
    def fit(self) -> FitIndices | None:
        return self.result.indices if self.result else None


@dataclass(frozen=True)
class Omission:
    """A cross-loading of `item` on the scale `other`, or a correlation of its error with that item's."""

    kind: Literal["cross-loading", "dependent pair"]
    item: str
    other: str
    size: float
    z: float


@dataclass(frozen=True)
class FreedPair:
    """A pair that the key calls dependent: the correlation of its errors, with its standard `error`."""

    first: str
    second: str
    correlation: float
    error: float


@dataclass(frozen=True, eq=False)
class Confirmation:
    """The confirmatory model of a key. docs/scales.md describes every figure.

    Without a proper solution, `status` and `reason` say why, and the estimates and `fit` are None.
    """

    key: Key
    model: Form
    estimator: EstimatorName
    persons: int
    size: SampleSize
    attempts: dict[Form, Attempt]
    item_faults: list[ItemFault]
    omissions: list[Omission]
    cutoffs: Cutoffs | None
    why_no_cutoffs: str | None

    @property
    def result(self) -> ConfirmatoryFit | None:
        return self.attempts[self.model].result

    @property
    def status(self) -> str:
        return self.attempts[self.model].status

    @property
    def reason(self) -> str | None:
        return self.attempts[self.model].reason

    @property
    def fit(self) -> FitIndices | None:
        return self.attempts[self.model].fit

    @property
    def corrected_p_value(self) -> float | None:
        """After Bartlett's (1950) correction for the model's size. WLSMV's test needs none."""
        if self.estimator == "WLSMV" or self.result is None or not (fit := self.result.indices).df:
            return None
        persons, items, factors = self.result.evidence.persons, len(self.key.items), len(self.scales)
        corrected_size = persons - 1 - (2 * items + 5) / 6 - 2 * factors / 3
        return float(chdtrc(fit.df, fit.chi_square * corrected_size / persons))

    @property
    def effective_rmsea(self) -> float | None:
        """RMSEA as a simple random sample would show it. None for such a sample."""
        if self.result is None or self.result.evidence.simple_random or self.result.indices.rmsea is None:
            return None
        return self.result.indices.rmsea / rmsea_shrinkage(self.result.evidence)

    @property
    def miskeyed(self) -> list[str]:
        return list(dict.fromkeys(each.item for each in self.item_faults if each.fault == "against its key"))

    @property
    def alternatives(self) -> dict[Form, Attempt]:
        return {form: attempt for form, attempt in self.attempts.items() if form != self.model}

    @property
    def scales(self) -> list[str]:
        """The factors on which items load: the key's scales, a general factor, or both."""
        return self.key.scales if self.model == "second_order" else self.key.model(self.model).factor_names

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        """The estimates behind the data frames below, under their names. Empty without a solution."""
        if self.result is None:
            return {}
        solution = self.result.solution
        arrays = {
            "loadings": solution.loadings,
            "loading_errors": solution.loading_errors,
            "factor_correlations": solution.estimates.factor_correlations,
        }
        if self.model == "second_order":
            arrays["second_order"] = np.column_stack(
                [solution.estimates.second_order, solution.structure_errors]
            )
        return arrays

    @property
    def loadings(self) -> "pd.DataFrame | None":
        return self._labelled("loadings", self.key.items, self.scales)

    @property
    def loading_errors(self) -> "pd.DataFrame | None":
        return self._labelled("loading_errors", self.key.items, self.scales)

    @property
    def factor_correlations(self) -> "pd.DataFrame | None":
        return self._labelled("factor_correlations", self.scales, self.scales)

    @property
    def second_order(self) -> "pd.DataFrame | None":
        """Each scale's loading on the general factor, and its standard error."""
        return self._labelled("second_order", self.scales, ["loading", "error"])

    @property
    def dependent(self) -> list[FreedPair]:
        if self.result is None:
            return []
        solution, names = self.result.solution, self.key.items
        estimates = zip(self.key.dependent, solution.pair_correlations, solution.pair_errors, strict=True)
        return [FreedPair(names[i], names[j], float(size), float(error)) for (i, j), size, error in estimates]

    def _labelled(self, name: str, rows: list[str], columns: list[str]) -> "pd.DataFrame | None":
        return frame(self.arrays[name], rows, columns) if name in self.arrays else None


def confirm(evidence: Evidence, key: Key, form: Form, cutoffs: bool) -> Confirmation:
    """The key's model in this `form`, beside the other forms. A single scale has no such rivals."""
    forms = FORMS if len(key.scales) > 1 else dict.fromkeys(("correlated", form))
    try:
        attempts = {each: _attempt(evidence, key, each) for each in forms}
    except MethodError as error:
        raise InputError(
            f"The key cannot be tested: {error}. Without {option('scales')}, the rest runs."
        ) from None
    chosen = attempts[form].result
    why_no_cutoffs = _why_no_cutoffs(chosen) if cutoffs else None
    simulated = None
    if cutoffs and chosen and not why_no_cutoffs:
        simulated = simulate_cutoffs(chosen, key.model(form))
    return Confirmation(
        key=key,
        model=form,
        estimator=key.model(form).estimator_for(evidence),
        persons=evidence.data.effective_persons if evidence.has_responses else evidence.persons,
        size=SampleSize.of(evidence),
        attempts=attempts,
        item_faults=find_item_faults(evidence, key),
        omissions=[_named(each, key, chosen) for each in omissions(chosen.solution)] if chosen else [],
        cutoffs=simulated,
        why_no_cutoffs=why_no_cutoffs,
    )


def _why_no_cutoffs(fit: ConfirmatoryFit | None) -> str | None:
    if fit is None or not fit.indices.df:
        return "the model has no fit to judge"
    return None if planted_levels(fit) else "no item is left that could be given an omission"


def _attempt(evidence: Evidence, key: Key, form: Form) -> Attempt:
    try:
        result = key.model(form).fit(evidence)
    except NoSolution as error:
        return Attempt(error.fault, error.reason, None)
    result.indices  # noqa: B018 - computed now, so that a failure of theirs is reported as the key's
    return Attempt("proper", None, result)


def _named(freed: Freed, key: Key, fit: ConfirmatoryFit) -> Omission:
    item = key.items[freed.item]
    if freed.is_pair:
        return Omission("dependent pair", item, key.items[freed.other], freed.size, freed.z)
    return Omission("cross-loading", item, fit.names[freed.other], freed.size, freed.z)
