"""The source of wellbeing.csv. Nobody answered this questionnaire: the responses are simulated.

Three correlated scales of five-point ratings, with the faults of a first draft: three items are worded in
reverse, mood6 is weak, stress5 also measures sleep, and sleep1 and sleep2 share their wording.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import simstudy

PERSONS = 600
# On mood, sleep, stress, and the wording that two items share.
LOADINGS = {
    "mood1": (0.80, 0, 0, 0),
    "mood2": (0.75, 0, 0, 0),
    "mood3": (-0.70, 0, 0, 0),
    "mood4": (0.65, 0, 0, 0),
    "mood5": (0.60, 0, 0, 0),
    "mood6": (0.20, 0, 0, 0),
    "sleep1": (0, 0.65, 0, 0.45),
    "sleep2": (0, 0.65, 0, 0.45),
    "sleep3": (0, 0.75, 0, 0),
    "sleep4": (0, -0.70, 0, 0),
    "sleep5": (0, 0.70, 0, 0),
    "sleep6": (0, 0.60, 0, 0),
    "stress1": (0, 0, 0.80, 0),
    "stress2": (0, 0, 0.70, 0),
    "stress3": (0, 0, 0.65, 0),
    "stress4": (0, 0, -0.60, 0),
    "stress5": (0, -0.40, 0.45, 0),
    "stress6": (0, 0, 0.60, 0),
}
CORRELATIONS = [[1, 0.4, -0.5], [0.4, 1, -0.3], [-0.5, -0.3, 1]]

rng = np.random.default_rng(1)
thresholds = np.array([-1.4, -0.5, 0.3, 1.2]) + rng.uniform(-0.4, 0.4, (len(LOADINGS), 1))
model = simstudy.FactorModel(list(LOADINGS.values()), CORRELATIONS, thresholds, dimensions=3, missing=0.01)
ratings = pd.DataFrame(model.sample(PERSONS, rng).as_floats().T + 1, columns=list(LOADINGS), dtype="Int64")
ratings.insert(0, "id", [f"p{number + 1:03}" for number in range(PERSONS)])
ratings.to_csv(Path(__file__).with_suffix(".csv"), index=False, lineterminator="\n")
