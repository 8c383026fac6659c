"""Batches made in worker processes, ahead of the loop that consumes them."""

import itertools
import pickle
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from numpy.typing import NDArray

from molxlate.core.errors import WorkerError
from molxlate.parallel.pool import Pool
from molxlate.parallel.supervisor import pack

Batch = dict[str, NDArray[Any]]


def _make_file(make: Callable[[int], Batch], folder: str, index: int) -> Path:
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
    indices, rng = itertools.count(first), Random(first)
    seen: deque[Batch] = deque(maxlen=replay)
    with TemporaryDirectory() as folder, closing(Pool(workers)) as pool:
        function = pack(partial(_make_file, make, folder))
        pending = [pool.submit(function, [next(indices)]) for _ in range(3 * workers)]
        while True:
            ready = next((job for job in pending if job.done()), None) if seen else pending[0]
            if ready is None:
                yield rng.choice(seen)
                continue
            try:
                [path] = ready.result()
            except WorkerError as error:
                raise WorkerError("a process that makes batches crashed or was killed") from error
            pending.remove(ready)
            pending.append(pool.submit(function, [next(indices)]))
            with path.open("rb") as file:
                batch = pickle.load(file)
            path.unlink()
            if replay:
                from molxlate.nn.backend import ops  # not at the top: the workers need no Keras

                batch = {name: ops.convert_to_tensor(array) for name, array in batch.items()}
                seen.append(batch)
            yield batch
