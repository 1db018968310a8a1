"""What is said of a sample's weights and clusters."""

from simstudy.analysis.sampling import Sampling
from simstudy.report.analysis.references import Bibliography
from simstudy.report.analysis.words import joined

SIMULATED_AS_SIMPLE = (
    "These are simple random samples, so each size is an effective one: multiply it by the design effect."
)


def worth_line(sampling: Sampling) -> str:
    causes = [f"the weights in {sampling.weights}"] if sampling.weights else []
    causes += [f"the {sampling.clusters:,} clusters of {sampling.cluster}"] if sampling.cluster else []
    return (
        f"With {joined(causes)}, the sample's effective size is {sampling.effective_persons:,} persons "
        f"(a design effect of {sampling.design_effect:.2f} on the correlations)."
    )


def table_note(sampling: Sampling | None) -> str:
    """What follows a table's N. Empty for a simple random sample."""
    if sampling is None:
        return ""
    parts = ["weighted"] if sampling.weights else []
    parts += [f"in {sampling.clusters:,} clusters"] if sampling.cluster else []
    return f" ({', '.join(parts)}; effective N = {sampling.effective_persons:,})"


def method_lines(sampling: Sampling, works: Bibliography) -> list[str]:
    lines = []
    if sampling.weights:
        lines.append(
            f"Persons were weighted by {sampling.weights} in every estimate. The weights had a design effect "
            f"of {sampling.weighting_effect:.2f}{works.cite('Kish (1965)')}."
        )
    if sampling.cluster:
        lines.append(
            f"The persons were in {sampling.clusters:,} clusters ({sampling.cluster}), with a mean design "
            f"effect of {sampling.clustering_effect:.2f} on the items' "
            f"covariances{works.cite('Rao & Scott (1981)')}."
        )
    units = "clusters' sums" if sampling.cluster else "persons' weighted influences"
    lines.append(
        f"The numbers of dimensions were judged at the effective size of {sampling.effective_persons:,} "
        f"persons, and standard errors and tests of fit were taken from the {units}."
    )
    return lines
