"""Ways to put a table before the reader, and to follow its advice."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from simstudy.errors import InputError
from simstudy.files.items import select_items
from simstudy.files.reading import Reading
from support import invoke, refused

QUICK = ("--json", "--rule", "kaiser", "--rules", "kaiser", "--draws", "20")
FORMATS = ("csv", "xlsx", "sav", "dta", "frame")


def saved(table, kind="csv"):
    """Text is written as it is."""
    if kind == "frame":
        return table
    path = Path(f"my data.{kind}")
    if isinstance(table, str):
        path.write_text(table, encoding="utf-8")
    elif kind == "sav":
        pyreadstat.write_sav(table, path)
    elif kind == "dta":
        table.to_stata(path, write_index=False)
    else:
        (table.to_excel if kind == "xlsx" else table.to_csv)(path, index=False)
    return path


def select(data, **keywords):
    return select_items(data, Reading.of(**keywords))


def refusal(data, **keywords):
    with pytest.raises(InputError) as caught:
        select(data, **keywords)
    return caught.value


def assert_reads_as(data, clean, warned="", **keywords):
    selection = select(data, **keywords)
    items = [item for item in selection.items if len(item.levels) > 1]
    found = pd.DataFrame({item.name: item.values() for item in items}).dropna(how="all")
    assert list(found) == list(clean)
    np.testing.assert_array_equal(found.rank(), clean.dropna(how="all").rank())
    assert [warned in warning for warning in selection.warnings] == ([True] if warned else [])
    return selection


def assert_advice_gives(data, clean, warned="", **keywords):
    error = refusal(data, **keywords)
    assert error.fix, error
    assert_reads_as(data, clean, warned, **keywords | error.fix)
    return error


def assert_leads_to(data, clean, warned="", **keywords):
    """At once, or by the first command. Returns what was said."""
    try:
        select(data, **keywords)
    except InputError:
        return str(assert_advice_gives(data, clean, warned, **keywords))
    return " ".join(assert_reads_as(data, clean, warned, **keywords).notes)


def run_advice(path, *options):
    """The result of the refusal's first command, and that command."""
    lines = refused("analyze", path, *QUICK, *options).splitlines()
    command = lines[lines.index("Run:") + 1].strip()
    return json.loads(invoke(*shlex.split(command)[1:]).stdout), command


def holes(table, share=0.03, seed=1):
    return np.random.default_rng(seed).random(table.shape) < share
