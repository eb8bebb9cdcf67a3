"""Receiving from GNU Radio's ZMQ stream sinks.

gr-zeromq's own sources must be told the socket type, the key and whether tags are passed, misread
or hang if told wrong, and do not notice a lost message.
"""

import struct
from collections import deque
from typing import Any

import numpy as np
import pmt
import zmq

from ..errors import AmcdefError, ArgumentError
from ..formats.readers.layout import Encoding
from ..formats.readers.raw import check_samples
from .base import Block, Items
from .tags import FREQUENCY, GAP, RATE, settings_tags

MAX_MESSAGE_BYTES = 64 << 20
_MAGIC = b"\xf0\x5f\x01"
_HEADER, _OFFSET = struct.Struct("<3sQQ"), struct.Struct("<Q")
_MAX_TAGS = 1 << 16
_REQUEST = struct.pack("<I", 1 << 16)  # a REP sink is asked for a number of samples
_WAIT_MS = 50

Tag = tuple[int, Any, Any]


def parse_message(message: bytes, tagged: bool) -> tuple[int | None, list[Tag], np.ndarray]:
    """The sender's count of the first sample, the tags counted from there, and the samples."""
    offset, tags, at = None, [], 0
    if tagged:
        try:
            magic, offset, count = _HEADER.unpack_from(message)
            if magic != _MAGIC or count > _MAX_TAGS:
                raise ValueError("not a header")
            at = _HEADER.size
            for _ in range(count):
                (item,), at, parts = _OFFSET.unpack_from(message, at), at + _OFFSET.size, []
                for _ in ("key", "value", "sender"):
                    parts.append(pmt.deserialize_str(message[at:]))
                    at += len(pmt.serialize_str(parts[-1]))
                tags.append((item - offset, *parts[:2]))
        except Exception as error:  # pmt raises several types
            raise AmcdefError(f"a message's tags are damaged: {error}") from error
    if at > len(message) or (len(message) - at) % 8:
        raise AmcdefError("a message does not hold whole samples; the sink's type must be complex")
    return offset, tags, np.frombuffer(message, "<c8", offset=at)


class ZmqSource(Block):
    """Connects to a PUB, PUSH or REP sink of complex samples, with or without tags or a key.

    With tags, messages that were lost become a `gap` tag. `sample_rate` and `frequency_hz`
    override the sender's.
    """

    def __init__(
        self, address: str, sample_rate: float | None = None, frequency_hz: float | None = None
    ) -> None:
        self._context, self._poller = zmq.Context(), zmq.Poller()
        self._context.setsockopt(zmq.MAXMSGSIZE, MAX_MESSAGE_BYTES)
        self._context.setsockopt(zmq.LINGER, 0)
        # Only the socket of the matching type gets past ZMQ's handshake.
        self._sockets = [self._context.socket(kind) for kind in (zmq.SUB, zmq.PULL, zmq.REQ)]
        try:
            for socket in self._sockets:
                socket.connect(address)
                self._poller.register(socket, zmq.POLLIN)
        except zmq.ZMQError as error:
            self._context.destroy()
            raise ArgumentError(
                f"cannot connect to {address!r} ({error.strerror}); an address looks like "
                "tcp://127.0.0.1:5555"
            ) from error
        super().__init__([], [np.complex64])
        self.set_blkd_input_timer_value(1)  # or GNU Radio sleeps 250 ms after every pause
        self._overrides = settings_tags(sample_rate, frequency_hz)
        self._tagged: bool | None = None
        self._expected: int | None = None
        self._waiting, self._queued = np.empty(0, np.complex64), 0
        self._tags: deque[Tag] = deque((0, pmt.intern(k), v) for k, v in self._overrides.items())
        self._sender_waits = False

    def can_wait(self) -> bool:
        """A PUSH or REP sink holds its samples until they are taken."""
        return self._sender_waits

    def start(self) -> bool:
        subscriber, _, requester = self._sockets
        subscriber.subscribe(b"")  # only now, so that no queue builds up while the model loads
        try:
            requester.send(_REQUEST, zmq.NOBLOCK)
        except zmq.Again:  # the handshake has already refused it
            self._poller.unregister(requester)
        return super().start()

    def ended(self) -> None:
        self._context.destroy()

    def process(self, inputs: Items, outputs: Items) -> int:
        output, made = outputs[0], 0
        while made < len(output) and (len(self._waiting) or self._receive(_WAIT_MS * (not made))):
            samples, self._waiting = np.split(self._waiting, [len(output) - made])
            output[made : made + len(samples)] = samples
            made += len(samples)
        while self._tags and self._tags[0][0] < self.nitems_written(0) + made:
            self.tag_outputs(*self._tags.popleft())
        return made

    def _receive(self, wait_ms: int) -> bool:
        if not (ready := self._poller.poll(wait_ms)):
            return False
        socket = ready[0][0]
        message = socket.recv_multipart()[-1]  # after the key, if there is one
        if socket.type == zmq.REQ:
            socket.send(_REQUEST)
        if self._tagged is None:
            self._settle_on(socket, message)
        offset, tags, self._waiting = parse_message(message, bool(self._tagged))
        if not self._queued:
            check_samples(self._waiting.tobytes(), Encoding(np.dtype("<f4")))
        if offset is not None:
            if lost := 0 if self._expected is None else offset - self._expected:
                # Less than none means that the sender has started again.
                tags.insert(
                    0, (0, pmt.intern(GAP), pmt.from_uint64(lost) if lost > 0 else pmt.PMT_T)
                )
            self._expected = offset + len(self._waiting)
        for index, key, value in sorted(tags, key=lambda tag: tag[0]):
            name = pmt.write_string(key)
            if name in (RATE, FREQUENCY) and not (pmt.is_real(value) or pmt.is_integer(value)):
                raise AmcdefError(f"the sender's {name} tag is not a number")
            if 0 <= index < len(self._waiting):
                self._tags.append((self._queued + index, key, self._overrides.get(name, value)))
        self._queued += len(self._waiting)
        return True

    def _settle_on(self, socket: zmq.Socket, message: bytes) -> None:
        self._tagged, self._sender_waits = message.startswith(_MAGIC), socket.type != zmq.SUB
        self._poller = zmq.Poller()
        self._poller.register(socket, zmq.POLLIN)
        for other in self._sockets:
            if other is not socket:
                other.close()
