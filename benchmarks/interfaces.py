"""Time molxlate through each interface: cold and warm, on one image and on many.

python benchmarks/interfaces.py IMAGES    (a folder of drawings)
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import molxlate
from measure import measured, run_molxlate
from molxlate.batch.finding import find_images
from molxlate.cores import usable_cores
from molxlate.images.loading import load_ink

COLD_STARTS = 5
WARM_READS = 100


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def median_time(actions: Iterable[Callable[[], object]]) -> str:
    return f"{statistics.median(map(seconds, actions)) * 1000:.1f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("images", type=Path, metavar="IMAGES")
    parser.add_argument("--limit", type=int, help="take this many images")
    options = parser.parse_args()
    files = find_images([options.images])[: options.limit]
    few = files[:WARM_READS]

    def report(what: str, result: str) -> None:
        print(f"| {what} | {result} |", flush=True)

    print(f"{usable_cores()} cores, {len(files)} images; times are medians\n")
    report("what", "result")
    report("---", "---")

    with TemporaryDirectory() as scratch, measured() as cost:
        run_molxlate(["predict", *files, "-o", Path(scratch, "answers.csv")])
    rate = len(files) / cost.seconds
    report("`predict`, whole process", f"{rate:.1f} images/s, {cost.peak_megabytes:.0f} MB")
    command = partial(run_molxlate, ["predict", files[0]])
    report("`predict`, one image, cold", median_time([command] * COLD_STARTS))

    code = "import sys, molxlate; molxlate.read(sys.argv[1])"
    script = partial(subprocess.check_call, [sys.executable, "-c", code, files[0]])
    report("`read`, cold", median_time([script] * COLD_STARTS))
    molxlate.read(files[0])
    report("`read`, warm", median_time(partial(molxlate.read, file) for file in few))
    report("of which file to ink map", median_time(partial(load_ink, file) for file in few))

    rate = len(files) / seconds(lambda: list(molxlate.read_many(files)))
    report("`read_many`, with its workers' start-up", f"{rate:.1f} images/s")
    rate = len(files) / seconds(lambda: list(molxlate.read_many(files, workers=1)))
    report("`read_many`, one core, warm", f"{rate:.1f} images/s")


if __name__ == "__main__":
    main()
