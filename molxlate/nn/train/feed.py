"""Batches made in worker processes, ahead of the loop that consumes them."""

import itertools
import pickle
from collections import deque
from collections.abc import Callable, Generator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from loky import BrokenProcessPool
from numpy.typing import NDArray

from molxlate.core.errors import WorkerError
from molxlate.parallel.pool import start_workers

Batch = dict[str, NDArray[Any]]


def _make_file(make: Callable[[int], Batch], index: int, folder: str) -> Path:
    # A file is read in one call, where a pipe would take the loop's lock every 64 kB.
    path = Path(folder, f"{index}.pickle")
    with path.open("wb") as file:
        pickle.dump(make(index), file, pickle.HIGHEST_PROTOCOL)
    return path


def prefetched(
    make: Callable[[int], Batch], first: int, workers: int, replay: int = 0
) -> Generator[Batch, None, None]:
    """Yield `make(first)`, `make(first + 1)` and so on.

    An accelerator can outrun the workers. Rather than keep it waiting, yield again one of the last
    `replay` batches, which stay on the device; the order of batches then depends on timing.
    """
    from molxlate.nn.backend import ops  # the workers import this module, and need no Keras

    indices, rng = itertools.count(first), Random(first)
    seen: deque[Batch] = deque(maxlen=replay)
    with TemporaryDirectory() as folder:
        pool = start_workers(workers)
        pending = [pool.submit(_make_file, make, next(indices), folder) for _ in range(3 * workers)]
        try:
            while True:
                ready = next((job for job in pending if job.done()), None) if seen else pending[0]
                if ready is None:
                    yield rng.choice(seen)
                    continue
                pending.remove(ready)
                pending.append(pool.submit(_make_file, make, next(indices), folder))
                with ready.result().open("rb") as file:
                    batch = pickle.load(file)
                ready.result().unlink()
                if replay:
                    batch = {name: ops.convert_to_tensor(array) for name, array in batch.items()}
                    seen.append(batch)
                yield batch
        except BrokenProcessPool as error:
            raise WorkerError("a process that makes batches crashed or was killed") from error
        finally:
            pool.shutdown(kill_workers=True)
