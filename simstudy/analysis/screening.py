"""What the verdict and the factors allow for: careless persons, selective gaps and wild measurements."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from simstudy.analysis.answers import Answer
from simstudy.analysis.sample import Sample
from simstudy.evidence import Evidence
from simstudy.fitting.screening.persons import NOBODY, Reason
from simstudy.models.screening import read_by_rank, selected, set_aside
from simstudy.retention import Major, Rule


@dataclass(frozen=True)
class Screening:
    """
    Attributes
    ----------
    set_aside, reasons
        The lines of the persons who were left out of the models, and the reason for each.
    with_all_persons
        The verdict with them, if there are any.
    selected_items
        Those that went to persons who were selected by their other responses.
    ranked_items
        The measurements that were read by their ranks.
    """

    set_aside: list[int] = field(default_factory=list)
    reasons: list[Reason] = field(default_factory=list)
    with_all_persons: int | None = None
    selected_items: list[str] = field(default_factory=list)
    ranked_items: list[str] = field(default_factory=list)

    @property
    def counts(self) -> dict[Reason, int]:
        return dict(Counter(self.reasons).most_common())


def modelled(evidence: Evidence, rule: Rule) -> Evidence:
    """The persons of the models, who are those of the verdict."""
    return rule.reads(evidence) if isinstance(rule, Major) else evidence


def after_screening(rule: Rule) -> Rule:
    """The rule for samples from the persons of the models, who have been screened once already."""
    return rule.changed(keep_persons=True) if isinstance(rule, Major) else rule


def screen(evidence: Evidence, fitted: Evidence, sample: Sample, rule: Rule) -> Screening:
    """What was allowed for. `evidence` has all the persons, and `fitted` those of the models."""
    aside = NOBODY if fitted is evidence else set_aside(evidence)
    rows, names = sample.rows[aside.persons], np.array(evidence.names)
    with_all = Answer.of(rule.changed(keep_persons=True), evidence).dimensions if len(rows) else None
    return Screening(
        set_aside=sample.table.lines[rows].tolist(),
        reasons=aside.reasons,
        with_all_persons=with_all,
        selected_items=names[selected(fitted)].tolist(),
        ranked_items=names[read_by_rank(fitted)].tolist(),
    )


def without(sample: Sample, screening: Screening) -> Sample:
    """The sample of the persons who were not set aside."""
    if not screening.set_aside:
        return sample
    kept = np.flatnonzero(~np.isin(sample.table.lines[sample.rows], screening.set_aside))
    responses, scores = sample.responses.take(kept), sample.scores.take(kept)
    return replace(sample, rows=sample.rows[kept], responses=responses, scores=scores)
