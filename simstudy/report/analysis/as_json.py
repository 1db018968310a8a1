"""An analysis as JSON. Matrices are lists of rows, in the order of `item_names`."""

import json
from dataclasses import is_dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from simstudy.analysis.answers import Answer
from simstudy.analysis.confirmation import Confirmation
from simstudy.analysis.persons import STATISTICS, Outcome
from simstudy.analysis.result import Analysis

_AS_THEY_ARE = """
    dimensions probabilities detectable rules persons items item_names dropped_items left_out codes notes
    warnings seed item_wordings rotation srmr general_share reliability dependent_pairs dependent_clusters
    bootstrap
    estimator zero_cells empty_cells indefinite smallest_eigenvalue eigenvalues variance_explained bartlett
    bartlett_remaining composites cutoff outliers hierarchy holdout irt
    levels nesting moved_items minor set_aside screening sampling comparison label_scores
"""
_OF_CONFIRMATION = (
    "model estimator persons status reason scales fit effective_rmsea dependent item_faults omissions"
)
_ESTIMATES = ("loadings", "loading_errors", "factor_correlations", "second_order")
_OF_FACTORS = {
    "factor_loadings": "loadings",
    "factor_correlations": "correlations",
    "style_loadings": "styles",
}
_OF_COMPONENTS = {
    "loadings": "unrotated",
    "rotated_loadings": "loadings",
    "oblique_loadings": "promax.loadings",
    "component_correlations": "promax.correlations",
    "communalities": "communalities",
    "reproduced": "reproduced",
    "residual": "residual",
}


def analysis_json(analysis: Analysis) -> str:
    pairs, kmo, smoothing, power = analysis.pairs, analysis.kmo, analysis.smoothing, analysis.power
    thresholds = pairs.thresholds
    if thresholds and pairs.estimator and pairs.estimator.method == "tetrachoric":
        thresholds = [cuts[0] for cuts in thresholds]
    fields: dict[str, Any] = {name: getattr(analysis, name) for name in _AS_THEY_ARE.split()}
    fields |= _of_part(analysis.factors, _OF_FACTORS) | _of_part(analysis.components, _OF_COMPONENTS)
    fields |= {
        "verdict_rule": analysis.verdict.rule.name,
        "decisions": {answer.rule.name: _decision(answer) for answer in analysis.answers},
        "power": power and _without_config(power),
        "confirmatory": analysis.confirmatory and _confirmatory(analysis.confirmatory),
        "item_statistics": analysis.scales.items,
        "thresholds": thresholds,
        "correlation": pairs.values,
        "smoothed": pairs.smoothed,
        "smoothing": smoothing
        and {"by_item" if name == "changes" else name: value for name, value in vars(smoothing).items()},
        "kmo": kmo.overall,
        "kmo_per_item": kmo.items and list(kmo.items.values()),
        "kmo_matrix": kmo.matrix,
        "kmo_reason": kmo.reason,
        "outcome": analysis.outcome and _outcome(analysis.outcome),
    }
    lines = (
        f" {json.dumps(name)}: {json.dumps(_plain(value), allow_nan=False)}" for name, value in fields.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}"


def _of_part(part: object, attributes: dict[str, str]) -> dict[str, Any]:
    return {key: None if part is None else attrgetter(name)(part) for key, name in attributes.items()}


def _without_config(study: object) -> dict[str, Any]:
    return {name: value for name, value in vars(study).items() if name != "config"}


def _confirmatory(confirmation: Confirmation) -> dict[str, Any]:
    fields = {name: getattr(confirmation, name) for name in _OF_CONFIRMATION.split()}
    fields |= {name: confirmation.arrays.get(name) for name in _ESTIMATES}
    fields["alternatives"] = {
        form: {"status": attempt.status, "reason": attempt.reason, "fit": attempt.fit}
        for form, attempt in confirmation.alternatives.items()
    }
    return fields | {"cutoffs": confirmation.cutoffs and _without_config(confirmation.cutoffs)}


def _decision(answer: Answer) -> dict[str, Any]:
    return {
        "dimensions": answer.dimensions,
        "at_limit": bool(answer.decision and answer.decision.at_limit),
        "error": answer.error,
        "options": answer.rule.model_dump(mode="json", exclude={"method", "label"}),
        "statistic": answer.rule.statistic,
        "steps": answer.steps,
    }


def _outcome(outcome: Outcome) -> dict[str, Any]:
    fields = {name: getattr(outcome, name) for name in ("name", "persons", "codes", "r_squared", "df")}
    for name, table in (("coefficients", outcome.on_principal), ("rotated_coefficients", outcome.on_varimax)):
        fields[name] = {term: dict(zip(STATISTICS, row, strict=True)) for term, row in table.items()}
    return fields


def _plain(value: Any) -> Any:
    """JSON has no NaN, so that becomes null."""
    if isinstance(value, np.ndarray):
        return np.where(np.isfinite(value), value.astype(object), None).tolist()  # type: ignore[call-overload]
    if is_dataclass(value):
        return _plain(vars(value))
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, np.generic):
        return _plain(value.item())
    return None if isinstance(value, float) and not np.isfinite(value) else value
