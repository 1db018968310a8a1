"""Time and memory of one replication of the paper's pipeline, as persons and items grow."""

import tracemalloc

import pandas as pd
from common import full_config
from steps import our_steps
from threadpoolctl import threadpool_limits

from simstudy.config.loading import load_request
from simstudy.study.replicate import Block

SIZES = [(750, 50), (2_500, 50), (7_500, 50), (75_000, 50), (750, 126), (750, 250), (750, 500), (7_500, 500)]
REPLICATIONS = 15


def at_size(persons: int, items: int) -> pd.Series:
    design = {"scales": "D-D", "persons": persons, "items": items, "correlation": 0.4}
    config = load_request(full_config(design=design)).config
    (condition,) = config.design.conditions()
    blocks = [
        Block.of(config, condition, config.recipes, range(n, n + 1)) for n in range(1, REPLICATIONS + 1)
    ]
    row = 1e3 * pd.DataFrame(map(our_steps, blocks)).median()
    tracemalloc.start()  # sees numpy's and numba's arrays alike
    our_steps(blocks[0])
    row["peak MB"] = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return row


if __name__ == "__main__":
    with threadpool_limits(1):
        table = pd.DataFrame({size: at_size(*size) for size in SIZES}).T.rename_axis(["persons", "items"])
    print("Median ms per data set; a smoother's is over the indefinite ones")
    print(table.round(2).to_string())
