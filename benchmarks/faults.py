"""Kill a run with SIGKILL again and again. No finished block may be lost, and the tables must not change."""

import contextlib
import random
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from common import SIMSTUDY, full_config, measure, write_config

KILLS = 50
BLOCKS = "rows/*/[0-9]*.parquet"


def blocks(folder: Path) -> dict[Path, bytes]:
    return {file: file.read_bytes() for file in folder.glob(BLOCKS)}


def kill_run(run: psutil.Popen, with_workers: bool) -> None:
    """Workers that are spared must leave by themselves, or they would pile up from kill to kill."""
    workers = run.children(recursive=True)
    for process in (run, *workers) if with_workers else (run,):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    run.wait()
    if left := psutil.wait_procs(workers, timeout=20)[1]:
        raise SystemExit(f"Workers outlived their run: {left}")


def main(folder: Path) -> None:
    config = full_config(replications=2000)
    config["design"] |= {"persons": [60, 90], "items": [6, 10]}
    path, out, rng = write_config(folder, config), folder / "killed", random.Random(0)
    saved: dict[Path, bytes] = {}
    for kill in range(KILLS):
        process = psutil.Popen([*SIMSTUDY, "run", path, "--out", out], stderr=subprocess.DEVNULL)
        # Most kills land while blocks are being written; every fifth lands anywhere in the start-up.
        while kill % 5 and process.poll() is None and len(list(out.glob(BLOCKS))) == len(saved):
            time.sleep(0.05)
        time.sleep(rng.uniform(0, 0.4 if kill % 5 else 2.0))
        if process.poll() is not None:
            raise SystemExit(f"The run ended with status {process.returncode} before kill {kill + 1}.")
        kill_run(process, with_workers=rng.random() < 0.5)
        now = blocks(out)
        if not saved.items() <= now.items():
            raise SystemExit(f"Kill {kill + 1} lost a finished block.")
        saved = now
    for name in ("killed", "calm"):
        measure("run", path, "--out", folder / name)
        measure("tables", folder / name)
    killed, calm = (
        {f.name: f.read_bytes() for f in (folder / name / "tables").iterdir()} for name in ("killed", "calm")
    )
    if killed != calm or not saved.items() <= blocks(out).items():
        raise SystemExit("The killed study differs from the undisturbed one.")
    print(f"{KILLS} kills, over {len(saved)} of {len(blocks(out))} blocks: none lost, identical tables")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
