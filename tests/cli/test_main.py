"""What every command shares: advice in flags, and the ways of Windows."""

import os
import re
import subprocess

import click
import pytest

from simstudy.correlations import ESTIMATORS
from simstudy.errors import SPELLING, option
from simstudy.fitting.confirmatory.pattern import FORMS
from simstudy.retention import RULES
from simstudy.smoothers import SMOOTHERS
from simstudy_cli import analyze, main
from simstudy_cli.advice import as_flag, corrected_command
from support import ROOT, SIMSTUDY, binary, invoke, refused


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
    assert re.findall(r"^  ([^\s,]+)", text.split("Other options:")[1], re.MULTILINE) == ["--seed", "-h"]


def test_the_help_cuts_no_command_short_and_explains_every_option():
    assert "..." not in invoke("--help").stdout.split("Commands:")[1]
    for command in main.cli.commands.values():
        for each in command.params:
            if isinstance(each, click.Option):
                assert each.help and not each.help.startswith("[default"), each.opts


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("analyze", [*RULES.members, *ESTIMATORS.members, *FORMS]),
        ("smooth", set(SMOOTHERS.members) - {"none"}),
        ("init", [file.stem for file in (ROOT / "configs").glob("*.yaml")]),
    ],
)
def test_the_help_names_all_that_there_is_to_choose(command, names):
    """The commands list them by hand, since the help must not wait for the library."""
    assert set(names) <= set(re.findall(r"[\w-]+", invoke(command, "--help").stdout))
