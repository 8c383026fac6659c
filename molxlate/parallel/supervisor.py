"""One worker process, watched: it is replaced when an item crashes it or takes too long.

The command starts a worker before it imports anything else, so this module imports little.
"""

import atexit
import math
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakSet

from molxlate.core.errors import WorkerError
from molxlate.parallel.cores import ONE_THREAD_ENVIRONMENT
from molxlate.parallel.worker import ERROR, GREETING, NOTE, listen, send

# A fresh interpreter neither forks a process that may have threads nor runs the main script
# again, so callers need no `if __name__ == "__main__"`. Ctrl-C is left to the parent.
_START = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "preload, *sys.path[:] = sys.argv[1:]; "
    "from molxlate.parallel.worker import serve; serve(preload.split())"
)
_TICK = 0.1  # seconds
_SECONDS_TO_START = 600
_STARTS = 3  # a worker may be killed for another's memory

Packed: TypeAlias = tuple[str, list[str], bytes]  # working folder, import path, pickled function


class Guard(NamedTuple):
    """How to go on when an item ends its worker, or takes over `timeout` seconds.

    `rescue` takes the item, the cause and the worker's last `note`, and gives the item to do
    instead. `control` is a harmless item: if that fails too, the machine is at fault.
    """

    rescue: Callable[[Any, str, Any], Any]
    control: Any
    timeout: float = math.inf


class _LostError(WorkerError):
    def __init__(self, cause: str, place: object = None) -> None:
        super().__init__(cause)
        self.place = place


class Worker:
    """A process that keeps to one core and ends with this one. `preload` names its imports."""

    def __init__(self, preload: str = "") -> None:
        self._lock, self._is_closed = threading.Lock(), False
        self._start(preload)
        _running.add(self)

    def map(self, function: Packed, chunk: Sequence[Any], guard: Guard | None) -> list[Any]:
        """The results of a function from `pack`."""
        try:
            return self._ask(function, chunk, guard.timeout if guard else math.inf)
        except _LostError as loss:
            if guard is None:
                raise WorkerError(str(loss)) from None
        # No item is blamed until it has also failed alone, in a process that is known to work.
        self._replace(function, guard)
        return [self._alone(function, item, guard) for item in chunk]

    def kill(self) -> None:
        """End the process for good. Another thread may be waiting for it."""
        with self._lock:
            self._is_closed = True
            self._process.kill()

    def close(self) -> None:
        self.kill()
        self._reap()

    def is_alive(self) -> bool:
        """Never in a forked copy of the parent, which must not share the pipes."""
        return not self._is_closed and self._process.poll() is None

    def _alone(self, function: Packed, item: Any, guard: Guard) -> Any:
        while True:
            try:
                return self._ask(function, [item], guard.timeout, is_exact=True)[0]
            except _LostError as loss:
                self._replace(function, guard)
                failed, item = item, guard.rescue(item, str(loss), loss.place)
                if item is failed:
                    raise WorkerError(str(loss)) from None

    def _replace(self, function: Packed, guard: Guard) -> None:
        for _ in range(_STARTS):
            with self._lock:
                if self._is_closed:
                    raise WorkerError("the workers were stopped")
                self._start()
            try:
                self._ask(function, [guard.control], max(guard.timeout, _SECONDS_TO_START))
                return
            except _LostError as loss:
                cause = str(loss)
        raise WorkerError(
            f"every worker fails, even on a harmless input: {cause}. Check this machine's free "
            "memory and the installation, or use fewer --workers"
        )

    def _start(self, preload: str = "") -> None:
        python = [sys.executable, "-P", "-X", f"utf8={sys.flags.utf8_mode}"]
        self._process = subprocess.Popen(
            [*python, "-c", _START, preload, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD_ENVIRONMENT,
        )
        self._function: Packed | None = None
        self._inbox: SimpleQueue[bytes] = SimpleQueue()
        # A thread, because Windows cannot wait on a pipe with a time limit.
        threading.Thread(target=_collect, args=(self._process, self._inbox), daemon=True).start()

    def _ask(
        self, function: Packed, chunk: Sequence[Any], timeout: float, is_exact: bool = False
    ) -> list[Any]:
        import cloudpickle

        news = function if function != self._function else None
        request = pickle.dumps((news, cloudpickle.dumps(chunk), timeout, is_exact))
        assert self._process.stdin
        with suppress(OSError):  # it has died, which the inbox will tell
            send(self._process.stdin, request)
        self._function, place = None, None
        while True:
            kind, content = pickle.loads(self._next_message(timeout, place))
            if kind == ERROR:
                raise content
            if kind != NOTE:
                self._function = function
                return list(content)
            place = content

    def _next_message(self, timeout: float, place: object) -> bytes:
        # Ticks are counted, and no clock is read: a night's sleep or Ctrl-Z is then one tick.
        ticks = 0
        while ticks * _TICK < timeout:
            with suppress(Empty):
                if message := self._inbox.get(timeout=_TICK):
                    return message
                cause = f"a worker process crashed or was killed (status {self._reap()})"
                raise _LostError(f"{cause}, perhaps for memory", place)
            ticks += 1
        self._reap()
        raise _LostError(f"timed out after {timeout:g} seconds: raise --timeout to wait", place)

    def _reap(self) -> int:
        self._process.kill()
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        return self._process.wait()


_running: WeakSet[Worker] = WeakSet()
_spares: list[Worker] = []


def pack(function: Callable[[Any], Any]) -> Packed:
    """With the working folder and the import path as they are now, which hold for the whole job."""
    import cloudpickle

    try:
        folder = os.getcwd()
    except FileNotFoundError:  # it was deleted, which matters only to relative paths
        folder = os.sep
    return folder, list(sys.path), cloudpickle.dumps(function)


def hire() -> Worker:
    """A spare worker, which has already loaded what its last job needed, or else a new one."""
    with suppress(IndexError):
        while not (worker := _spares.pop()).is_alive():
            worker.close()
        return worker
    return Worker()


def keep(worker: Worker, most: int = 1) -> None:
    """Make an idle worker a spare, unless there are enough."""
    if len(_spares) < most:
        _spares.append(worker)
    else:
        worker.close()


def dismiss_spares() -> None:
    with suppress(IndexError):
        while True:
            _spares.pop().close()


def _collect(process: "subprocess.Popen[bytes]", inbox: SimpleQueue[bytes]) -> None:
    assert process.stdout
    with process.stdout as pipe:
        if any(line.endswith(GREETING) for line in pipe):
            listen(pipe, inbox)
    inbox.put(b"")


@atexit.register
def _close_all() -> None:
    for worker in list(_running):
        worker.close()
