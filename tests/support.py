"""Data, configs and ways of running simstudy that the tests share."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner

from simstudy.correlations import Tetrachoric
from simstudy.evidence import Evidence
from simstudy.r.process import find_rscript
from simstudy.responses import Responses
from simstudy_cli.main import cli

ROOT = Path(__file__).resolve().parent.parent
SIMSTUDY = [sys.executable, "-m", "simstudy_cli"]
needs_r = pytest.mark.skipif(not find_rscript(), reason="R is not installed")

# Eight physical measurements of 305 girls: Harman (1976), Modern Factor Analysis, table 2.3.
HARMAN = np.eye(8)
HARMAN[np.triu_indices(8, 1)] = [
    *(0.846, 0.805, 0.859, 0.473, 0.398, 0.301, 0.382, 0.881, 0.826, 0.376, 0.326, 0.277, 0.415, 0.801),
    *(0.380, 0.319, 0.237, 0.345, 0.436, 0.329, 0.327, 0.365, 0.762, 0.730, 0.629, 0.583, 0.577, 0.539),
]
HARMAN = np.maximum(HARMAN, HARMAN.T)


def shared(name):
    """A file of the reference collection, which is not part of the repository."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"the reference file {name} is not beside this checkout")
    return path


def require_r_package(name):
    if not find_rscript() or subprocess.run([find_rscript(), "-e", f"library({name})"]).returncode:
        pytest.skip(f"R or its package {name} is not installed")


def expected(name):
    return json.loads(shared(f"reference/expected/{name}.json").read_text())


def compiled(subroutine):
    """A function that only kernels can call, for a test to call."""
    return numba.njit(lambda *arguments: subroutine(*arguments))


def latent_scores(persons, lengths, correlation=0.3, loading=0.75, seed=0):
    """Normal item scores with one factor per entry of `lengths`, made without simstudy's generator."""
    rng = np.random.default_rng(seed)
    factors = np.sqrt(correlation) * rng.standard_normal((persons, 1))
    factors = factors + np.sqrt(1 - correlation) * rng.standard_normal((persons, len(lengths)))
    common = np.repeat(factors, lengths, axis=1)
    return loading * common + np.sqrt(1 - loading**2) * rng.standard_normal(common.shape)


def frame(values):
    return pd.DataFrame(values, columns=[f"q{n + 1}" for n in range(values.shape[1])])


def binary(persons=300, lengths=(4, 4), spread=0.8, **options):
    scores = latent_scores(persons, lengths, **options)
    return frame((scores > spread * np.sin(np.arange(scores.shape[1]))).astype(int))


def ratings(persons=300, lengths=(4, 4), **options):
    return frame(1 + np.digitize(latent_scores(persons, lengths, **options), [-1.2, -0.4, 0.3, 1.1]))


def responses(data):
    """A frame of codes from 0, with NaN for missing, as the methods take it."""
    return Responses(np.ascontiguousarray(data.fillna(-1).to_numpy(dtype=np.int8).T), tuple(data.columns))


def decide(rule, data, estimator=None, seed=1):
    return rule.answer(Evidence.of(responses(data), seed, seed, estimator=estimator or Tetrachoric()))


def decide_on_matrix(rule, matrix, persons):
    return rule.answer(Evidence.of_matrix(matrix, persons, 1))


def indefinite(size, seed, noise=0.5):
    """Two factors plus symmetric noise, with three items that no correlation matrix could relate so."""
    rng = np.random.default_rng(seed)
    loadings = rng.uniform(-0.7, 0.7, (size, 2))
    matrix = np.triu(np.clip(loadings @ loadings.T + rng.uniform(-noise, noise, (size, size)), -1, 1), 1)
    matrix[0, 1], matrix[0, 2], matrix[1, 2] = rng.uniform(0.6, 0.9, 3) * (1, 1, -1)
    return matrix + matrix.T + np.eye(size)


def scale(median=1.5, sd=1.0):
    return {
        "difficulty": {"uniform": {"mean": 0, "sd": sd}},
        "discrimination": {"lognormal": {"median": median, "sigma": 1}},
    }


COIN_FLIPS = {"method": "parallel", "reference": "coin_flip", "draws": 40, "percentile": 50}


def config(design=None, analysis=None, **changes):
    """A study of four conditions, in which many matrices are indefinite and answers vary."""
    return {
        "name": "tiny",
        "seed": 7,
        "replications": 12,
        "scale_types": {"A": scale(0.5), "B": scale()},
        "design": {"scales": ["A-B"], "persons": [60], "items": [6, 12], "correlation": [0.5, 1.0]}
        | (design or {}),
        "analysis": {"smoothers": ["none", "higham", "bentler_yuan"], "rules": [COIN_FLIPS]}
        | (analysis or {}),
        **changes,
    }


def factor_config(design=None, population=None, **changes):
    """A study of four conditions with a `population` and two factors of its own."""
    return {
        "name": "tiny",
        "seed": 7,
        "replications": 8,
        "design": {"persons": 60, "k": [1, 2], "loading": [0.5, 0.8]} | (design or {}),
        "population": {"factors": "$k", "items_per_factor": 5, "loadings": "$loading", "thresholds": [0.6]}
        | (population or {}),
        "analysis": {"smoothers": ["none", "higham"], "rules": "kaiser"},
        **changes,
    }


def write_config(content, name="study.yaml"):
    Path(name).write_text(content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False))
    return name


def invoke(*arguments, status=0):
    """Run a command in this process, and check its exit status."""
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def refused(*arguments):
    """The message of a command that must end with status 2 and print no result."""
    result = invoke(*arguments, status=2)
    assert result.stdout == ""
    return result.stderr


def run(content, out="out", *options, status=0):
    return invoke("run", write_config(content), "--out", out, "--jobs", 1, *options, status=status)


def analyze_json(path, *options):
    return json.loads(invoke("analyze", path, "--json", "--draws", 40, *options).stdout)


def start(*arguments, **options):
    """A command as a process of its own, in a process group of its own."""
    command = [*SIMSTUDY, *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True, **options)


def blocks(folder):
    return sorted(Path(folder).glob("rows/*/[0-9]*.parquet"))


def snapshot(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def wait_until(condition, what, seconds=180):
    """The deadline only stops a hang; it measures nothing."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
