"""Finding or starting the helper process, from any thread and any process."""

from __future__ import annotations

import contextlib
import dataclasses
import errno
import os
import re
import secrets
import socket
import struct
import subprocess
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from ._connection import Connection, HelperLostError, Verb, fork_lock, new_socket, own

T = TypeVar("T")

# A connection that has grown for a huge record is closed, which gives its memory back.
MAX_IDLE_MEMORY = 16 << 20
# A dying helper may still seem to accept a connection, which uses up one.
RETRIES = 2
CREDENTIALS = struct.Struct("=iII")


def _text(value: object) -> str:
    if isinstance(value, (str, bytes, os.PathLike)):
        text = os.fsdecode(value)
        return os.path.expanduser(text) if text.startswith("~/") else text
    return str(value)


def _values(value: object) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{name}={_text(each)}" for name, each in value.items()]
    return [_text(each) for each in (value if isinstance(value, (list, tuple)) else [value])]


def _without_secrets(text: str) -> str:
    return re.sub(r"^(https?://)(?:[^/]*@)?([^?#]*).*", r"\1\2", text, flags=re.I | re.S)


@dataclasses.dataclass(frozen=True)
class Invocation:
    """The arguments of `open`, and the folder that they are relative to."""

    sources: tuple[str, ...]
    options: tuple[tuple[str, str | None], ...]
    folder: str

    @classmethod
    def of(
        cls, sources: Iterable[str | os.PathLike[str]], options: Mapping[str, object]
    ) -> Invocation:
        pairs: list[tuple[str, str | None]] = []
        for name, value in sorted(options.items()):
            if value is True:
                pairs.append((name, None))
            elif value is not False and value is not None:
                pairs += [(name, each) for each in _values(value)]
        return cls(tuple(_text(os.fspath(each)) for each in sources), tuple(pairs), os.getcwd())

    def words(self) -> list[str]:
        options = [
            "--" + name.replace("_", "-") + ("" if value is None else f"={value}")
            for name, value in self.options
        ]
        return [*options, "--", *self.sources]

    def __repr__(self) -> str:
        values: dict[str, list[object]] = {}
        for name, value in self.options:
            values.setdefault(name, []).append(value is None or _without_secrets(value))
        shown = [repr(_without_secrets(source)) for source in self.sources]
        shown += [f"{name}={each if each[1:] else each[0]!r}" for name, each in values.items()]
        return f"recordfs.open({', '.join(shown)})"


def _find_program() -> Path:
    """The one that was installed with this package, in the bin/ of the same prefix."""
    for prefix in list(Path(__file__).absolute().parents)[1:5]:
        if (prefix / "bin/recordfs").is_file():
            return prefix / "bin/recordfs"
    raise FileNotFoundError(errno.ENOENT, f"no bin/recordfs was installed with {__file__}")


class Process:
    """A helper that this process has started. It ends when `_lifeline` is closed."""

    def __init__(self, listener: socket.socket, words: list[str], folder: str) -> None:
        encoded = [os.fsencode(word) for word in words]
        if any(b"\0" in word for word in encoded):
            raise ValueError("a source or an option has a NUL")
        with fork_lock:
            self._lifeline, far_end = map(own, socket.socketpair())
            with far_end:
                self._child = subprocess.Popen(
                    [_find_program(), "--helper"],
                    stdin=far_end.fileno(),
                    stdout=listener.fileno(),
                    cwd=folder if os.path.isdir(folder) else None,
                    start_new_session=True,  # Ctrl-C is for the call, and not for the helper
                )
        self.stop = weakref.finalize(self, self._stop, self._lifeline, self._child, os.getpid())
        text = b"".join(word + b"\0" for word in encoded)
        with contextlib.suppress(ConnectionError):  # connecting will tell
            self._lifeline.sendall(struct.pack("=I", len(text)) + text, socket.MSG_NOSIGNAL)

    @staticmethod
    def _stop(lifeline: socket.socket, child: subprocess.Popen[bytes], owner: int) -> None:
        if owner != os.getpid():
            child.returncode = 0  # it is no child of this process
            return
        with lifeline:
            lifeline.shutdown(socket.SHUT_RDWR)
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(5)
        child.kill()
        child.wait()


def _new_address() -> str:
    """It is abstract, so it leaves no file."""
    return f"\0recordfs-{secrets.token_hex(16)}"


def _is_own_user(connected: socket.socket) -> bool:
    peer = connected.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, CREDENTIALS.size)
    return bool(CREDENTIALS.unpack(peer)[1] == os.geteuid())


class Helper:
    """A hold on one collection.

    All copies of it, forked or pickled, know one address. Whichever first finds nobody there starts
    the process, so the workers of a loader share one even after it was killed, or on another
    machine.
    """

    def __init__(self, invocation: Invocation) -> None:
        self.invocation = invocation
        self.likeness: dict[str, Any] = {}  # what the first process said of the data
        self._address, self._secret = _new_address(), secrets.token_hex(16)
        self._reset()

    def _reset(self) -> None:
        self._process: Process | None = None
        self._idle: list[Connection] = []
        self._is_closed = False

    def __getstate__(self) -> tuple[Any, ...]:
        self.check_open()
        if "sample" not in self.likeness:
            self.likeness["sample"] = self.ask(Verb.SAMPLE)
        return self.invocation, self.likeness, self._address, self._secret

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.invocation, self.likeness, self._address, self._secret = state
        self._reset()

    def close(self) -> None:
        self._is_closed = True
        self._idle.clear()
        self._stop_process()

    def check_open(self) -> None:
        if self._is_closed:
            raise ValueError("the collection is closed")

    def _stop_process(self) -> None:
        process, self._process = self._process, None
        if process:
            process.stop()

    def _start_process(self) -> bool:
        """Returns False if somebody else has the address."""
        with fork_lock, new_socket() as listener:
            try:
                listener.bind(self._address)
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
                return False
            listener.listen(socket.SOMAXCONN)
            self._stop_process()
            words = [self._secret, *self.invocation.words()]
            self._process = Process(listener, words, self.invocation.folder)
        return True

    def _dial(self) -> socket.socket:
        """Another user may take the address while it is free, so that is then given up."""
        for _ in range(200):
            self.check_open()
            with contextlib.ExitStack() as cleanup:
                connected = cleanup.enter_context(new_socket())
                try:
                    connected.connect(self._address)
                except ConnectionRefusedError:
                    if self._start_process():
                        connected.connect(self._address)
                    else:
                        time.sleep(0.005)
                        continue
                if _is_own_user(connected):
                    cleanup.pop_all()
                    return connected
            break
        self._address = _new_address()
        return self._dial()

    def _check_likeness(self, connection: Connection, found: dict[str, Any]) -> None:
        """The records of a lazy collection are not known, so it goes by the best that is."""
        expected = self.likeness = self.likeness or found
        if "records" in expected and "records" in found:
            telling = "records"
        elif "sample" in expected and expected["time"] != found["time"]:
            telling = "sample"
            connection.send(Verb.SAMPLE, "")
            found["sample"] = connection.receive_json()
        else:
            telling = "time"
        if any(found[name] != expected[name] for name in ("outline", telling)):
            raise OSError(
                errno.ESTALE,
                f"the data differs from what {self.invocation!r} gave when this view was made; "
                "open it again",
            )

    def connect(self) -> Connection:
        """An idle connection, to be given to `release`."""
        self.check_open()
        try:
            return self._idle.pop()
        except IndexError:
            pass
        connection = Connection(self._dial())
        try:
            self._check_likeness(connection, connection.greet(self._secret))
        except BaseException:
            if connection.is_idle:  # it was refused, and a later try should look at the data again
                self._stop_process()
            connection.close()
            raise
        return connection

    def release(self, connection: Connection) -> None:
        if connection.is_idle and connection.memory_size <= MAX_IDLE_MEMORY and not self._is_closed:
            self._idle.append(connection)
        else:
            connection.close()

    @contextlib.contextmanager
    def _connected(self) -> Iterator[Connection]:
        connection = self.connect()
        try:
            yield connection
        finally:
            self.release(connection)

    def forget_connections(self) -> None:
        """After one was lost, since the others most likely are too."""
        self._idle.clear()

    def exchange(self, talk: Callable[[Connection], T]) -> T:
        """If the helper was lost, it tries again with a new one."""
        for _ in range(RETRIES):
            try:
                with self._connected() as connection:
                    return talk(connection)
            except HelperLostError:
                self.forget_connections()
        with self._connected() as connection:
            return talk(connection)

    def ask(self, verb: Verb, path: str = "", first: int = 0, count: int = 0) -> Any:
        def talk(connection: Connection) -> Any:
            connection.send(verb, path, first, count)
            return connection.receive_json()

        return self.exchange(talk)
