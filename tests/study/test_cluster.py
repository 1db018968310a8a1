"""A real scheduler and real workers on the loopback interface, each in a folder of its own."""

import json
import pickle
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from distributed import Client
from pandas.testing import assert_frame_equal

import simstudy
from simstudy.config.loading import load_request
from simstudy.populations import Factors
from simstudy.study import cluster, replicate
from support import ROOT, blocks, config, factor_config, run, start, wait_until, write_config

LONG = config({"persons": list(range(60, 80))}, replications=100)


class Processes:
    def __init__(self, folder):
        self.folder, self.started = folder, []
        contact = folder / "scheduler.json"
        options = ("--port", "0", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", contact)
        self.scheduler = self.launch("dask_scheduler", *options)
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"), "the scheduler")
        self.address = json.loads(contact.read_text())["address"]

    def launch(self, module, *options):
        home = self.folder / f"process-{len(self.started)}"
        home.mkdir()
        command = [sys.executable, "-m", f"distributed.cli.{module}", "--host", "127.0.0.1", "--no-dashboard"]
        self.started.append(subprocess.Popen([*command, *options], cwd=home, stderr=subprocess.DEVNULL))
        return self.started[-1]

    def workers(self, count, *options):
        options = (
            self.address,
            "--no-nanny",
            "--nthreads",
            "1",
            "--dashboard-address",
            "127.0.0.1:0",
            *options,
        )
        workers = [self.launch("dask_worker", *options) for _ in range(count)]
        with Client(self.address) as client:
            client.wait_for_workers(count, timeout=180)
        return workers


@pytest.fixture
def dask(tmp_path):
    processes = Processes(tmp_path)
    yield processes
    for process in processes.started:
        process.kill()
        process.wait()


def start_run(dask):
    process = start("run", write_config(LONG), "--out", "out", "--scheduler", dask.address)
    wait_until(lambda: len(blocks("out")) >= 3 or process.poll() is not None, "the first blocks")
    return process


def test_a_worker_killed_in_mid_run_changes_nothing(dask):
    victim, _ = dask.workers(2)
    process = start_run(dask)
    victim.kill()
    assert len(blocks("out")) < 80
    messages = process.communicate(timeout=300)[1]
    assert process.returncode == 0, messages
    assert_frame_equal(simstudy.load("out"), simstudy.load(simstudy.run(LONG, "local", jobs=1)))


def test_a_lost_scheduler_ends_the_run(dask):
    dask.workers(1)
    process = start_run(dask)
    dask.scheduler.kill()
    messages = process.communicate(timeout=300)[1]
    assert process.returncode == 3 and "Lost the scheduler" in messages and "Traceback" not in messages


def test_another_version_on_a_worker_is_refused(dask):
    dask.workers(1, "--preload", "import simstudy; simstudy.__version__ = '0.0.0'")
    assert "simstudy version 0.0.0" in run(config(), "out", "--scheduler", dask.address, status=3).stderr
    assert not Path("out").exists()


def test_another_python_on_a_worker_is_refused(dask):
    dask.workers(1, "--preload", "import platform; platform.python_version = lambda: '3.99.0'")
    assert "it has Python 3.99.0" in run(config(), "out", "--scheduler", dask.address, status=3).stderr


@pytest.mark.parametrize(
    ("owner", "name", "named"), [(replicate, "VERSION", "the generator"), (Factors, "version", "factors")]
)
def test_a_worker_with_another_generator_computes_nothing(monkeypatch, owner, name, named):
    study = load_request(factor_config()).config
    block = replicate.Block.of(study, study.design.conditions()[0], study.recipes, range(1, 2))
    payload = pickle.dumps((block, cluster._expectations(block)))
    assert pickle.loads(cluster.serve(payload)) == block.compute()
    monkeypatch.setattr(owner, name, 99)
    assert f"another version of {named}" in cluster.serve(payload)


def test_a_cluster_without_workers_does_not_hang(dask, monkeypatch):
    monkeypatch.setattr(cluster, "NO_WORKER_SECONDS", 1)
    assert "no worker" in run(config(), "out", "--scheduler", dask.address, status=3).stderr


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held but not listening, so nothing else can be there
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert (
            f"Cannot reach a scheduler at {address}"
            in run(config(), "out", "--scheduler", address, status=3).stderr
        )
    assert not Path("out").exists()


def test_real_data_reach_workers_that_lack_the_file(dask):
    dask.workers(1)
    shutil.copy(ROOT / "examples/wellbeing.csv", "data.csv")
    population = {"data": "data.csv", "scales": {"A": ["mood*"], "B": ["sleep*"]}, "factors": "$k"}
    study = {"name": "real", "seed": 1, "replications": 3, "population": population}
    study |= {"design": {"persons": 80, "k": [1, 2]}, "analysis": {"rules": "map"}}
    there = simstudy.run(study, "there", scheduler=dask.address)
    assert_frame_equal(simstudy.load(there), simstudy.load(simstudy.run(study, "here", jobs=1)))
