"""Real processes, really killed."""

import os
import random
import signal
import time
from pathlib import Path

import psutil
import pytest
from pandas.testing import assert_frame_equal

import simstudy
from support import blocks, config, start, wait_until, write_config

LONG = config({"persons": list(range(60, 80))}, replications=100)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return simstudy.load(simstudy.run(LONG, tmp_path_factory.mktemp("undisturbed"), jobs=1))


def start_and_wait_for_a_block():
    before = len(blocks("out"))
    process = start("run", write_config(LONG), "--out", "out", "--jobs", 2)
    wait_until(lambda: len(blocks("out")) > before, "a block")
    return process, psutil.Process(process.pid).children(recursive=True)


def all_ended(processes):
    def running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(running, processes))


def test_killed_at_random_moments_and_resumed(undisturbed):
    delays, saved = random.Random(0), {}
    for _ in range(3):
        process, children = start_and_wait_for_a_block()
        time.sleep(delays.uniform(0, 0.15))
        process.kill()
        process.communicate()
        wait_until(lambda children=children: all_ended(children), "the workers to leave")
        saved |= {file: file.read_bytes() for file in blocks("out") if file not in saved}
    assert 0 < len(saved) < 80
    assert_frame_equal(simstudy.load(simstudy.run(LONG, "out", jobs=1)), undisturbed)
    assert all(file.read_bytes() == content for file, content in saved.items())


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_an_interrupt_ends_the_workers_and_the_run_resumes(undisturbed, send, number):
    process, children = start_and_wait_for_a_block()
    send(process.pid, number)
    messages = process.communicate()[1]
    assert process.returncode == 130
    assert "Interrupted" in messages and "Traceback" not in messages and "Warning" not in messages
    wait_until(lambda: all_ended(children), "the workers to leave")
    assert_frame_equal(simstudy.load(simstudy.run(LONG, "out", jobs=1)), undisturbed)


def test_a_killed_worker_is_replaced(undisturbed):
    process, children = start_and_wait_for_a_block()
    next(child for child in children if "LokyProcess" in " ".join(child.cmdline())).kill()
    messages = process.communicate()[1]
    assert process.returncode == 0 and "computed again" in messages
    assert_frame_equal(simstudy.load("out"), undisturbed)


def test_a_rule_that_ends_its_process_is_no_success_under_one_job():
    Path("leaver.py").write_text("import os\n\ndef rule(evidence):\n    os._exit(0)\n")
    process = start("run", write_config(config(analysis={"rules": "leaver:rule"})), "--jobs", 1)
    messages = process.communicate()[1]
    assert process.returncode == 3 and "a function of yours ended" in messages and "Traceback" not in messages
