"""What every command shares: advice in flags, and the ways of Windows."""

import os
import re
import subprocess

import click
import pytest

from simstudy.errors import SPELLING, option
from simstudy_cli import analyze, main
from simstudy_cli.advice import as_flag, corrected_command
from support import SIMSTUDY, binary, invoke, refused


@pytest.mark.parametrize(
    ("keyword", "value", "flag"),
    [("ids", None, "--id"), ("header", False, "--no-header"), ("missing", [-9, 99], "--missing -9,99")],
)
def test_a_keyword_becomes_its_flag(keyword, value, flag):
    assert as_flag(keyword, value) == flag


def test_a_command_leaves_the_library_speaking_python():
    refused("analyze", "absent.csv")
    assert SPELLING.get() is not as_flag and option("missing", [9]) == "missing=[9]"


def test_a_fix_replaces_options_however_they_were_typed():
    typed = ["--missing", "8", "--no-header", "--missing=7", "--columns", "q1", "--", "-d.csv"]
    fixed = corrected_command(analyze.command, typed, {"missing": [7, 8, 9], "header": True, "columns": None})
    assert fixed == "simstudy analyze --missing 7,8,9 --header -- -d.csv"


def test_patterns_are_not_matched_against_files(monkeypatch):
    given = {}
    monkeypatch.setattr(click.Group, "main", lambda _, **keywords: given.update(keywords))
    for module, name in ((main.signal, "signal"), (main.gc, "set_threshold"), (main.atexit, "register")):
        monkeypatch.setattr(module, name, lambda *_: None)
    main.main()
    assert given["windows_expand_args"] is False


def test_redirected_output_keeps_any_letters():
    binary().rename(columns={"q1": "Вопрос"}).to_csv("d.csv", index=False)
    command = [*SIMSTUDY, "analyze", "d.csv", "--rule", "kaiser", "--rules", "kaiser", "--draws", "20"]
    result = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "Вопрос" in result.stdout.decode("utf-8")


def test_the_help_lists_each_option_once_under_its_task():
    text = invoke("analyze", "--help").stdout
    for option_of_analyze in analyze.command.params[1:]:
        assert len(re.findall(rf"^  {option_of_analyze.opts[0]}[ ,]", text, re.MULTILINE)) == 1
    assert text.index("Test your scales:") < text.index("  --cutoffs") < text.index("Groups, surveys")
    assert re.findall(r"^  (--\w+)", text.split("Other options:")[1], re.MULTILINE) == ["--seed"]
