"""Time each step of one replication."""

from common import timed

from simstudy.numerics.eigen import eigenpairs
from simstudy.study.replicate import Block


def our_steps(block: Block) -> dict[str, float]:
    """Each smoother's time includes the eigenvalues of its result, as on R's side."""
    seconds = {}
    seconds["generate"], (_, pipeline) = timed(next, block.data_sets())
    estimator = block.recipes[0].estimator
    seconds["tetrachoric"], spectrum = timed(pipeline.spectrum, estimator)
    seconds["eigenvalues"], _ = timed(lambda: (spectrum.indefinite, spectrum.values))
    for recipe in block.recipes:
        if spectrum.indefinite and recipe.smoother.repairs:
            seconds[recipe.smoother.name], _ = timed(pipeline.repair, estimator, recipe.smoother)
    seconds["one decomposition"], _ = timed(eigenpairs, spectrum.matrix)
    return seconds
