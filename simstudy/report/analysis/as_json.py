"""An analysis as JSON. Matrices are lists of rows, in the order of `item_names`."""

import json
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from simstudy.analysis.answers import Answer
from simstudy.analysis.persons import STATISTICS, Outcome
from simstudy.analysis.result import Analysis

_AS_THEY_ARE = """
    dimensions probabilities detectable rules persons items item_names dropped_items left_out codes notes
    warnings seed rotation srmr general_share reliability dependent_pairs dependent_clusters bootstrap
    estimator zero_cells empty_cells indefinite smallest_eigenvalue eigenvalues variance_explained bartlett
    bartlett_remaining composites cutoff outliers
"""
_OF_FACTORS = {"factor_loadings": "loadings", "factor_correlations": "correlations"}
_OF_COMPONENTS = {
    "loadings": "unrotated",
    "rotated_loadings": "varimax",
    "oblique_loadings": "promax",
    "component_correlations": "correlations",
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
        "power": power and {name: value for name, value in vars(power).items() if name != "config"},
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
    return {key: None if part is None else getattr(part, name) for key, name in attributes.items()}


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
    fields = {name: getattr(outcome, name) for name in ("name", "persons", "r_squared", "df")}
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
