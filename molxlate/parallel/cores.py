"""How many cores there are to work on, and how to keep a process to one of them."""

import math
import os
import sys
from contextlib import suppress

# With a process on every core, the thread pools of BLAS and OpenCV would only fight for them.
# Each library reads its variable once, when it is loaded.
ONE_THREAD_ENVIRONMENT = {
    "MKL_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}

_CGROUP = "/sys/fs/cgroup"
# A container's CPU time in each period, and that period: in cgroup v2, and in v1.
_QUOTA_FILES = ("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")


def use_one_thread() -> None:
    """For a command whose workers take every core. Call it before NumPy or OpenCV is imported."""
    os.environ.update(ONE_THREAD_ENVIRONMENT)


def usable_cores() -> int:
    """The cores that this process may use, given its affinity and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # no such cgroup, or the quota is "max"
            quota, period = map(int, " ".join(map(_read_cgroup, names)).split())
            if quota > 0:
                return min(cores, math.ceil(quota / period))
    return cores


def _read_cgroup(name: str) -> str:
    with open(os.path.join(_CGROUP, name), encoding="ascii") as file:
        return file.read()
