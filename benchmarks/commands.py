"""Start-up times, the cache of compiled code under a read-only install, and two workers against one."""

import os
import shutil
import statistics
import tempfile
from pathlib import Path

from common import CONFIGS, SIMSTUDY, command_seconds, measure

import simstudy

REPLICATIONS = 300


def seconds(*arguments: object, **options: object) -> float:
    return command_seconds([*SIMSTUDY, *arguments], **options)


def read_only_install(folder: Path) -> tuple[float, float]:
    """A file where each __pycache__ would go stops even root from writing there."""
    package = folder / "install" / "simstudy"
    shutil.copytree(Path(simstudy.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for init in list(package.rglob("__init__.py")):
        init.with_name("__pycache__").touch()
    options = {"cwd": package.parent, "env": os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}}
    first, second = (seconds("run", CONFIGS / "quick.yaml", "--out", folder / out, **options) for out in "ab")
    if not any((folder / "cache").rglob("*.nbc")):
        raise SystemExit("No compiled code was cached in the user's cache folder.")
    return first, second


def main(folder: Path) -> None:
    print(f"simstudy --help: {statistics.median(seconds('--help') for _ in range(9)):.2f} s")
    quick = [seconds("run", CONFIGS / "quick.yaml", "--out", folder / f"quick{n}") for n in range(6)]
    print(f"run quick.yaml, after the first time: {statistics.median(quick[1:]):.1f} s")
    print("The same from a read-only install: {:.1f} s, then {:.1f} s".format(*read_only_install(folder)))
    study = ("run", CONFIGS / "full.yaml", "--replications", REPLICATIONS)
    one, two = (measure(*study, "--jobs", jobs, "--out", folder / f"jobs{jobs}") for jobs in (1, 2))
    print(f"full.yaml x {REPLICATIONS}: {one.seconds:.0f} s on one worker, {two.seconds:.0f} s on two")
    print(f"Speed-up {one.seconds / two.seconds:.2f}; the largest worker took {two.worker_mb:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
