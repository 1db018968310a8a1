"""Fit the networks to the examples."""

import warnings

import numpy as np
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from simstudy.numerics import seeds
from simstudy.retention.major.network import Network
from training.examples import Examples

_HIDDEN = (48, 24)
_PENALTY = 0.03
# The learning rate, and the passes over the examples at that rate.
_SCHEDULE = {2e-3: 12, 6e-4: 10, 2e-4: 6, 4e-5: 4}


def fit(examples: Examples, members: int, seed: int, jobs: int) -> Network:
    """The average of so many networks."""
    features = examples.features
    mean, sd = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float)
    units = ((features - mean) / sd).astype(np.float32)
    starts = [seeds.derive(seed, "network", member) % 2**32 for member in range(members)]
    fitted = Parallel(jobs)(delayed(_fit_member)(units, examples.answers, start) for start in starts)
    inputs = np.array([features.min(axis=0), features.max(axis=0), mean, sd])
    layers = tuple(np.array(layer) for layer in zip(*fitted, strict=True))
    return Network(tuple(examples.names), inputs, layers)


def _fit_member(units: np.ndarray, answers: np.ndarray, start: int) -> list[np.ndarray]:
    """One network's layers, each with its intercepts as the last row."""
    model = MLPClassifier(
        _HIDDEN, alpha=_PENALTY, batch_size=256, random_state=np.random.RandomState(start), warm_start=True
    )
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for rate, passes in _SCHEDULE.items():
            # Every pass is made: the schedule ends the training, not a pause in its progress.
            model.set_params(learning_rate_init=rate, max_iter=passes, n_iter_no_change=1000)
            model.fit(units, answers)
    return [np.vstack(layer) for layer in zip(model.coefs_, model.intercepts_, strict=True)]
