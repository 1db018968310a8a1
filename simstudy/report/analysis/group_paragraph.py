"""The comparison of groups, in the words of a manuscript."""

from simstudy.analysis.group_structures import SHUFFLES
from simstudy.analysis.groups import GroupComparison
from simstudy.fitting.invariance.items import FALSE_FLAGS, SMALLEST_DIFFERENCE
from simstudy.models.exploratory import ExploratoryFit
from simstudy.report.analysis import group_sentences
from simstudy.report.analysis.references import Bibliography
from simstudy.report.analysis.words import LISTED, joined


def groups_paragraph(
    comparison: GroupComparison, factors: ExploratoryFit | None, works: Bibliography
) -> list[str]:
    sizes = joined(f"{each.group} (n = {each.persons:,})" for each in comparison.structures)
    lines = [
        f"We compared the groups of {comparison.column}: {sizes}.",
        *comparison.notes,
        group_sentences.verdict_line(comparison, LISTED),
    ]
    if congruence := group_sentences.congruence_lines(comparison, factors.names if factors else [], LISTED):
        lines.append(
            f"We held each group's exploratory loadings against those of {comparison.titles[0]} by Tucker's "
            f"congruence, and did the same after {SHUFFLES} shuffles of the persons among the groups."
        )
    lines += congruence
    if comparison.steps:
        lines += [_steps(comparison, works), group_sentences.tests_line(comparison)]
        lines += group_sentences.step_lines(comparison)
    if comparison.items:
        lines.append(
            "We tested each item's intercept and loadings across the groups by robust score tests, with the "
            "factors' means, variances and correlations free, and with equal error variances for any binary "
            "items. We freed the worst item of each scale and tested again, as long as most of the scale's "
            f"items stayed equal. An item had to be significant at {FALSE_FLAGS:g} after Bonferroni's "
            f"correction, and its expected scores had to differ by a root mean square of "
            f"{SMALLEST_DIFFERENCE:g} SD{works.cite('Nye & Drasgow (2011)')}."
        )
        lines += group_sentences.item_lines(comparison, LISTED)
    return [line for line in (*lines, group_sentences.headline(comparison)) if line]


def _steps(comparison: GroupComparison, works: Bibliography) -> str:
    scales = "the key's scales" if comparison.keyed else "the scales found in these data"
    if comparison.estimator == "WLSMV":
        fitted = f"WLSMV in the delta parameterisation{works.cite('Wu & Estabrook (2016)')}"
        tests = f"scaled and shifted difference tests{works.cite('Satorra (2000)')}"
    else:
        fitted = "robust maximum likelihood (MLM)"
        tests = f"scaled difference tests{works.cite('Satorra & Bentler (2001)')}"
    return f"We fitted {scales} in all groups by {fitted}, and judged each step of invariance by {tests}."
