"""One analysis as a self-contained HTML page."""

import numpy as np
import pandas as pd

from simstudy.analysis.result import Analysis
from simstudy.report import analysis_text as text
from simstudy.report.analysis_plots import heat_maps, scree
from simstudy.report.html import embedded, page, shades


def analysis_page(analysis: Analysis, source: str) -> str:
    outcome, kmo = analysis.outcome, analysis.kmo.by_item
    regressions = (
        [outcome.coefficients, outcome.rotated_coefficients][: analysis.loadings.shape[1]] if outcome else []
    )
    return page(
        "analysis.html",
        title=f"Dimensions of {source}",
        headline=text.headline(analysis),
        warnings=analysis.warnings,
        steps=text.step_rows(analysis.verdict),
        rules=text.rule_rows(analysis),
        data=text.data_lines(analysis),
        scree=embedded(scree(analysis)),
        eigenvalues=text.eigenvalue_rows(analysis, analysis.items),
        loadings=[_shaded(heading, frame) for heading, frame in _loadings(analysis).items()],
        heat_map=embedded(heat_maps(analysis)),
        checks=text.adequacy_lines(analysis) + text.person_lines(analysis),
        kmo=None if kmo is None else text.frame_rows(kmo.to_frame("KMO"), "item"),
        outcome_line=text.outcome_line(analysis),
        outcome=[text.frame_rows(frame, "term", "z.3f") for frame in regressions],
        seed=analysis.seed,
    )


def _loadings(analysis: Analysis) -> dict[str, pd.DataFrame]:
    count = analysis.loadings.shape[1]
    if count < 2:
        return {"Loadings": analysis.loadings.assign(communality=analysis.communalities)} if count else {}
    frames = [analysis.loadings, analysis.rotated_loadings, analysis.oblique_loadings]
    return {
        "Loadings: unrotated (PC), varimax (RC) and promax (OC)": pd.concat(frames, axis=1).assign(
            communality=analysis.communalities
        ),
        "Correlations of the promax components": analysis.component_correlations,
    }


def _shaded(heading: str, frame: pd.DataFrame) -> tuple[str, list[list[str]], list[list[str]]]:
    values = np.where(frame.columns == "communality", np.nan, frame.to_numpy())
    return heading, text.frame_rows(frame, ""), shades(values, -1, 1)
