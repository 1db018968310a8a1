"""Whether the key fits, in sentences. `most` cuts a list short; None does not."""

from itertools import combinations

from simstudy.analysis.confirmation import Confirmation
from simstudy.analysis.cutoffs import CutoffLevel, Cutoffs
from simstudy.analysis.holdout import Holdout
from simstudy.analysis.scales import SALIENT
from simstudy.errors import counted
from simstudy.fitting.confirmatory.indices import FitIndices
from simstudy.models.confirmatory import FORM_TITLES
from simstudy.report.analysis.sampling_sentences import rmsea_lines
from simstudy.report.analysis.words import SIGNIFICANCE, joined, p_value


def model_title(confirmation: Confirmation) -> str:
    one_factor = len(confirmation.key.scales) == 1 and confirmation.model == "correlated"
    return f"{FORM_TITLES['one' if one_factor else confirmation.model]} model"


def headline(confirmation: Confirmation) -> str:
    fit, subject = confirmation.fit, f"The {model_title(confirmation)}"
    if fit is None:
        return f"{subject} has no result, since its solution is {confirmation.status}: {confirmation.reason}."
    faulty = len({each.item for each in confirmation.item_faults})
    items = f"{counted(faulty, 'item')} {'does' if faulty == 1 else 'do'} not behave as keyed"
    if fit.p_value is None:
        answer, turn = "has no degree of freedom, so its fit cannot be tested", ", and"
    elif fit.p_value >= SIGNIFICANCE:
        answer, turn = f"fits, as far as its test can tell ({chi_square(fit)})", ", but"
    else:
        answer, turn = f"does not fit exactly ({chi_square(fit)})", ", and"
    return f"{subject} {answer}{turn} {items}." if faulty else f"{subject} {answer}."


def chi_square(fit: FitIndices) -> str:
    assert fit.p_value is not None
    return f"chi-square({fit.df:,}) = {fit.chi_square:,.1f}, {p_value(fit.p_value)}"


def holdout_line(holdout: Holdout) -> str:
    return (
        f"The key is that of a random {holdout.explored:,} persons, who show "
        f"{counted(holdout.dimensions, 'dimension')}. It is tested on the other {holdout.confirmed:,}."
    )


def index_lines(confirmation: Confirmation) -> list[str]:
    """What stands for the table of fit where that is not shown."""
    fit = confirmation.fit
    if fit is None or fit.p_value is None:
        return []
    indices = f"CFI is {fit.cfi:.3f}, RMSEA {fit.rmsea:.3f} and SRMR {fit.srmr:.3f}."
    return [indices, *rmsea_lines(confirmation)]


def closest_scale_lines(confirmation: Confirmation) -> list[str]:
    """What stands for the scales' correlations where those are not shown: two may be hardly distinct."""
    result, scales = confirmation.attempts["correlated"].result, confirmation.key.scales
    if result is None or len(scales) < 2:
        return []
    one, other = max(combinations(range(len(scales)), 2), key=lambda pair: abs(result.correlations[pair]))
    size = result.correlations[one, other]
    return [f"The closest scales are {scales[one]} and {scales[other]}, with r = {size:z.2f}."]


def misfit_lines(confirmation: Confirmation) -> list[str]:
    """How bad the misfit is, or how to find out."""
    lines = small_sample_lines(confirmation)
    if confirmation.cutoffs:
        return [*lines, cutoff_line(confirmation.cutoffs)]
    if confirmation.why_no_cutoffs:
        return [*lines, f"There are no cutoffs: {confirmation.why_no_cutoffs}."]
    fit = confirmation.fit
    if fit is None or fit.p_value is None or fit.p_value >= SIGNIFICANCE:
        return []
    return lines or [
        "Few models fit exactly. --cutoffs says how bad this misfit is, which fixed cutoffs cannot."
    ]


def small_sample_lines(confirmation: Confirmation) -> list[str]:
    """A caution, where a rejection may be due to the number of items alone."""
    fit, corrected = confirmation.fit, confirmation.corrected_p_value
    if fit is None or fit.p_value is None or corrected is None:
        return []
    if fit.p_value >= SIGNIFICANCE or corrected < SIGNIFICANCE:
        return []
    return [
        "With so many items for its persons, this test rejects too often. After Bartlett's correction it "
        f"does not reject ({p_value(corrected)})."
    ]


def cutoff_line(cutoffs: Cutoffs) -> str:
    """How bad the misfit is, against the levels of omission, which rise in severity."""
    judged = [level for level in cutoffs.levels if level.passed is not None]
    if not judged:
        return "There are no cutoffs: with this sample, no index can tell this model from a misspecified one."
    first_passed = next((level for level in judged if level.passed), None)
    if first_passed is None:
        degree = "about" if any(judged[-1].verdicts) else "at least"
        return (
            f"The misfit is {degree} as bad as that of {omitted(judged[-1])}, the worst case with a cutoff."
        )
    less = f"less than that of {omitted(first_passed)}"
    if first_passed is not judged[0]:
        return (
            f"The misfit is as bad as that of {omitted(judged[judged.index(first_passed) - 1])}, but {less}."
        )
    if first_passed.level > 1:
        return f"The misfit is {less}. This sample cannot rule out a smaller omission."
    return f"The misfit is small: {less}."


def omitted(level: CutoffLevel) -> str:
    """Such as `2 omitted cross-loadings of 0.16 to 0.53`."""
    absolute = [abs(each.size) for each in level.omitted]
    low, high = f"{min(absolute):.2f}", f"{max(absolute):.2f}"
    sizes = low if low == high else f"{low} to {high}"
    return f"{counted(len(level.omitted), f'omitted {level.omitted[0].kind}')} of {sizes}"


def cutoff_notes(cutoffs: Cutoffs) -> list[str]:
    """What follows the table of cutoffs."""
    meaning = (
        f"Of {cutoffs.replications} samples with the omission, the stated share fail the cutoff, and as many "
        "from the true model pass it."
    )
    return [meaning, *failed_sample_lines(cutoffs)]


def failed_sample_lines(cutoffs: Cutoffs) -> list[str]:
    failed = cutoffs.failed + sum(level.failed for level in cutoffs.levels)
    return [f"{counted(failed, 'sample')} did not converge, which counts as failing."] if failed else []


def fault_lines(confirmation: Confirmation, most: int | None) -> list[str]:
    def having(fault: str) -> list[str]:
        found = (each for each in confirmation.item_faults if each.fault == fault)
        return [
            f"{each.item} (from {each.scale} to {each.belongs_to})"
            if each.belongs_to
            else f"{each.item} ({each.scale})"
            for each in found
        ]

    lists = {
        "Items that belong elsewhere": having("belongs elsewhere"),
        "Items that run against the direction in the key": having("against its key"),
        f"Weak items, with a loading below {SALIENT}": having("weak"),
    }
    return [f"{title}: {joined(items, most)}." for title, items in lists.items() if items]


def omission_lines(confirmation: Confirmation, most: int | None) -> list[str]:
    worst = [
        f"{each.item} {'on' if each.kind == 'cross-loading' else 'with'} {each.other} ({each.size:.2f})"
        for each in confirmation.omissions[:most]
    ]
    return [f"The worst omissions, with their expected sizes: {joined(worst)}."] if worst else []


def pair_lines(confirmation: Confirmation, most: int | None) -> list[str]:
    pairs = [
        f"{pair.first} with {pair.second} {pair.correlation:.2f} (SE {pair.error:.2f})"
        for pair in confirmation.dependent
    ]
    return [f"The dependent pairs' errors correlate: {joined(pairs, most)}."] if pairs else []


def fit_notes(confirmation: Confirmation) -> list[str]:
    """What follows the table of fit."""
    return [*rmsea_lines(confirmation), *rival_lines(confirmation)]


def rival_lines(confirmation: Confirmation) -> list[str]:
    """A sentence for each other form of the model that has no result."""
    return [
        f"The {FORM_TITLES[form]} solution is {attempt.status}: {attempt.reason}."
        for form, attempt in confirmation.alternatives.items()
        if attempt.reason
    ]
