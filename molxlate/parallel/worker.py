"""What runs in a worker process, and the messages on its pipes."""

import faulthandler
import gc
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue
from typing import IO, Any

from molxlate.core.streams import prepare_streams

HANDSHAKE = b"molxlate worker\n"  # what comes before it was printed while Python started
PROGRESS, RESULTS, ERROR = range(3)

_REPORT_INTERVAL = 0.1  # seconds: a message for every picture would cost the parent CPU
_ORPHAN_SECONDS = 600

_report: Callable[[object], None] | None = None


def note(progress: object) -> None:
    """Report how far an item has come. It restarts the time limit, and explains a later crash."""
    if _report:
        _report(progress)


def send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(8))
    pipe.write(message)
    pipe.flush()


def listen(pipe: IO[bytes], inbox: SimpleQueue[bytes]) -> None:
    """Pass on each whole message, until the other process is gone."""
    while (size := int.from_bytes(pipe.read(8))) and len(message := pipe.read(size)) == size:
        inbox.put(message)


def serve(preload: list[str]) -> None:
    """Apply a function to each chunk that comes on standard input."""
    prepare_streams()  # the parent may have no standard error to pass on
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # libraries print
    inbox: SimpleQueue[bytes] = SimpleQueue()

    def exit_with_parent() -> None:
        listen(requests, inbox)
        os._exit(0)  # every system closes the pipes of a process that is killed

    threading.Thread(target=exit_with_parent, daemon=True).start()
    gc.disable()  # imports make much that stays, and no garbage
    import cloudpickle

    from molxlate.parallel.lockstep import in_lockstep

    with suppress(ImportError):  # the first request will meet it again, and can report it
        for module in preload:
            import_module(module)
    gc.freeze()
    gc.set_threshold(20_000)  # reading makes many short-lived objects, and few cycles
    gc.enable()

    with suppress(BrokenPipeError):
        replies.write(HANDSHAKE)
        function: Any = None
        while True:
            try:
                setting, chunk, timeout, report_all = pickle.loads(inbox.get())
                if setting:
                    folder, sys.path[:], pickled = setting
                    os.chdir(folder)
                    function = pickle.loads(pickled)
                _start_reporting(replies, timeout, report_all)
                reply = cloudpickle.dumps((RESULTS, in_lockstep(function, pickle.loads(chunk))))
            except Exception as error:  # noqa: BLE001 - the parent raises it
                import traceback

                error.add_note(f"In a worker process:\n{traceback.format_exc()}")
                reply = cloudpickle.dumps((ERROR, error))
            faulthandler.cancel_dump_traceback_later()
            sys.stdout.flush()
            send(replies, reply)
    os._exit(0)


def _start_reporting(replies: IO[bytes], timeout: float, report_all: bool) -> None:
    global _report
    due = time.monotonic() + _REPORT_INTERVAL

    def reset_timer() -> None:
        # The parent keeps the time. Should it be killed while native code here holds the GIL,
        # only this timer, which needs no GIL, can still end the process.
        if timeout + _ORPHAN_SECONDS < threading.TIMEOUT_MAX:
            faulthandler.dump_traceback_later(timeout + _ORPHAN_SECONDS, exit=True)

    def report(progress: object) -> None:
        nonlocal due
        if report_all or time.monotonic() > due:
            send(replies, pickle.dumps((PROGRESS, progress)))
            due = time.monotonic() + _REPORT_INTERVAL
            reset_timer()

    _report = report
    reset_timer()
