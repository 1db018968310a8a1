"""The cache, on a small package of its own that is run in fresh processes."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from simstudy.numerics import jit
from support import ROOT

CALLEE = """
from simstudy.numerics.jit import subroutine

@subroutine
def factor():
    return 2
"""
CALLER = """
from simstudy.callee import factor
from simstudy.numerics.cache import on_first_compile
from simstudy.numerics.jit import kernel

@kernel
def scaled(x):
    return factor() * x

with on_first_compile(lambda: print("compiling", end=" ")):
    print(scaled(10), scaled(0.5), end="")
"""


@pytest.fixture
def package(monkeypatch):
    shutil.copytree(ROOT / "simstudy/numerics", "simstudy/numerics", ignore=lambda *_: ["__pycache__"])
    for name, source in {"__init__": "", "callee": CALLEE, "caller": CALLER}.items():
        Path(f"simstudy/{name}.py").write_text(source)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(Path("cache").resolve()))


@pytest.fixture
def run(package):
    command = [sys.executable, "-B", "-c", "import simstudy.caller"]
    first = subprocess.check_output(command, text=True)
    assert first == "compiling 20 1.0"
    return lambda: subprocess.check_output(command, text=True)


def test_an_edit_to_a_kernel_in_another_file_is_noticed_and_other_edits_are_not(run):
    Path("simstudy/plain.py").write_text("x = 1")
    assert run() == "20 1.0"
    Path("simstudy/callee.py").write_text(CALLEE.replace("2", "4"))
    assert run() == "compiling 40 2.0"
    assert len(list(Path("cache").rglob("*.nbc"))) == 2


def test_another_processor_has_files_of_its_own(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("NUMBA_CPU_NAME", "generic")
        assert run() == "compiling 20 1.0"
    assert run() == "20 1.0"


def test_a_damaged_or_unwritable_file_is_a_miss(run):
    flipped, blocked = Path("cache").rglob("*.nbc")
    content = bytearray(flipped.read_bytes())
    content[len(content) // 2] ^= 1
    flipped.write_bytes(content)
    assert run() == "compiling 20 1.0"
    assert run() == "20 1.0"
    blocked.unlink()
    blocked.mkdir()  # which stops even root from writing there
    assert run() == "compiling 20 1.0"
    assert not list(Path("cache").rglob("*.tmp"))


def after_rename(renames, code="import simstudy.caller"):
    """What `code` prints and warns of, once simstudy's names for some parts of numba lead nowhere.

    The names change on simstudy's side, since numba itself would break without its own.
    """
    for old in renames:
        files = [file for file in Path("simstudy/numerics").glob("*.py") if old in file.read_text()]
        assert files, f"nothing uses {old}"
        for file in files:
            file.write_text(file.read_text().replace(old, f"{old}_gone"))
    done = subprocess.run([sys.executable, "-B", "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout, done.stderr


@pytest.mark.parametrize("name", ["numba.core.caching", "magic_tuple", "rtsys", "load_overload"])
def test_without_a_part_of_the_cache_kernels_are_compiled_anew(package, name):
    printed, warned = after_rename([name])
    assert printed == "compiling 20 1.0"
    assert warned.count("must compile its code again") == 1


def test_no_stale_kernel_runs_when_the_cache_cannot_be_attached(package):
    assert after_rename(['"_cache', "dispatcher._cache"])[0] == "compiling 20 1.0"
    Path("simstudy/callee.py").write_text(CALLEE.replace("2", "4"))
    assert after_rename([])[0] == "compiling 40 2.0"


def test_a_kernel_that_cannot_be_rebuilt_is_compiled(package):
    assert after_rename([".rebuild"]) == ("compiling 20 1.0", "")
    printed, warned = after_rename([])
    assert printed == "compiling 20 1.0"
    assert "must compile its code again" in warned


def test_the_notice_and_the_options_that_only_save_time_may_go(package):
    Path("simstudy/callee.py").write_text(CALLEE.replace("subroutine", "inlined"))
    assert after_rename(["install_listener", "no_cfunc_wrapper", "forceinline"]) == ("20 1.0", "")


def test_without_a_code_generator_kernels_run_as_python(package):
    code = """
import numpy as np
from simstudy.numerics import eigen, lapack
matrix = np.array([[5.0, 3.0], [3.0, 5.0]])
print(*eigen.eigenvalues(matrix).round(9), 16 * lapack.cholesky_each(matrix[None], True)[1][0, 1, 0].round(9))
"""
    printed, warned = after_rename(["get_item_pointer"], code)
    assert printed == "8.0 2.0 -3.0\n"
    assert warned.count("runs as plain Python") == 1


def test_every_code_generator_in_use_is_looked_for():
    source = "".join(
        (ROOT / f"simstudy/numerics/{name}.py").read_text() for name in ("jit", "lanes", "lapack")
    )
    used = set(re.findall(r"\b((?:cgutils|context)\.\w+)\(", source))
    assert {name.replace("context", "base.BaseContext") for name in used} == set(jit._CODE_GENERATORS)
