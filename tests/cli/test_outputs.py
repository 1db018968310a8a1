"""No output of analyze or smooth replaces a file of the user's."""

import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from support import HARMAN, SIMSTUDY, binary, invoke, refused, snapshot

QUICK = ("--draws", 20, "--rules", "parallel")


@pytest.fixture(autouse=True)
def inputs():
    binary().to_csv("in.csv", index=False)
    pd.DataFrame(HARMAN, columns=list("abcdefgh")).to_csv("matrix.csv", index=False)


@pytest.mark.parametrize(
    "spelling", ["absent/../{}", "./{}", "here/{}", "soft.csv", "hard.csv", "{}/below.csv"]
)
@pytest.mark.parametrize(
    ("command", "source", "flag"),
    [("analyze", "in.csv", "--scores"), ("analyze", "in.csv", "--study"), ("smooth", "matrix.csv", "--out")],
)
def test_no_spelling_of_the_input_is_written(command, source, flag, spelling):
    Path("here").symlink_to(".")
    Path("soft.csv").symlink_to(source)
    os.link(source, "hard.csv")
    before = Path(source).read_bytes()
    assert "Choose another name" in refused(command, source, flag, spelling.format(source), "--force")
    assert Path(source).read_bytes() == before and not Path("absent").exists()


def test_another_file_is_replaced_only_by_force_however_it_is_spelt():
    Path("notes.csv").write_text("mine")
    Path("link.csv").symlink_to("notes.csv")
    assert "--force" in refused("analyze", "in.csv", "--scores", "absent/../notes.csv")
    assert "--force" in refused("smooth", "matrix.csv", "--out", "absent/../notes.csv")
    assert "link" in refused("analyze", "in.csv", "--scores", "absent/../link.csv", "--force")
    assert Path("notes.csv").read_text() == "mine"


def test_a_report_replaces_only_a_page_of_simstudys():
    Path("page.html").write_text("<!DOCTYPE html><title>My notes on simstudy</title>")
    assert "did not write it" in refused("analyze", "in.csv", "--report", "page.html")
    invoke("analyze", "in.csv", *QUICK, "--report", "page.html", "--force")
    invoke("analyze", "in.csv", *QUICK, "--report", "page.html", "--seed", 77)
    assert "seed 77" in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "options",
    [
        ["--report", "out.html", "--scores", "absent/../out.html"],
        ["--scores", "out", "--study", "out/power.yaml"],
        ["--export", "out", "--scores", "out/items.csv"],
        ["--export", "out", "--study", "out"],
    ],
)
def test_two_outputs_at_one_path_are_refused(options):
    assert "would both write" in refused("analyze", "in.csv", *options, "--force")


def test_files_are_written_even_if_nobody_reads_the_output():
    reader, writer = os.pipe()
    os.close(reader)
    options = ["--scores", "scores.csv", "--report", "page.html", "--json"]
    subprocess.run([*SIMSTUDY, "analyze", "in.csv", *map(str, QUICK), *options], stdout=writer, stderr=writer)
    os.close(writer)
    assert len(pd.read_csv("scores.csv")) == 300 and Path("page.html").exists()


def test_an_export_replaces_its_own_files_and_no_others():
    def export(*options):
        return "analyze", "in.csv", *QUICK, "--export", "paper", *options

    Path("paper").mkdir()
    Path("paper/items.csv").write_text("mine")
    assert "items.csv" in refused(*export("--force"))
    Path("paper/items.csv").rename("paper/draft.txt")
    invoke(*export())
    invoke(*export("--components", 0))
    assert not Path("paper/loadings.csv").exists() and Path("paper/draft.txt").read_text() == "mine"
    with Path("paper/methods.txt").open("a") as file:
        file.write("A sentence of my own.")
    before = snapshot("paper")
    assert "methods.txt" in refused(*export()) and snapshot("paper") == before
