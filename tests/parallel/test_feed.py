import os
from contextlib import closing
from itertools import islice

import psutil
import pytest

from molxlate.core.errors import WorkerError
from molxlate.nn.train.feed import prefetched


def test_batches_come_in_order_and_closing_ends_the_workers():
    with closing(prefetched(lambda index: {"index": index, "pid": os.getpid()}, 5, 2)) as batches:
        taken = list(islice(batches, 20))
    assert [batch["index"] for batch in taken] == list(range(5, 25))
    assert not any(psutil.pid_exists(batch["pid"]) for batch in taken)


@pytest.mark.parametrize(
    ("make", "error", "cause"),
    [
        (lambda index: os._exit(1), WorkerError, "makes batches crashed"),
        (lambda index: {"x": 1 / index}, ZeroDivisionError, "by zero"),
    ],
)
def test_a_failure_in_a_worker_reaches_the_loop(make, error, cause):
    with pytest.raises(error, match=cause):
        next(prefetched(make, 0, 1))
