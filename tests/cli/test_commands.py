import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from simstudy.config.loading import load_request
from simstudy.study.replicate import Block
from simstudy_cli import console
from support import ROOT, SIMSTUDY, config, invoke, refused, run, write_config


@pytest.mark.parametrize("name", [file.stem for file in sorted((ROOT / "configs").glob("*.yaml"))])
def test_init_writes_a_config_with_all_that_it_needs(name):
    invoke("init", name)
    assert load_request(f"{name}.yaml").config.name == name


def test_init_never_replaces_an_edited_file():
    invoke("init", "full")
    invoke("init", "as-printed")
    Path("full.yaml").write_text("edited")
    assert "already exists" in refused("init", "full")
    assert Path("full.yaml").read_text() == "edited"
    assert "Did you mean 'quick'" in refused("init", "quik")


def test_help_loads_no_heavy_library():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *SIMSTUDY[1:], "--help"], capture_output=True, text=True
    )
    assert "analyze" in result.stdout and "click" in result.stderr
    assert not re.search(r"numpy|numba|pandas|pydantic|rich", result.stderr)


def test_an_unexpected_error_is_a_failed_run_and_not_a_disagreement(monkeypatch):
    monkeypatch.delenv("SIMSTUDY_DEBUG", raising=False)
    monkeypatch.setattr(Block, "compute", lambda block: 1 / 0)
    assert "ZeroDivisionError" in run(config(), status=3).stderr


def test_progress_is_plain_lines_off_a_terminal(monkeypatch):
    monkeypatch.setattr(console, "_SECONDS_BETWEEN_LINES", 0)
    result = run(config())
    assert result.stdout == "" and "\x1b" not in result.stderr
    assert re.search(r"Data sets: 24 of 48 \(50%\), .* left", result.stderr)


def test_progress_is_a_bar_on_a_terminal():
    ours, theirs = os.openpty()
    command = [*SIMSTUDY, "run", write_config(config()), "--jobs", "1"]
    with (
        subprocess.Popen(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}),
        open(ours, "rb", 0) as terminal,
    ):
        os.close(theirs)
        shown = b""
        while b"Computed" not in shown:
            shown += terminal.read(4096)
    assert b"48/48" in shown and b"left" in shown
