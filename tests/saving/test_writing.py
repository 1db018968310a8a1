"""Replacing a file, and knowing one's own."""

import hashlib
import json
import os
import stat
from pathlib import Path

import pytest

from simstudy.errors import InputError
from simstudy.saving.outputs import ExportFolder, refuse_shared_paths
from simstudy.saving.recorded_folder import RecordedFolder
from simstudy.saving.writing import write_atomically

DIGEST = hashlib.sha256(b"old").hexdigest()


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_replaced_file_keeps_its_permissions_but_not_its_time(mode):
    file = Path("scores.csv")
    file.write_text("old")
    file.chmod(mode)
    os.utime(file, (0, 0))
    write_atomically(file, "new")
    assert file.read_text() == "new" and stat.S_IMODE(file.stat().st_mode) == mode
    assert file.stat().st_mtime > 0


def test_a_new_file_has_the_usual_permissions():
    Path("plain").touch()
    write_atomically(Path("new"), "text")
    assert Path("new").stat().st_mode == Path("plain").stat().st_mode


@pytest.mark.parametrize("paths", [("Out", "out/page.html"), ("out/page.html", "Out")])
def test_an_output_inside_another_is_refused_in_any_letter_case(paths):
    with pytest.raises(InputError, match="would both write"):
        refuse_shared_paths([("--scores", Path(paths[0])), ("--report", Path(paths[1]))])


def test_an_export_of_release_0_2_is_recognised():
    Path("items.csv").write_text("old")
    Path(".simstudy-export.json").write_text(json.dumps({"sha256": {"items.csv": [DIGEST]}}))
    ExportFolder(Path(), ["items.csv"], Path("in.csv")).write({"items.csv": b"new"})
    assert Path("items.csv").read_text() == "new"


def test_tables_of_release_0_2_are_recognised():
    Path("summary.csv").write_text("old")
    Path(".written.json").write_text(json.dumps({"summary.csv": [DIGEST[:16]]}))
    RecordedFolder(Path()).replace_all({"summary.csv": "new"})
    assert Path("summary.csv").read_text() == "new"
