"""One supervised worker process: it is replaced when an item crashes it or takes too long.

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
from molxlate.parallel.worker import ERROR, HANDSHAKE, PROGRESS, listen, send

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

# The working folder, the import path and the pickled function.
PackedFunction: TypeAlias = tuple[str, list[str], bytes]


class Recovery(NamedTuple):
    """How to go on when an item ends its worker, or takes over `timeout` seconds.

    `retry` takes the item, the cause and the worker's last `note`, and gives the item to do
    instead. `probe` is a harmless item: if that fails too, the machine is at fault.
    """

    retry: Callable[[Any, str, Any], Any]
    probe: Any
    timeout: float = math.inf


class _WorkerDiedError(WorkerError):
    def __init__(self, cause: str, progress: object = None) -> None:
        super().__init__(cause)
        self.progress = progress


class Worker:
    """A process that keeps to one core and ends with this one. `preload` names its imports."""

    def __init__(self, preload: str = "") -> None:
        self._lock, self._is_closed = threading.Lock(), False
        self._start(preload)
        _running.add(self)

    def map(
        self, function: PackedFunction, chunk: Sequence[Any], recovery: Recovery | None
    ) -> list[Any]:
        """The results of a function from `pack`."""
        try:
            return self._request(function, chunk, recovery.timeout if recovery else math.inf)
        except _WorkerDiedError as error:
            if recovery is None:
                raise WorkerError(str(error)) from None
        # No item is blamed until it has also failed alone, in a process that is known to work.
        self._replace(function, recovery)
        return [self._run_alone(function, item, recovery) for item in chunk]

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

    def _run_alone(self, function: PackedFunction, item: Any, recovery: Recovery) -> Any:
        while True:
            try:
                return self._request(function, [item], recovery.timeout, report_all=True)[0]
            except _WorkerDiedError as error:
                self._replace(function, recovery)
                failed, item = item, recovery.retry(item, str(error), error.progress)
                if item is failed:
                    raise WorkerError(str(error)) from None

    def _replace(self, function: PackedFunction, recovery: Recovery) -> None:
        for _ in range(_STARTS):
            with self._lock:
                if self._is_closed:
                    raise WorkerError("the workers were stopped")
                self._start()
            try:
                self._request(function, [recovery.probe], max(recovery.timeout, _SECONDS_TO_START))
                return
            except _WorkerDiedError as error:
                cause = str(error)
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
        self._function: PackedFunction | None = None
        self._replies: SimpleQueue[bytes] = SimpleQueue()
        # A thread, because Windows cannot wait on a pipe with a time limit.
        threading.Thread(
            target=_read_replies, args=(self._process, self._replies), daemon=True
        ).start()

    def _request(
        self,
        function: PackedFunction,
        chunk: Sequence[Any],
        timeout: float,
        report_all: bool = False,
    ) -> list[Any]:
        import cloudpickle

        changed = function if function != self._function else None
        request = pickle.dumps((changed, cloudpickle.dumps(chunk), timeout, report_all))
        assert self._process.stdin
        with suppress(OSError):  # it has died, which the end of its replies will show
            send(self._process.stdin, request)
        self._function, progress = None, None
        while True:
            kind, content = pickle.loads(self._next_message(timeout, progress))
            if kind == ERROR:
                raise content
            if kind != PROGRESS:
                self._function = function
                return list(content)
            progress = content

    def _next_message(self, timeout: float, progress: object) -> bytes:
        # Ticks are counted, and no clock is read: a night's sleep or Ctrl-Z is then one tick.
        ticks = 0
        while ticks * _TICK < timeout:
            with suppress(Empty):
                if message := self._replies.get(timeout=_TICK):
                    return message
                cause = f"a worker process crashed or was killed (status {self._reap()})"
                raise _WorkerDiedError(f"{cause}, perhaps for memory", progress)
            ticks += 1
        self._reap()
        raise _WorkerDiedError(
            f"timed out after {timeout:g} seconds: raise --timeout to wait", progress
        )

    def _reap(self) -> int:
        self._process.kill()
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        return self._process.wait()


_running: WeakSet[Worker] = WeakSet()
_idle: list[Worker] = []


def pack(function: Callable[[Any], Any]) -> PackedFunction:
    """With the working folder and the import path as they are now, which hold for the whole job."""
    import cloudpickle

    try:
        folder = os.getcwd()
    except FileNotFoundError:  # it was deleted, which matters only to relative paths
        folder = os.sep
    return folder, list(sys.path), cloudpickle.dumps(function)


def acquire_worker() -> Worker:
    """An idle worker, which has already loaded what its last job needed, or else a new one."""
    with suppress(IndexError):
        while not (worker := _idle.pop()).is_alive():
            worker.close()
        return worker
    return Worker()


def release_worker(worker: Worker, most: int = 1) -> None:
    """Leave a worker idle for the next job, unless `most` are idle already."""
    if len(_idle) < most:
        _idle.append(worker)
    else:
        worker.close()


def call_in_idle_workers(function: Callable[[None], object]) -> None:
    """To have them let go of what the last job left open."""
    workers = []
    with suppress(IndexError):
        while True:
            workers.append(_idle.pop())
    for worker in filter(Worker.is_alive, workers):
        with suppress(WorkerError):
            worker.map(pack(function), [None], None)
    _idle.extend(workers)


def close_idle_workers() -> None:
    with suppress(IndexError):
        while True:
            _idle.pop().close()


def _read_replies(process: "subprocess.Popen[bytes]", replies: SimpleQueue[bytes]) -> None:
    assert process.stdout
    with process.stdout as pipe:
        if any(line.endswith(HANDSHAKE) for line in pipe):
            listen(pipe, replies)
    replies.put(b"")


@atexit.register
def _close_all() -> None:
    for worker in list(_running):
        worker.close()
