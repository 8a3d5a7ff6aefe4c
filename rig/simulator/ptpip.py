"""PTP over TCP on loopback: framing, and one client at a time on one thread."""

import select
import socket
import struct
import threading
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

LARGEST_PACKET = 65536  # that a client may send
PATIENCE_S = 10  # for the rest of a packet, or the second connection
DATA_FOLLOWS = 2


class Packet(IntEnum):
    INIT_COMMAND = 1
    INIT_COMMAND_ACK = 2
    INIT_EVENT = 3
    INIT_EVENT_ACK = 4
    RESPONSE = 7
    START_DATA = 9
    END_DATA = 12


class ResponseCode(IntEnum):
    OK = 0x2001
    UNSUPPORTED = 0x2005
    NO_SUCH_OBJECT = 0x2009
    NO_SUCH_PROPERTY = 0x200A
    BUSY = 0x2019


@dataclass(frozen=True)
class Reply:
    result: ResponseCode = ResponseCode.OK
    data: bytes | None = None
    cut_short: bool = False  # the link breaks halfway through the data
    takes_s: float = 0


class Responder(Protocol):
    def plug_in(self) -> bool:
        """A client connects. False turns it away."""

    def answer(self, operation: int, arguments: tuple[int, ...], data: bytes) -> Reply | None:
        """None stays silent. ConnectionError breaks the link."""


def u32(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers)


def array(kind: str, numbers: Iterable[int]) -> bytes:
    listed = list(numbers)
    return struct.pack(f"<I{len(listed)}{kind}", len(listed), *listed)


def string(text: str) -> bytes:
    return bytes([len(text) + 1]) + (text + "\0").encode("utf-16-le") if text else b"\0"


class Server:
    def __init__(self, device: Responder) -> None:
        self._device = device
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(PATIENCE_S)
        number = self._listener.getsockname()[1]
        self.port = f"ptpip:127.0.0.1:{number}:{number}"
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="ptpip", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing = True
        self._listener.shutdown(socket.SHUT_RDWR)  # wakes the thread
        self._thread.join()
        self._listener.close()

    def _run(self) -> None:
        while not self._closing:
            with suppress(OSError, struct.error), ExitStack() as sockets:
                self._converse(sockets)

    def _accept(self, sockets: ExitStack) -> socket.socket:
        link = sockets.enter_context(self._listener.accept()[0])
        link.settimeout(PATIENCE_S)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return link

    def _converse(self, sockets: ExitStack) -> None:
        commands = self._accept(sockets)
        if _receive(commands)[0] != Packet.INIT_COMMAND or not self._device.plug_in():
            return
        name = "EOS\0".encode("utf-16-le")
        commands.sendall(_packet(Packet.INIT_COMMAND_ACK, u32(1) + bytes(16) + name + u32(1 << 16)))
        if commands in select.select([commands, self._listener], [], [], PATIENCE_S)[0]:
            return  # the client left before its second connection
        events = self._accept(sockets)
        if _receive(events)[0] != Packet.INIT_EVENT:
            return
        events.sendall(_packet(Packet.INIT_EVENT_ACK, b""))  # an EOS is polled, so nothing follows
        while True:
            if commands in select.select([commands, self._listener], [], [])[0]:
                self._transact(commands)
            else:
                self._listener.accept()[0].close()  # a camera serves one program

    def _transact(self, link: socket.socket) -> None:
        _, request = _receive(link)
        phase, operation, transaction = struct.unpack_from("<IHI", request)
        arguments = tuple(number for (number,) in struct.iter_unpack("<I", request[10:]))
        data, kind = b"", 0
        while phase == DATA_FOLLOWS and kind != Packet.END_DATA:
            kind, body = _receive(link)
            if kind != Packet.START_DATA:
                data += body[4:]
        reply = self._device.answer(operation, arguments, data)
        if reply is None:
            return
        out = b""
        if reply.data is not None:
            out += _packet(Packet.START_DATA, struct.pack("<IQ", transaction, len(reply.data)))
            out += _packet(Packet.END_DATA, u32(transaction) + reply.data)
        if reply.cut_short:
            link.sendall(out[: len(out) // 2])
            raise ConnectionAbortedError
        out += _packet(Packet.RESPONSE, struct.pack("<HI", reply.result, transaction))
        if reply.takes_s:
            _trickle(link, out, reply.takes_s)
        else:
            link.sendall(out)


def _trickle(link: socket.socket, data: bytes, takes_s: float) -> None:
    """USB waits 20 s for an answer, but over TCP the library gives up after 2.5 s of silence."""
    for byte in data:
        time.sleep(takes_s / len(data))
        link.sendall(bytes([byte]))


def _packet(kind: Packet, body: bytes) -> bytes:
    return u32(len(body) + 8, kind) + body


def _receive(link: socket.socket) -> tuple[int, bytes]:
    length, kind = struct.unpack("<II", _read(link, 8))
    if not 8 <= length <= LARGEST_PACKET:
        raise ConnectionAbortedError
    return kind, _read(link, length - 8)


def _read(link: socket.socket, count: int) -> bytes:
    data = b""
    while len(data) < count:
        if not (more := link.recv(count - len(data))):
            raise ConnectionResetError
        # The client holds its next packet until this one is acknowledged, which would take 40 ms.
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        data += more
    return data
