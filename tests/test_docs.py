"""Each page's examples run as written, in order, and its links lead somewhere.

A block that opens with `# name.ext` is a file. A comment above a block can say `not run`, that its
command is `refused`, or that it holds lines of the last command's `output`.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, require_r_package

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- (not run|refused|output)[^\n]*-->\n)?```(\w+)\n(.*?)```", re.DOTALL)
RUNNERS = {"sh": ["bash", "-e", "-c"], "python": [sys.executable, "-c"]}
BAD_INPUT = 2  # the exit status


def blocks(page):
    return [block for block in BLOCK.findall(page.read_text(encoding="utf-8")) if block[0] != "not run"]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if any(b[1] in RUNNERS for b in blocks(p))], ids=lambda p: p.name
)
def test_examples_run(page):
    if page.name == "r.md":
        require_r_package("psych")
    for folder in ("examples", "configs"):
        shutil.copytree(ROOT / folder, folder)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = []
    for mark, language, text in blocks(page):
        if file := re.match(r"# ([\w-]+\.\w+)\n", text):
            Path(file[1]).write_text(text)
        elif mark == "output":
            assert [line for line in text.splitlines() if line != "..." and line not in printed] == []
        elif language in RUNNERS:
            result = subprocess.run(
                [*RUNNERS[language], text], capture_output=True, text=True, env=environment
            )
            refused = mark == "refused"
            assert result.returncode == (BAD_INPUT if refused else 0), text + result.stderr
            printed = (result.stderr if refused else result.stdout).splitlines()


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
