"""The cache, on a small package of its own that is run in fresh processes."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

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
def run(monkeypatch):
    Path("simstudy/numerics").mkdir(parents=True)
    for name in ("jit.py", "cache.py"):
        shutil.copy(ROOT / "simstudy/numerics" / name, "simstudy/numerics")
    for name, source in {"__init__": "", "callee": CALLEE, "caller": CALLER}.items():
        Path(f"simstudy/{name}.py").write_text(source)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(Path("cache").resolve()))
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
