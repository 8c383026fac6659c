"""How many cores there are to work on, and how to keep a process to one of them."""

# With a process on every core, the thread pools of BLAS and OpenCV would only fight for them.
# Each library reads its variable once, when it is loaded.
ONE_THREAD_ENVIRONMENT = {
    "MKL_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}


def usable_cores() -> int:
    """The cores that this process may use, given its affinity and its container's quota."""
    from loky import cpu_count  # a command that reads one image never needs loky

    return int(cpu_count())
