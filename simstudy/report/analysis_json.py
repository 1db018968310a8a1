"""An analysis as JSON. Matrices are lists of rows, in the order of `item_names`."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from simstudy.analysis.result import Analysis, Answer

_AS_THEY_ARE = """
    dimensions rules persons items item_names dropped_items left_out notes warnings seed estimator zero_cells
    empty_cells correlation indefinite smallest_eigenvalue smoothed eigenvalues variance_explained loadings
    rotated_loadings oblique_loadings component_correlations communalities reproduced residual cutoff
"""


def analysis_json(analysis: Analysis) -> str:
    fields: dict[str, Any] = {name: getattr(analysis, name) for name in _AS_THEY_ARE.split()}
    cuts, kmo, smoothing, outcome = analysis.thresholds, analysis.kmo, analysis.smoothing, analysis.outcome
    binary = analysis.estimator == "tetrachoric"
    fields |= {
        "verdict_rule": analysis.verdict.rule.name,
        "decisions": {answer.rule.name: _decision(answer) for answer in analysis.answers},
        "thresholds": cuts and [own[0] if binary else own for own in cuts.values()],
        "smoothing": smoothing and vars(smoothing) | {"by_item": smoothing.by_item.to_dict()},
        "kmo": kmo.overall,
        "kmo_per_item": kmo.by_item,
        "kmo_matrix": kmo.matrix,
        "kmo_reason": kmo.reason,
        "bartlett": asdict(analysis.bartlett),
        "bartlett_remaining": asdict(analysis.bartlett_remaining),
        "composites": [asdict(composite) for composite in analysis.composites],
        "outliers": analysis.outliers and asdict(analysis.outliers),
        "outcome": outcome
        and {k: v.to_dict("index") if isinstance(v, pd.DataFrame) else v for k, v in vars(outcome).items()},
    }
    lines = (
        f" {json.dumps(name)}: {json.dumps(_plain(value), allow_nan=False)}" for name, value in fields.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}"


def _decision(answer: Answer) -> dict[str, Any]:
    return {
        "dimensions": answer.dimensions,
        "at_limit": bool(answer.decision and answer.decision.at_limit),
        "error": answer.error,
        "options": answer.rule.model_dump(mode="json", exclude={"method", "label"}),
        "statistic": answer.rule.statistic,
        "steps": [asdict(step) for step in answer.steps],
    }


def _plain(value: Any) -> Any:
    """JSON has no NaN, so that becomes null."""
    if isinstance(value, pd.DataFrame | pd.Series | np.ndarray):
        array = np.asarray(value, dtype=float)
        return np.where(np.isfinite(array), array.astype(object), None).tolist()  # type: ignore[call-overload]
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [_plain(entry) for entry in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value
