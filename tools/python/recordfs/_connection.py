"""One connection to the helper. tools/recordfs/helper/channel.h describes the protocol."""

from __future__ import annotations

import enum
import errno
import json
import logging
import mmap
import os
import socket
import struct
import threading
import weakref
from typing import Any

REQUEST = struct.Struct("=IIQQQ")
REPLY = struct.Struct("=qQ")
ANSWER, MESSAGE = 0, -1
MAX_PATH_SIZE = 1 << 20

logger = logging.getLogger("recordfs")


class Verb(enum.IntEnum):
    HELLO, SAMPLE, STAT, LIST, READ, COUNT, RANGE, RECORDS = range(8)


class HelperLostError(ConnectionError):
    def __str__(self) -> str:
        return "the recordfs helper process has ended"


# A forked child closes all its parent's sockets. It could otherwise take the parent's answers, or
# keep the helper alive. No fork happens while the lock is held.
fork_lock = threading.RLock()
_sockets: weakref.WeakSet[socket.socket] = weakref.WeakSet()


def _close_sockets() -> None:
    for each in list(_sockets):
        each.close()
    fork_lock.release()


os.register_at_fork(
    before=fork_lock.acquire, after_in_parent=fork_lock.release, after_in_child=_close_sockets
)


def own(new: socket.socket) -> socket.socket:
    """Call it with `fork_lock` held since the socket was made."""
    new.setblocking(True)  # whatever the program's default timeout is
    _sockets.add(new)
    return new


def new_socket() -> socket.socket:
    with fork_lock:
        return own(socket.socket(socket.AF_UNIX))


def _lost_or(error: OSError) -> OSError:
    """A socket that a fork has closed counts as lost too."""
    is_lost = isinstance(error, ConnectionError) or error.errno == errno.EBADF
    return HelperLostError() if is_lost else error


def _exception(status: int, text: str) -> Exception:
    if status == errno.ENOPROTOOPT:
        return TypeError(text)
    return ValueError(text) if status == errno.EINVAL else OSError(status, text)


class Connection:
    """For one thread at a time. Closing it calls off the work that it has asked for."""

    def __init__(self, connected: socket.socket) -> None:
        self._socket = connected
        self._memory_file: int | None = None
        self._memory: mmap.mmap | None = None
        self.is_idle = True  # or else a reply is still to come

    def __del__(self) -> None:
        self.close()

    def close(self) -> None:
        self.is_idle = False
        self._socket.close()
        self._memory = None
        descriptor, self._memory_file = self._memory_file, None
        if descriptor is not None:
            os.close(descriptor)

    def greet(self, secret: str) -> Any:
        self.send(Verb.HELLO, secret)
        try:
            _, descriptors, _, _ = socket.recv_fds(self._socket, 1, 1)
        except ConnectionError:
            descriptors = []
        if not descriptors:
            raise HelperLostError
        self._memory_file = descriptors[0]
        os.set_inheritable(self._memory_file, False)
        return self.receive_json()

    def send(
        self, verb: Verb, path: str, first: int = 0, count: int = 0, body: bytes = b""
    ) -> None:
        name = path.encode(errors="surrogateescape")
        if b"\0" in name or len(name) > MAX_PATH_SIZE:
            raise ValueError("a path can have no NUL, and at most 1 MiB")
        request = (
            REQUEST.pack(verb, len(name), threading.get_native_id(), first, count) + name + body
        )
        self.is_idle = False
        try:
            self._socket.sendall(request, socket.MSG_NOSIGNAL)
        except OSError as error:
            raise _lost_or(error) from None

    def _fill(self, target: memoryview) -> None:
        while target:
            try:
                size = self._socket.recv_into(target, 0, socket.MSG_WAITALL)
            except OSError as error:
                raise _lost_or(error) from None
            if not size:
                raise HelperLostError
            target = target[size:]

    def _take(self, size: int) -> bytearray:
        body = bytearray(size)
        self._fill(memoryview(body))
        return body

    def _await_answer(self) -> int:
        """Returns the size of its body."""
        while True:
            status, size = REPLY.unpack(self._take(REPLY.size))
            if status == ANSWER:
                return int(size)
            text = self._take(size).decode(errors="replace")
            if status != MESSAGE:
                self.is_idle = True
                raise _exception(status, text)
            logger.warning("%s", text)

    def receive_json(self) -> Any:
        body = self._take(self._await_answer())
        self.is_idle = True
        return json.loads(body.decode())

    def receive_into(self, target: memoryview) -> int:
        size = self._await_answer()
        self._fill(target[:size])
        self.is_idle = True
        return size

    def memory(self, size: int) -> mmap.mmap:
        """At least so much of what the helper shares. It stays as it is until the next request."""
        if self._memory is None or len(self._memory) < size:
            assert self._memory_file is not None
            self._memory = mmap.mmap(self._memory_file, 0, access=mmap.ACCESS_READ)
        return self._memory

    @property
    def memory_size(self) -> int:
        return 0 if self._memory is None else len(self._memory)
