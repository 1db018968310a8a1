"""Time each step of one replication."""

from common import timed

from simstudy.study.replicate import Block


def our_steps(block: Block) -> dict[str, float]:
    """Each step in full. A smoother's time includes the eigenvalues of its result, as on R's side."""
    seconds = {}
    seconds["generate"], (_, evidence) = timed(next, block.data_sets())
    seconds["tetrachoric"], spectrum = timed(getattr, block.recipes[0].view(evidence), "unsmoothed")
    seconds["eigenvalues"], _ = timed(lambda: (spectrum.indefinite, spectrum.values))
    for recipe in block.recipes:
        if spectrum.indefinite and recipe.smoother.repairs:
            seconds[recipe.smoother.name], _ = timed(getattr, recipe.view(evidence), "eigenvalues")
    return seconds
