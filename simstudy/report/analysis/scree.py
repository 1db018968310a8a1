"""What a scree plot shows, on the page and in print."""

from dataclasses import dataclass

import numpy as np

from simstudy.analysis.result import Analysis
from simstudy.report.analysis.sentences import rule_title
from simstudy.retention import Parallel


@dataclass(frozen=True, eq=False)
class Scree:
    """The leading eigenvalues. If parallel analysis gave an answer: its `threshold`, what that is
    (`criterion`), and the `band` that holds the middle 95% of its draws."""

    eigenvalues: np.ndarray
    threshold: np.ndarray | None = None
    criterion: str = ""
    band: np.ndarray | None = None


def scree_of(analysis: Analysis) -> Scree | None:
    if analysis.eigenvalues is None:
        return None
    shown = min(analysis.items, max(15, analysis.dimensions + 5))
    for answer in analysis.answers:
        rule, decision = answer.rule, answer.decision
        if (
            type(rule) is Parallel
            and decision
            and decision.draws is not None
            and decision.threshold is not None
        ):
            shown = min(shown, len(decision.threshold))
            band = np.percentile(decision.draws[:, :shown], [2.5, 97.5], axis=0)
            return Scree(analysis.eigenvalues[:shown], decision.threshold[:shown], rule_title(answer), band)
    return Scree(analysis.eigenvalues[:shown])
