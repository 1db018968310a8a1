import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.neural_network import MLPClassifier

from simstudy.retention.major.network import FACTORS, GLANCE, STYLES, Network, shipped
from training.__main__ import train
from training.examples import of_factors, of_styles


def test_training_repeats_itself_from_its_seed(tmp_path):
    texts, files = [], (GLANCE, FACTORS, STYLES)
    for seed in ("1", "1", "2"):
        options = ["--seed", seed, "--share", "0.001", "--jobs", "1", "--out", str(tmp_path)]
        assert CliRunner().invoke(train, options, catch_exceptions=False).exit_code == 0
        texts.append([(tmp_path / file.name).read_text() for file in files])
    assert texts[0] == texts[1] != texts[2]
    assert [Network.parse(text).names for text in texts[0]] == [shipped(file).names for file in files]


@pytest.mark.parametrize(
    ("file", "simulate", "share", "loss"),
    # The first question leaves out plain first factors, a quarter of all steps, which would cost nothing.
    [(FACTORS, of_factors, 0.002, 0.25), (STYLES, of_styles, 0.03, 0.2)],
)
def test_the_shipped_weights_still_fit_the_training_populations(file, simulate, share, loss):
    examples = simulate(seed=99, share=share, jobs=1)
    chances = shipped(file).probability(examples.features)
    assert np.isfinite(examples.features).all()
    assert -np.log(np.where(examples.answers, chances, 1 - chances)).mean() < loss
    assert chances.mean() == pytest.approx(examples.answers.mean(), abs=0.02)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_stored_weights_predict_as_scikit_learn_does():
    features = np.random.default_rng(0).normal(size=(200, 3))
    model = MLPClassifier((5, 4), max_iter=50, random_state=0).fit(features, features[:, 0] > features[:, 1])
    layers = tuple(np.vstack(layer)[None] for layer in zip(model.coefs_, model.intercepts_, strict=True))
    network = Network(("a", "b", "c"), np.repeat([[-9.0], [9], [0], [1]], 3, axis=1), layers)
    expected = model.predict_proba(features)[:, 1]
    assert network.probability(features) == pytest.approx(expected)
    assert Network.parse(network.text()).probability(features) == pytest.approx(expected, abs=0.005)
