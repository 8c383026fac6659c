"""Workers' requests, answered in batches by a function that only this process can run.

The connection is a socket file or a named pipe, which takes a secret that only the workers know.
"""

import logging
import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeAlias

BatchHandler: TypeAlias = Callable[[Sequence[Any]], Sequence[Any]]
_Requests: TypeAlias = SimpleQueue[tuple[Any, SimpleQueue[Any]] | None]


class Relay(NamedTuple):
    """The workers' end."""

    address: Any
    secret: bytes

    def ask(self, request: Any) -> Any:
        connection = _connected(self)
        connection.send(request)
        return connection.recv()


@contextmanager
def relayed(answer: BatchHandler) -> Iterator[Relay]:
    """Each batch is all that was asked during the last. Once `answer` fails, answers are None."""
    requests: _Requests = SimpleQueue()
    secret, closed = secrets.token_bytes(32), threading.Event()

    def accept_all() -> None:
        while not closed.is_set():
            with suppress(OSError, EOFError, AuthenticationError):  # a worker died on its way in
                _start(_serve_worker, listener.accept(), requests)

    with Listener(authkey=secret, backlog=1024) as listener:
        threads = _start(accept_all), _start(_handle_batches, answer, requests)
        try:
            yield Relay(listener.address, secret)
        finally:
            requests.put(None)
            closed.set()
            with suppress(OSError):
                Client(listener.address).close()  # nothing else wakes `accept`
            for thread in threads:
                thread.join()


def _serve_worker(connection: Connection, requests: _Requests) -> None:
    answers = SimpleQueue[Any]()
    with connection, suppress(OSError, EOFError):  # its worker has ended
        while True:
            requests.put((connection.recv(), answers))
            connection.send(answers.get())


def _handle_batches(answer: BatchHandler, requests: _Requests) -> None:
    is_broken = False
    while True:
        waiting = [requests.get(), *(requests.get() for _ in range(requests.qsize()))]
        asked = [entry for entry in waiting if entry]
        answers: Sequence[Any] = [None] * len(asked)
        try:
            if asked and not is_broken:
                answers = answer([request for request, _ in asked])
        except Exception as error:  # noqa: BLE001 - the workers can do without
            logging.getLogger(__name__).warning("going on without the accelerator: %r", error)
            is_broken = True
        for (_, reply), given in zip(asked, answers, strict=True):
            reply.put(given)
        if len(asked) < len(waiting):
            return


def _start(function: Callable[..., None], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


@lru_cache(maxsize=1)
def _connected(relay: Relay) -> Connection:
    return Client(relay.address, authkey=relay.secret)
