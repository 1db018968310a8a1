"""Rendered files replace and remove only what simstudy wrote."""

from pathlib import Path

import pytest

from support import config, invoke, run

TABLES = Path("out/tables")


def study(*names, **changes):
    return config(tables={"show": {name: {"rows": "items"} for name in names}}, **changes)


def files():
    return {file.name for file in TABLES.glob("table-*")}


def test_tables_that_the_config_lost_are_removed_unless_they_are_the_users():
    run(study("kept", "lost", "edited"))
    invoke("tables", "out", "--format", "latex")
    invoke("tables", "out")
    (TABLES / "table-mine.txt").write_text("Table mine. By hand")
    (TABLES / "table-edited.tex").write_text("% with my caption")
    run(study("kept"))
    assert "Removed" in invoke("tables", "out").stderr
    assert files() == {"table-kept.txt", "table-kept.tex", "table-mine.txt", "table-edited.tex"}


@pytest.mark.parametrize("rendered_before", [False, True])
@pytest.mark.parametrize(
    ("command", "name"),
    [("tables", "tables/table-one.txt"), ("tables", "tables/summary.csv"), ("report", "report/report.html")],
)
def test_a_file_of_the_users_is_never_replaced(command, name, rendered_before):
    run(study("one"))
    if rendered_before:
        invoke(command, "out")
    file = Path("out", name)
    file.parent.mkdir(exist_ok=True)
    file.write_text("mine")
    assert f"left {file.name} as it is" in invoke(command, "out", status=2).stderr
    assert file.read_text() == "mine"
    if command == "tables":
        file.unlink()
        invoke(command, "out")


def test_without_a_record_tables_are_known_by_their_headings():
    run(study("kept_1", "lost"))
    for style in ("markdown", "csv"):
        invoke("tables", "out", "--format", style)
    before = (TABLES / "table-kept_1.md").read_text()
    (TABLES / "table-copy.md").write_text(before)
    (TABLES / ".written.json").unlink()
    run(study("kept_1", replications=19))
    invoke("tables", "out", "--format", "csv")
    assert files() == {"table-kept_1.md", "table-kept_1.csv", "table-copy.md", "table-lost.csv"}
    assert (TABLES / "table-kept_1.md").read_text() != before


def test_a_refreshed_table_keeps_its_standard_errors():
    run(study("one"))
    invoke("tables", "out", "--format", "latex", "--standard-errors")
    before = (TABLES / "table-one.tex").read_text()
    assert "brackets" not in invoke("tables", "out").stdout and "brackets" in before
    assert (TABLES / "table-one.tex").read_text() == before


@pytest.mark.parametrize(
    ("command", "name"),
    [("tables", "tables/table-one.txt"), ("tables", "tables/summary.csv"), ("report", "report/report.html")],
)
def test_without_a_record_an_edit_is_copied_before_it_is_replaced(command, name):
    run(study("one"))
    invoke(command, "out")
    file = Path("out", name)
    fresh = file.read_bytes()
    for number in (1, 2):
        file.write_bytes(fresh + b"my note %d" % number)
        file.with_name(".written.json").unlink()
        assert f"earlier-{number}" in invoke(command, "out").stderr
        assert file.read_bytes() == fresh
    copies = sorted(file.parent.glob("earlier-*/*"))
    assert [copy.read_bytes() for copy in copies] == [fresh + b"my note 1", fresh + b"my note 2"]


def test_without_a_record_a_removed_table_is_copied_and_an_unchanged_one_is_not():
    run(study("kept", "lost"))
    invoke("tables", "out")
    (TABLES / ".written.json").unlink()
    run(study("kept"))
    invoke("tables", "out")
    assert [copy.name for copy in TABLES.glob("earlier-*/*")] == ["table-lost.txt"]
