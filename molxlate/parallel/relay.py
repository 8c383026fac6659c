"""Workers' questions, answered in batches by a function that only this process can run.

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

Answerer: TypeAlias = Callable[[Sequence[Any]], Sequence[Any]]
_Questions: TypeAlias = SimpleQueue[tuple[Any, SimpleQueue[Any]] | None]


class Relay(NamedTuple):
    """The workers' end."""

    address: Any
    secret: bytes

    def ask(self, question: Any) -> Any:
        connection = _connected(self)
        connection.send(question)
        return connection.recv()


@contextmanager
def relayed(answer: Answerer) -> Iterator[Relay]:
    """Each batch is all that was asked during the last. Once `answer` fails, answers are None."""
    questions: _Questions = SimpleQueue()
    secret, closed = secrets.token_bytes(32), threading.Event()

    def welcome() -> None:
        while not closed.is_set():
            with suppress(OSError, EOFError, AuthenticationError):  # a worker died on its way in
                _start(_attend, listener.accept(), questions)

    with Listener(authkey=secret, backlog=1024) as listener:
        threads = _start(welcome), _start(_answer_all, answer, questions)
        try:
            yield Relay(listener.address, secret)
        finally:
            questions.put(None)
            closed.set()
            with suppress(OSError):
                Client(listener.address).close()  # nothing else wakes `accept`
            for thread in threads:
                thread.join()


def _attend(connection: Connection, questions: _Questions) -> None:
    answers = SimpleQueue[Any]()
    with connection, suppress(OSError, EOFError):  # its worker has ended
        while True:
            questions.put((connection.recv(), answers))
            connection.send(answers.get())


def _answer_all(answer: Answerer, questions: _Questions) -> None:
    is_broken = False
    while True:
        waiting = [questions.get(), *(questions.get() for _ in range(questions.qsize()))]
        asked = [entry for entry in waiting if entry]
        answers: Sequence[Any] = [None] * len(asked)
        try:
            if asked and not is_broken:
                answers = answer([question for question, _ in asked])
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
