import os
from itertools import count, islice

import psutil
import pytest

from fake_model import start_script
from molxlate.batch.pool import ordered_map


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


@pytest.mark.skipif(os.name == "nt", reason="Windows does not tell a process that it is orphaned")
def test_workers_do_not_outlive_a_killed_parent(tmp_path):
    body = (
        "import itertools, time\n"
        "from molxlate.batch.pool import ordered_map\n"
        "for _ in ordered_map(abs, itertools.count(), chunk_size=1, workers=2):\n"
        "    print('started', flush=True)\n"
        "    time.sleep(60)\n"
    )
    with start_script(tmp_path, body) as script:
        assert script.stdout.readline() == "started\n"
        script.kill()
        script.communicate(timeout=60)  # returns once no worker holds the pipes open
