"""Decisions on a ZMQ PUB socket."""

import re
import time
from pathlib import Path

import zmq

from ...errors import AmcdefError, ArgumentError
from ..records import Decision, json_lines

_QUEUED_MESSAGES = 20_000  # for each subscriber; a slower one misses the newest
_LINGER_MS = 1000
_JOIN_S = 0.25  # a waiting subscriber tries again within 0.2 s


class Publisher:
    """One JSON object a message. `address` is a ZMQ address, HOST:PORT, or a port on loopback."""

    def __init__(self, address: str) -> None:
        if re.fullmatch(r":?\d+", address):
            address = f"127.0.0.1:{address.removeprefix(':')}"
        address = address if "://" in address else f"tcp://{address}"
        self._address = address.replace("tcp://localhost:", "tcp://127.0.0.1:")
        transport, _, place = self._address.partition("://")
        port = place.rpartition(":")[2]
        if transport == "tcp" and not (port.isdecimal() and 0 < int(port) < 65536):
            raise ArgumentError(f"cannot publish on {address}: it needs a port from 1 to 65535")
        if transport == "ipc" and Path(place).exists() and not Path(place).is_socket():
            raise ArgumentError(f"cannot publish on {address}: that would delete the file {place}")
        self._socket: zmq.Socket | None = self._bound()

    def _bound(self) -> zmq.Socket:
        socket = zmq.Context().socket(zmq.PUB)
        socket.sndhwm, socket.linger = _QUEUED_MESSAGES, _LINGER_MS
        try:
            socket.bind(self._address)
        except zmq.ZMQError as error:
            socket.context.destroy()
            kind = AmcdefError if error.errno == zmq.EADDRINUSE else ArgumentError
            raise kind(f"cannot publish on {self._address}: {zmq.strerror(error.errno)}") from error
        time.sleep(_JOIN_S)  # or a short file would be over before anyone had subscribed
        return socket

    def write(self, decisions: list[Decision]) -> None:
        self._socket = self._socket or self._bound()
        for line in json_lines(decisions).encode().splitlines():
            self._socket.send(line)

    def close(self) -> None:
        if self._socket:
            self._socket.context.destroy()
        self._socket = None
