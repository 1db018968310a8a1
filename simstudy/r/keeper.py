"""Run R, and end it and all that it has started once our standard input closes.

A busy R reads nothing, so it cannot notice that its Python has died. This small process does: however that
Python ends, the system closes its end of the pipe. It is run as a script, with the descriptors that R is to
inherit and then R's command, and prints R's exit status.
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress

_PR_SET_PDEATHSIG = 1


def main(descriptors: list[int], command: list[str]) -> None:
    # A killed R cannot remove its temporary files.
    with tempfile.TemporaryDirectory(prefix="simstudy-r-", ignore_cleanup_errors=True) as scratch:
        r = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,  # the standard output may be a command's result
            env=os.environ | {"TMPDIR": scratch},
            pass_fds=descriptors,
            start_new_session=True,
            preexec_fn=_die_with_keeper if sys.platform == "linux" else None,
        )
        for descriptor in descriptors:
            os.close(descriptor)
        threading.Thread(target=_end_with_input, args=(r,), daemon=True).start()
        status = r.wait()
        _end(r)
    with suppress(OSError):
        os.write(sys.stdout.fileno(), str(status).encode())


def _die_with_keeper() -> None:
    """In case that every Python is killed at once, and this one with them."""
    import ctypes

    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _end_with_input(r: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        os.read(sys.stdin.fileno(), 1)
    _end(r)


def _end(r: subprocess.Popen[bytes]) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(r.pid, signal.SIGKILL)
    elif r.poll() is None:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(r.pid)], capture_output=True)


if __name__ == "__main__":
    main([int(number) for number in sys.argv[1].split()], sys.argv[2:])
