"""Run R, and end it and all that it has started once our standard input closes or gets a byte.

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
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

# Unless it reads a line before its input closes, it kills the process group $1 and removes the folder $2.
_DEPUTY = 'exec 3<&0; (read -r line <&3 || { kill -s KILL -- "-$1"; rm -rf -- "$2"; }) &'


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
        )
        for descriptor in descriptors:
            os.close(descriptor)
        threading.Thread(target=_end_with_input, args=(r,), daemon=True).start()
        with _deputy(r, scratch) if os.name == "posix" else nullcontext():
            status = r.wait()
            _end(r)
    with suppress(OSError):
        os.write(sys.stdout.fileno(), str(status).encode())


@contextmanager
def _deputy(r: subprocess.Popen[bytes], scratch: str) -> Iterator[None]:
    """If this process is killed in here, a shell in the background does its work.

    A pool that has lost a worker kills all descendants of the others, and that shell is nobody's descendant.
    """
    command = ["/bin/sh", "-c", _DEPUTY, "sh", str(r.pid), scratch]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet) as shell:
        assert shell.stdin is not None
        yield
        with suppress(OSError):
            shell.stdin.write(b"\n")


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
