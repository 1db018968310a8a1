"""The connection to R. It is not R's standard input and output, which a user's code may read and write."""

import os
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import IO

_SECONDS_BETWEEN_LOOKS = 0.2
_SECONDS_FOR_THE_TOKEN = 5

Streams = tuple[IO[bytes], IO[bytes]]


class Pipes:
    """Two pipes, whose other ends R inherits. `address` tells wire.R where they are."""

    def __init__(self) -> None:
        r_input, self._requests = os.pipe()
        self._replies, r_output = os.pipe()
        self.inherited = [r_input, r_output]
        self.address = f"pipes /dev/fd/{r_input} /dev/fd/{r_output}"

    def connect(self, alive: Callable[[], bool]) -> Streams:
        """The streams of requests and of replies, once R has been started."""
        for descriptor in self.inherited:
            os.close(descriptor)
        return open(self._requests, "wb"), open(self._replies, "rb")


class Loopback:
    """A socket within this machine, for Windows, where base R cannot open a pipe that it inherits.

    Any local program could connect to it, so R proves itself with a token.
    """

    def __init__(self) -> None:
        self._server = socket.create_server(("127.0.0.1", 0))
        self._token = secrets.token_hex(16)
        self.inherited: list[int] = []
        self.address = f"socket {self._server.getsockname()[1]} {self._token}"

    def connect(self, alive: Callable[[], bool]) -> Streams:
        """The streams of requests and of replies, or an `EOFError` if R ends before it connects."""
        with self._server as server:
            server.settimeout(_SECONDS_BETWEEN_LOOKS)
            while alive():
                with suppress(TimeoutError, ConnectionError), server.accept()[0] as connection:
                    connection.settimeout(_SECONDS_FOR_THE_TOKEN)
                    replies = connection.makefile("rb")
                    if secrets.compare_digest(replies.read(len(self._token)), self._token.encode()):
                        connection.settimeout(None)
                        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                        return connection.makefile("wb"), replies
        raise EOFError("R has ended")


Channel: type[Pipes | Loopback] = Pipes if os.name == "posix" else Loopback
