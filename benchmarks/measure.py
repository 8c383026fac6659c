"""Time whole processes and watch their memory."""

import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

MOLXLATE = (sys.executable, "-m", "molxlate")


@dataclass
class Cost:
    seconds: float = 0.0
    peak_megabytes: float = 0.0


@contextmanager
def measured() -> Iterator[Cost]:
    """Measure wall time, and the peak of the summed resident memory of all child processes."""
    cost = Cost()
    finished = threading.Event()

    def sample() -> None:
        while not finished.wait(0.1):  # any more often would take CPU from what is measured
            resident = 0
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    resident += child.memory_info().rss
            cost.peak_megabytes = max(cost.peak_megabytes, resident / 1e6)

    sampler = threading.Thread(target=sample)
    sampler.start()
    start = time.perf_counter()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - start
        finished.set()
        sampler.join()


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Processes that start meanwhile may use only so many cores."""
    process = psutil.Process()
    cores = process.cpu_affinity()
    process.cpu_affinity(cores[:count])
    try:
        yield
    finally:
        process.cpu_affinity(cores)


def run_molxlate(arguments: Sequence[object]) -> None:
    """Run a command that may fail on some images, but not as a whole."""
    done = subprocess.run([*MOLXLATE, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        raise SystemExit(done.stderr)
