import os
from itertools import count, islice

import psutil
import pytest

from fake_model import start_script
from molxlate.core.errors import WorkerError
from molxlate.parallel.pool import _shrinking_chunks, ordered_map


def process_of(_item):
    return os.getpid()


@pytest.mark.parametrize("length", [0, 1, 11, 12, 100])
def test_results_keep_their_order(length):
    results = ordered_map(str, range(length), chunk_size=3, workers=2)
    assert list(results) == [str(number) for number in range(length)]


@pytest.mark.parametrize(("length", "workers"), [(11, 8), (100, 1)])
def test_no_process_is_started_for_little_work_or_one_worker(length, workers):
    assert set(ordered_map(process_of, range(length), chunk_size=3, workers=workers)) == {
        os.getpid()
    }


def test_an_endless_stream_is_read_only_a_little_ahead_and_closing_ends_the_workers():
    numbers = count()
    results = ordered_map(process_of, numbers, chunk_size=2, workers=2)
    workers = set(islice(results, 100))
    results.close()
    assert next(numbers) < 130
    assert not any(map(psutil.pid_exists, workers))


def test_workers_keep_libraries_to_one_thread():
    def threads(_item):
        import cv2

        return cv2.getNumThreads()

    assert set(ordered_map(threads, range(4), chunk_size=1, workers=2)) == {1}


def test_zero_workers_is_refused():
    with pytest.raises(ValueError, match="at least 1"):
        list(ordered_map(str, [1], chunk_size=1, workers=0))


def test_the_last_chunks_shrink_so_that_workers_finish_together():
    sizes = [len(chunk) for chunk in _shrinking_chunks(iter(range(40)), 8, workers=2)]
    assert sizes == [8, 8, 8, 8, 4, 2, 1, 1]


def test_an_error_comes_back_as_itself_and_what_workers_print_does_no_harm():
    def inverse(number):
        print("chatter")
        return 1 / number

    results = ordered_map(inverse, [1, 2, 4, 0], chunk_size=1, workers=2)
    assert list(islice(results, 3)) == [1, 0.5, 0.25]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_without_recovery_a_crash_ends_the_stream():
    with pytest.raises(WorkerError, match=r"crashed or was killed \(status 7"):
        list(ordered_map(os._exit, [7] * 4, chunk_size=1, workers=2))


def test_a_worker_stuck_in_native_code_does_not_outlive_a_killed_parent(tmp_path):
    body = (
        "import time\n"
        "from molxlate.parallel import pool, supervisor, worker\n"
        "def hang(_):\n"
        "    worker._ORPHAN_SECONDS = -99.5\n"
        "    time.sleep(0.15)\n"
        "    worker.note(None)\n"
        "    print('stuck', flush=True)\n"
        "    sum(range(10**18))\n"
        "recovery = supervisor.Recovery(None, None, 100)\n"
        "next(pool.ordered_map(hang, [0], chunk_size=1, recovery=recovery))\n"
    )
    with start_script(tmp_path, body) as script:
        assert script.stderr.readline() == "stuck\n"
        script.kill()
        script.communicate(timeout=60)


def test_workers_do_not_outlive_a_killed_parent(tmp_path):
    body = (
        "import itertools, time\n"
        "from molxlate.parallel.pool import ordered_map\n"
        "for _ in ordered_map(abs, itertools.count(), chunk_size=1, workers=2):\n"
        "    print('started', flush=True)\n"
        "    time.sleep(60)\n"
    )
    with start_script(tmp_path, body) as script:
        assert script.stdout.readline() == "started\n"
        script.kill()
        script.communicate(timeout=60)  # returns once no worker holds the pipes open
