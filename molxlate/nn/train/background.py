"""The host's work, in threads, so that the loop does little but keep the devices supplied."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Any

from molxlate.nn.train.feed import Batch

BATCHES_AHEAD = 2


class Background:
    """Jobs that one thread does in order. When one fails, those after it are dropped."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "output")
        self._error: BaseException | None = None

    def submit(self, job: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._thread.submit(self._do, partial(job, *arguments))

    def check(self) -> None:
        """Raise the error of a job that has failed."""
        if self._error:
            raise self._error

    def wait(self) -> None:
        self.submit(lambda: None).result()
        self.check()

    def close(self) -> None:
        """Finish the jobs, even after Ctrl-C. A second one drops those that have not begun."""
        try:
            self.wait()
        finally:
            self._thread.shutdown(wait=False, cancel_futures=True)

    def _do(self, job: Callable[[], Any]) -> Any:
        try:
            return None if self._error else job()
        except BaseException as error:  # noqa: BLE001 - `check` raises it
            self._error = error
            return None


def ahead(
    batches: Iterable[Batch], place: Callable[[Batch], Batch]
) -> Generator[Batch, None, None]:
    """The batches, made and placed in a thread before they are needed. Errors keep their turn."""
    stream = map(place, batches)
    with ExitStack() as stack:
        if isinstance(batches, Generator):
            stack.callback(batches.close)
        thread = ThreadPoolExecutor(1, "input")
        stack.callback(thread.shutdown, cancel_futures=True)

        def fetch() -> Future[Batch | None]:
            return thread.submit(next, stream, None)

        # The first may take minutes, as a cache is filled, and only this thread hears Ctrl-C.
        batch = next(stream, None)
        pending = deque(fetch() for _ in range(BATCHES_AHEAD))
        while batch is not None:
            yield batch
            batch = pending.popleft().result()
            pending.append(fetch())
