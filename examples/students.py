"""The source of students.csv. Nobody answered this survey: the responses are simulated.

The file is laid out like a Qualtrics export with choice text. It has three scales of five items, with the
faults of a real survey: five items are worded in reverse, Q3_5 is weak, some persons prefer not to say, and
some tick one answer throughout. Online students feel less belonging, and every item is fair to them.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

PERSONS, CARELESS = 400, 12
UNANSWERED = 0.01  # the share of blanks, and again of "Prefer not to say"
ONLINE_SHIFT = -0.4  # of belonging, in SDs
LABELS = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]
QUESTION = "How much do you agree?"
# Each statement has its loading. The scales are belonging, test anxiety and procrastination.
SCALES = [
    {
        "I feel at home at this university": 0.80,
        "Other students accept me": 0.70,
        "I feel like an outsider here": -0.70,
        "I have someone to study with": 0.60,
        "Nobody would notice if I left": -0.65,
    },
    {
        "I worry for days before an exam": 0.80,
        "I stay calm during exams": -0.70,
        "My mind goes blank in exams": 0.65,
        "My heart races when a test begins": 0.75,
        "I sleep well before an exam": -0.60,
    },
    {
        "I put off starting my essays": 0.80,
        "I study at the last minute": 0.75,
        "I keep to my study plan": -0.70,
        "I hand in my work late": 0.65,
        "I prefer to study in the evening": 0.20,
    },
]
CORRELATIONS = [[1, -0.3, -0.2], [-0.3, 1, 0.3], [-0.2, 0.3, 1]]

rng = np.random.default_rng(1)
online = rng.random(PERSONS) < 0.4
traits = rng.multivariate_normal(np.zeros(len(SCALES)), CORRELATIONS, PERSONS, method="cholesky")
traits[online, 0] += ONLINE_SHIFT
careless = rng.choice(PERSONS, CARELESS, replace=False)
their_answers = rng.choice(["Agree", "Strongly agree"], CARELESS)

seconds = rng.integers(150, 600, PERSONS)
seconds[careless] = rng.integers(30, 60, CARELESS)
start = pd.Timestamp("2025-03-03 09:00") + pd.to_timedelta(rng.integers(60, 3000, PERSONS).cumsum(), "s")
# A column's name, its text in the second row, and its cells.
columns = [
    ("StartDate", "Start Date", start),
    ("EndDate", "End Date", start + pd.to_timedelta(seconds, "s")),
    ("Progress", "Progress", 100),
    ("Duration (in seconds)", "Duration (in seconds)", seconds),
    ("Finished", "Finished", "True"),
    ("ResponseId", "Response ID", [f"R_{number:08X}" for number in rng.integers(16**8, size=PERSONS)]),
    ("Age", "How old are you?", 18 + rng.poisson(3, PERSONS)),
    ("Mode", "How do you study?", np.where(online, "Online", "Campus")),
]
for scale, statements in enumerate(SCALES):
    for item, (statement, loading) in enumerate(statements.items()):
        latent = loading * traits[:, scale] + np.sqrt(1 - loading**2) * rng.standard_normal(PERSONS)
        thresholds = np.array([-1.3, -0.5, 0.3, 1.2]) + rng.uniform(-0.3, 0.3)
        answers = np.array(LABELS)[np.digitize(latent, thresholds)]
        answers[rng.random(PERSONS) < UNANSWERED] = ""
        answers[rng.random(PERSONS) < UNANSWERED] = "Prefer not to say"
        answers[careless] = their_answers
        columns.append((f"Q{scale + 1}_{item + 1}", f"{QUESTION} - {statement}", answers))

export = pd.DataFrame({(name, text, json.dumps({"ImportId": name})): cells for name, text, cells in columns})
export.to_csv(Path(__file__).with_suffix(".csv"), index=False, lineterminator="\n")
