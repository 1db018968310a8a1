"""The time of the rule `major` on one core: over the paper's design, and on one large data set.

python benchmarks/verdict.py
"""

import resource
import sys

import numpy as np
from common import CONFIGS, simulated, timed
from threadpoolctl import threadpool_limits

from simstudy.config.loading import load_request
from simstudy.evidence import Evidence
from simstudy.responses import Responses
from simstudy.retention import Major
from simstudy.study.replicate import Block


def over_the_papers_design() -> None:
    config = load_request(CONFIGS / "rules.yaml").config
    blocks = [Block.of(config, condition, (), range(1, 4)) for condition in config.design.conditions()]
    data_sets = [evidence for block in blocks for _, evidence in block.data_sets()]
    Major().decide(data_sets.pop())  # loads the kernels
    seconds = []
    while data_sets:
        seconds.append(timed(Major().decide, data_sets.pop())[0])
    print(f"The paper's design: {1000 * np.mean(seconds):.1f} ms a data set, over {len(seconds):,}")


def on_a_large_data_set(categories: int) -> None:
    frame = simulated(10_000, 200, 10, categories)
    responses = Responses(np.ascontiguousarray(frame.to_numpy().T), tuple(frame.columns))
    seconds, decision = timed(Major().decide, Evidence.of(responses, 1, 1))
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(
        f"10,000 x 200, ten dimensions, {categories} categories: found {decision.dimensions} "
        f"in {seconds:.1f} s; the process peaked at {peak_mb:.0f} MB"
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        over_the_papers_design()
        on_a_large_data_set(2)
        on_a_large_data_set(5)
