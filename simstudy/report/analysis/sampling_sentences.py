"""What is said of a sample's weights and clusters."""

from simstudy.analysis.confirmation import Confirmation
from simstudy.analysis.sampling import SampleSize, Sampling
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


def size_note(size: SampleSize) -> str:
    """A table's N, with any weights, clusters and effective size."""
    design = ["weighted"] if size.weighted else []
    design += [f"in {size.clusters:,} clusters"] if size.clusters else []
    if not design and size.effective == size.persons:
        return f"N = {size.persons:,}."
    remarks = filter(None, [", ".join(design), f"effective N = {size.effective:,}"])
    return f"N = {size.persons:,} ({'; '.join(remarks)})."


def rmsea_lines(confirmation: Confirmation) -> list[str]:
    """What goes with the RMSEA of a weighted or clustered sample."""
    if (rmsea := confirmation.effective_rmsea) is None:
        return []
    return [
        "As in lavaan, RMSEA and its interval count all persons, so weights and clusters make them too "
        f"small. At the effective size, this model's RMSEA is {rmsea:.3f}."
    ]


def method_lines(sampling: Sampling, modelled: SampleSize, works: Bibliography) -> list[str]:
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
    size = f"{sampling.effective_persons:,} persons"
    if modelled.effective != sampling.effective_persons:
        size += f" ({modelled.effective:,} without those whom the models left out)"
    lines.append(
        f"The numbers of dimensions were judged at the effective size of {size}, and standard errors and "
        f"tests of fit were taken from the {units}."
    )
    return lines
