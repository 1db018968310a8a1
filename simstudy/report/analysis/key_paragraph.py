"""The confirmatory model and the advice on scores, in the words of a manuscript."""

import numpy as np

from simstudy.analysis.confirmation import Confirmation
from simstudy.analysis.hierarchy import USABLE, Hierarchy
from simstudy.analysis.result import Analysis
from simstudy.errors import counted
from simstudy.fitting.confirmatory.indices import FitIndices
from simstudy.models.confirmatory import FORM_TITLES
from simstudy.report.analysis import key_sentences
from simstudy.report.analysis.references import Bibliography
from simstudy.report.analysis.sampling_sentences import rmsea_lines
from simstudy.report.analysis.score_sentences import bound_lines, miskeyed
from simstudy.report.analysis.words import LISTED, joined, span

_OMISSIONS_NAMED = 3
_ESTIMATORS = {
    "WLSMV": (
        "diagonally weighted least squares on polychoric correlations, with a scaled and shifted test",
        "Muthén (1984); Asparouhov & Muthén (2010)",
    ),
    "MLM": ("maximum likelihood, with robust errors and a scaled test", "Satorra & Bentler (1994)"),
    "ML": ("maximum likelihood, which assumes normal responses", ""),
}


def confirmation_paragraph(analysis: Analysis, confirmation: Confirmation, works: Bibliography) -> list[str]:
    key, (method, citation) = confirmation.key, _ESTIMATORS[confirmation.estimator]
    lines = []
    if holdout := analysis.holdout:
        units = "clusters" if analysis.sampling and analysis.sampling.cluster else "persons"
        lines.append(
            f"We split the {units} at random. One half ({holdout.explored:,} persons) showed "
            f"{counted(holdout.dimensions, 'dimension')}, and we assigned each item to the factor on which "
            f"it loaded most there. We tested that key on the other half ({holdout.confirmed:,} persons)."
        )
    pairs = f" and {counted(len(key.dependent), 'dependent pair')}" if key.dependent else ""
    lines.append(
        f"We fitted a confirmatory {key_sentences.model_title(confirmation)} of "
        f"{counted(len(key.scales), 'scale')} ({joined(key.scales, LISTED)}){pairs} by {method}"
        f"{works.cite(citation, confirmation.estimator)}."
    )
    if result := confirmation.result:
        loadings = np.abs(result.loadings[result.loading_errors > 0]).tolist()
        lines += [
            f"Its fit was {_fit(result.indices)}."
            if result.indices.df
            else "It had no degree of freedom to test.",
            *rmsea_lines(confirmation),
            *key_sentences.small_sample_lines(confirmation),
            f"The standardised loadings were {span(loadings)} in absolute value.",
            *key_sentences.pair_lines(confirmation, LISTED),
        ]
    else:
        lines.append(f"Its solution was {confirmation.status}, and is not reported: {confirmation.reason}.")
    if cutoffs := confirmation.cutoffs:
        cited = works.cite("McNeish & Wolf (2023)", f"{cutoffs.replications} samples a level")
        sample = "a simple random sample of the effective size" if analysis.sampling else "sample"
        lines.append(
            f"We simulated cutoffs for this model and {sample}, from normal latent responses{cited}."
        )
        lines += [key_sentences.cutoff_line(cutoffs), *key_sentences.failed_sample_lines(cutoffs)]
    lines += [
        f"The {FORM_TITLES[form]} model had {_fit(attempt.fit)}."
        for form, attempt in confirmation.alternatives.items()
        if attempt.fit and attempt.fit.df
    ]
    return [
        *lines,
        *key_sentences.rival_lines(confirmation),
        *key_sentences.fault_lines(confirmation, LISTED),
        *key_sentences.omission_lines(confirmation, _OMISSIONS_NAMED),
    ]


def _fit(fit: FitIndices) -> str:
    tli = "" if fit.tli is None else f"TLI = {fit.tli:.3f}, "
    return (
        f"{key_sentences.chi_square(fit)}, CFI = {fit.cfi:.3f}, {tli}RMSEA = {fit.rmsea:.3f} (90% interval "
        f"{fit.rmsea_lower:.3f} to {fit.rmsea_upper:.3f}), SRMR = {fit.srmr:.3f}"
    )


def scores_paragraph(analysis: Analysis, works: Bibliography) -> list[str]:
    lines = _reliability(analysis, works)
    if miskeyed(analysis):
        lines.append("These sums hold items that run against their key.")
    elif (hierarchy := analysis.hierarchy) and hierarchy.added_value:
        lines += _hierarchy(hierarchy, works)
    return lines


def _reliability(analysis: Analysis, works: Bibliography) -> list[str]:
    scales = [scale for scale in analysis.reliability if scale.alpha is not None]
    if not scales:
        return []
    fit = analysis.scoring.fit
    omega = works.cite("Green & Yang (2009)" if fit and not fit.model.continuous.all() else "McDonald (1999)")
    items = "each scale's items, as keyed"
    if not analysis.scoring.keyed:
        items = "the items that load most on each factor, with negatively loading items reversed"
    method = f"Alpha{works.cite('Cronbach (1951)')} and omega total{omega} are for the sum of {items}."
    if analysis.codes is None:
        method += " They are standardised, as they come from a matrix."
    whole = ", ".join(f"{_both(s.alpha, s.omega)} for {s.factor} ({len(s.items)} items)" for s in scales)
    taken = ", ".join(
        f"{_both(part.alpha, part.omega)} for {scale.factor} ({part.items:.0f} items)"
        for scale in scales
        if (part := scale.as_answered)
    )
    if not taken:
        return [method, f"Alpha and omega were {whole}."]
    return [
        method,
        f"For the items that each person answered, alpha and omega were on average {taken}.",
        f"For a person who answered every item they would be {whole}.",
    ]


def _both(alpha: float | None, omega: float | None) -> str:
    return f"{alpha:.2f} (no omega)" if omega is None else f"{alpha:.2f} and {omega:.2f}"


def _hierarchy(hierarchy: Hierarchy, works: Bibliography) -> list[str]:
    source = "the key's scales" if hierarchy.source == "key" else "the exploratory factors"
    adding = joined(hierarchy.subscales, LISTED) or "No subscale"
    poor = [each.scale for each in hierarchy.added_value if each.total < each.own < USABLE]
    # Two factors have one correlation, which cannot determine two loadings.
    equally = ", on which both load equally," if len(hierarchy.added_value) == 2 else ""
    turned = f", with {joined(hierarchy.reversed, LISTED)} turned round" if hierarchy.reversed else ""
    return [
        f"A general factor behind {source}{works.cite('Schmid & Leiman (1957)')}{equally} explained "
        f"{hierarchy.ecv:.2f} of the common variance, with {hierarchy.puc:.0%} of the correlations "
        f"uncontaminated, and omega hierarchical of the total was {hierarchy.omega_hierarchical:.2f}{turned}"
        f"{works.cite('Rodriguez, Reise & Haviland (2016)')}.",
        *bound_lines(hierarchy, LISTED),
        f"{adding} had added value{works.cite('Haberman (2008)')}.",
        *([f"Even so, the sum of {joined(poor, LISTED)} was mostly error."] if poor else []),
        f"These figures {'support' if hierarchy.total else 'do not support'} one total score.",
    ]
