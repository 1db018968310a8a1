"""The test of a model's fit, and the indices that follow from it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, chndtr, chndtrinc

from simstudy.fitting.confirmatory.criterion import Criterion, Inference

RMSEA_LEVEL = 0.9  # of its interval, as is the custom


@dataclass(frozen=True)
class FitIndices:
    """From the scaled statistic. A model without a degree of freedom has no test, and no index but SRMR."""

    chi_square: float
    df: int
    p_value: float | None
    cfi: float | None
    tli: float | None
    rmsea: float | None
    rmsea_lower: float | None
    rmsea_upper: float | None
    srmr: float


def fit_indices(criterion: Criterion, implied: np.ndarray, inference: Inference, df: int) -> FitIndices:
    residuals = (criterion.observed - implied)[np.tri(len(implied), dtype=bool)]
    residuals = np.pad(residuals[np.isfinite(residuals)], (0, criterion.exact_means))
    srmr = float(np.sqrt(np.square(residuals).mean()))
    baseline = criterion.independence if df else (0.0, 0)
    return indices_of(inference.statistic, df, baseline, criterion.size, inference.interval_scale, srmr)


def indices_of(
    statistic: float,
    df: int,
    independence: tuple[float, int],
    size: float,
    interval_scale: float,
    srmr: float,
) -> FitIndices:
    """`independence` has the statistic and df of the model without factors."""
    if not df:
        return FitIndices(statistic, df, None, None, None, None, None, None, srmr)
    baseline, baseline_df = independence
    excess, baseline_excess = statistic - df, baseline - baseline_df
    tail = (1 - RMSEA_LEVEL) / 2
    return FitIndices(
        chi_square=statistic,
        df=df,
        p_value=float(chdtrc(df, max(statistic, 0.0))),
        cfi=1 - excess / max(excess, baseline_excess) if excess > 0 else 1.0,
        tli=1 - (excess / df) / (baseline_excess / baseline_df) if baseline_excess else None,
        rmsea=float(np.sqrt(max(excess, 0.0) / (df * size))),
        rmsea_lower=_rmsea_bound(statistic * interval_scale, df * interval_scale, size, 1 - tail),
        rmsea_upper=_rmsea_bound(statistic * interval_scale, df * interval_scale, size, tail),
        srmr=srmr,
    )


def _rmsea_bound(statistic: float, scaled_df: float, size: float, chance: float) -> float:
    """The RMSEA at which a statistic as small as this one has that chance."""
    if statistic <= 0 or chndtr(statistic, scaled_df, 0) <= chance:
        return 0.0
    return float(np.sqrt(chndtrinc(statistic, scaled_df, chance) / (scaled_df * size)))
