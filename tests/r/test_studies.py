"""Methods in R within whole studies and analyses, and the life of their processes."""

import json
import os
import signal
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal

import simstudy
from simstudy.numerics.work import Work
from simstudy.r import session
from simstudy.retention import RULES
from support import (
    ROOT,
    blocks,
    config,
    factor_config,
    invoke,
    needs_r,
    ratings,
    run,
    start,
    wait_until,
    write_config,
)

pytestmark = needs_r
posix_only = pytest.mark.skipif(os.name != "posix", reason="it sends signals")

IN_R = """
above <- function(evidence, limit = 1) sum(evidence$eigenvalues > limit)
first_row <- function(evidence) sum(evidence$responses[1, ] > 0, na.rm = TRUE)
ridge <- function(r) {
  shift <- -min(eigen(r)$values)
  (r + shift * diag(nrow(r))) / (1 + shift)
}
stretched <- function(x) {
  r <- pmin(1.5 * cor(x), 1)
  pmax(r, -1)
}
drawing <- function(evidence) {
  if (file.exists("gate") && length(list.files("out/rows", "^[0-9]", recursive = TRUE))) busy()
  sum(evidence$eigenvalues > runif(1, 0.5, 2))
}
busy <- function(evidence) {
  system("sleep 600", wait = FALSE)
  file.create(paste0("busy-", Sys.getpid()))
  repeat NULL
}
"""
IN_PYTHON = """
import random
import numpy as np

def above(evidence, limit=1):
    return int((evidence.eigenvalues > limit).sum())

def first_row(evidence):
    return int((evidence.responses[0] > 0).sum())

def ridge(r):
    shift = -np.linalg.eigvalsh(r)[0]
    return (r + shift * np.eye(len(r))) / (1 + shift)

def stretched(x):
    return np.clip(1.5 * np.corrcoef(x.T), -1, 1)

def drawing(evidence):
    return above(evidence, np.random.uniform(0.5, 1) + random.random())
"""
# The design and population of the study that must give the same rows however it is run.
DATA_SETS = factor_config() | {
    "design": {"persons": [60, 70, 80], "k": [1, 2]},
    "population": {
        "data": str(ROOT / "examples/wellbeing.csv"),
        "scales": str(ROOT / "examples/wellbeing.yaml"),
        "factors": "$k",
        "items_per_factor": 5,
    },
}


@pytest.fixture(autouse=True)
def files():
    session.end_r()
    Path("twin.R").write_text(IN_R)
    Path("twin.py").write_text(IN_PYTHON)


def both_languages():
    return DATA_SETS | {"analysis": {"rules": ["twin.R:drawing", "twin:drawing"]}}


def with_options(name):
    return {"method": name, "options": {"limit": 1.3}}


def running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def r_processes():
    found = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found += [child] if "serve.R" in " ".join(child.cmdline()) else []
    return found


def busy_r():
    return [psutil.Process(int(file.name.removeprefix("busy-"))) for file in Path().glob("busy-*")]


def test_the_same_methods_in_both_languages_agree_on_every_data_set():
    frames = []
    for prefix in ("twin.R:", "twin:"):
        analysis = {
            "estimators": ["tetrachoric", f"{prefix}stretched"],
            "smoothers": ["none", f"{prefix}ridge"],
            "rules": [with_options(f"{prefix}above"), f"{prefix}first_row"],
        }
        study = config(analysis=analysis, measures="correlation_rmse")
        rows = simstudy.load(simstudy.run(study, prefix[:-1] + "-out", jobs=1))
        for kind in ("estimator", "smoother", "rule"):
            rows[kind] = rows[kind].astype(str).str.removeprefix(prefix)
        keys = ["condition", "replication", "estimator", "smoother", "rule"]
        frames.append(rows.sort_values(keys, ignore_index=True))
    assert_frame_equal(*frames, rtol=1e-9)
    assert rows["dimensions"].nunique() > 5 and rows.groupby("estimator")["indefinite"].any().all()
    lacks_matrix = rows["indefinite"] & (rows["smoother"] == "none") & (rows["rule"] == "above")
    assert rows["error"].notna().equals(lacks_matrix) and not r_processes()


@posix_only
def test_rows_are_the_same_on_one_worker_on_two_in_shards_and_after_a_kill():
    study = write_config(both_languages())
    whole = simstudy.load(simstudy.run(study, "one", jobs=1))
    assert whole["error"].isna().all() and (whole.groupby("rule")["dimensions"].nunique() > 2).all()
    assert_frame_equal(simstudy.load(simstudy.run(study, "two", jobs=2)), whole)

    shards = [simstudy.run(study, f"shard-{k}", jobs=1, shard=f"{k}/2") for k in (1, 2)]
    invoke("merge", *shards, "--out", "merged")
    assert_frame_equal(simstudy.load("merged"), whole)

    Path("gate").touch()
    parent = start("run", study, "--out", "out", "--jobs", 1)
    wait_until(lambda: busy_r() or parent.poll() is not None, "a busy R")
    family = psutil.Process(parent.pid).children(recursive=True)
    parent.kill()
    parent.communicate(timeout=60)
    wait_until(lambda: not any(map(running, family)), "R to end", 30)
    assert 0 < len(blocks("out")) < len(blocks("one"))
    Path("gate").unlink()
    assert_frame_equal(simstudy.load(simstudy.run(study, "out", jobs=1)), whole)


@posix_only
@pytest.mark.parametrize(("jobs", "victim"), [(1, "ctrl-c"), (2, "ctrl-c"), (1, "parent")])
def test_no_busy_r_outlives_the_run(jobs, victim):
    Path("scratch").mkdir()
    study = write_config(config(analysis={"rules": "twin.R:busy"}))
    parent = start("run", study, "--jobs", jobs, env=os.environ | {"TMPDIR": str(Path("scratch").resolve())})
    try:
        wait_until(lambda: len(busy_r()) == jobs or parent.poll() is not None, "a busy R")
        processes = busy_r()
        assert len(r_processes()) == 2 * jobs  # each with its keeper
        if victim == "ctrl-c":
            os.killpg(parent.pid, signal.SIGINT)
            messages = parent.communicate(timeout=60)[1]
            assert parent.returncode == 130 and "Traceback" not in messages
        else:
            parent.kill()
        wait_until(lambda: not any(map(running, processes)), "R to end", 30)
    finally:
        parent.kill()
        parent.communicate(timeout=60)  # returns only once R's `sleep` has let go of the pipe
    wait_until(lambda: not list(Path("scratch").glob("simstudy-r-*")), "R's files to go", 30)


@posix_only
def test_nothing_is_left_if_the_keeper_is_killed_with_r():
    Path("leaving.R").write_text("""
        f <- function(x) {
          writeLines(tempdir(), "scratch")
          as.numeric(system("sleep 600 > /dev/null 2>&1 & echo $!", intern = TRUE))
        }""")
    orphan = psutil.Process(RULES.build("leaving.R:f").r_function(0, seed=1))
    scratch = Path(Path("scratch").read_text().strip())
    assert running(orphan) and scratch.exists()
    for process in r_processes():
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until(lambda: not running(orphan) and not scratch.exists(), "R's process and files to go", 30)


@posix_only
def test_ctrl_c_ends_threads_that_are_in_r_or_wait_for_it():
    rule = RULES.build("twin.R:busy")

    def part(number):
        if number == 0:
            wait_until(busy_r, "a busy R")
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        else:
            rule.r_function(0, seed=number)

    with pytest.raises(KeyboardInterrupt):
        Work(threads=3).map(part, range(6))
    assert len(list(Path().glob("busy-*"))) == 1 and not r_processes()
    assert RULES.build("twin.R:ridge").r_function(np.eye(2) - 2, seed=1).shape == (2, 2)


def test_an_edit_in_mid_run_has_no_effect_and_then_stops_the_study():
    Path("study").mkdir()
    Path("study/helper.R").write_text("answer <- 1")
    Path("study/editing.R").write_text("""
        source("helper.R")
        f <- function(evidence) {
          if (dir.create("edited", showWarnings = FALSE)) { cat("answer <- 2", file = "helper.R"); quit() }
          answer + 0 * stats::runif(1)
        }""")
    study = write_config(config(analysis={"rules": "editing.R:f"}, replications=2), "study/study.yaml")
    assert set(simstudy.load(simstudy.run(study, "out", jobs=1))["dimensions"].dropna()) == {1}
    (environment,) = json.loads(Path("out/manifest.json").read_text())["environments"]
    assert environment["R"] == environment["R package stats"] and environment["R"][0].isdigit()
    assert "editing.R:f.version" in invoke("run", study, "--out", "out", status=2).stderr
    Path("study/helper.R").write_text("answer <- 1  # as it was")
    invoke("replay", "out", "items=6", "correlation=1", "--code", "study", "--out", "again")
    assert "editing.R:f" in Path("again/decisions.csv").read_text()


def test_a_stored_study_opens_without_r(monkeypatch):
    Path("my methods").mkdir()
    Path("twin.R").rename("my methods/twin.R")
    run(config(analysis={"rules": "my methods/twin.R:above"}))
    monkeypatch.setenv("SIMSTUDY_RSCRIPT", "nowhere")
    for command in (["tables"], ["status"], ["report"], ["merge", "--out", "merged"]):
        invoke(*command, "out")
    assert "--code" in invoke("replay", "out", "items=6", "correlation=1").stderr


def test_a_smoother_that_never_worked_is_blamed_and_not_the_rule_that_read_its_matrix():
    Path("broken.R").write_text("f <- function(r) stop('oops')")
    study = config(analysis={"smoothers": "broken.R:f", "rules": "twin.R:above"})
    assert "broken.R:f never worked: broken.R:f raised an error: oops" in run(study, status=3).stderr


def test_the_threads_of_a_dask_worker_share_one_r_which_ends_with_the_run():
    study = DATA_SETS | {"analysis": {"rules": "twin.R:drawing"}}
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster, Client(cluster):
        rows = simstudy.load(simstudy.run(study, "out", scheduler=cluster.scheduler_address))
        assert not r_processes()
    assert_frame_equal(rows, simstudy.load(simstudy.run(study, "local", jobs=1)))


def test_an_idle_r_ends_by_itself(monkeypatch):
    RULES.build("twin.R:above")
    assert r_processes()
    monkeypatch.setattr(session, "IDLE_SECONDS", 0)
    wait_until(lambda: not r_processes(), "R to end", 30)


def test_analyze_takes_all_three_kinds(monkeypatch):
    monkeypatch.syspath_prepend(Path().resolve())
    ratings().to_csv("data.csv", index=False)
    results = []
    for prefix in ("twin.R:", "twin:"):
        methods = ["--rule", f"{prefix}above,limit=0.2,label=mine", "--smoother", f"{prefix}ridge"]
        methods += ["--estimator", f"{prefix}stretched", "--rules", f"{prefix}first_row"]
        options = ["--draws", 20, "--bootstrap", 20, "--factors", 2, "--export", f"{prefix[:-1]}-export"]
        printed = invoke("analyze", "data.csv", "--json", *methods, *options).stdout
        results.append(json.loads(printed.replace(prefix, "")))
    in_r, in_python = results
    assert in_r["dimensions"] == in_python["dimensions"] and in_r["bootstrap"] == in_python["bootstrap"]
    assert in_r["eigenvalues"] == pytest.approx(in_python["eigenvalues"])
    assert ", R 4." in Path("twin.R-export/methods.txt").read_text(encoding="utf-8") and not r_processes()
