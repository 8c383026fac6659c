"""Compare molxlate with OSRA and Imago: the same drawings, the same cores, one run.

    python benchmarks/peers.py FOLDER...    (each holds images/ and labels.csv)

Every reader gets all the usable cores and is timed as whole processes, start-up included. Turning
the peers' molfiles into InChIs is not timed. A crash or a time-out counts as a wrong answer.
The peers come from `apt-get install osra` and `pip install ".[benchmark]"`.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from rdkit import Chem, rdBase

from measure import Cost, measured, run_molxlate
from molxlate.chem.scores import Scores, score
from molxlate.images.search import find_images
from molxlate.io.tables import read_rows
from molxlate.parallel.cores import ONE_THREAD_ENVIRONMENT, usable_cores

TIME_LIMIT = 30  # seconds that a peer may spend on one image
PEER_ENVIRONMENT = os.environ | ONE_THREAD_ENVIRONMENT

Answers = dict[str, str]  # image_id to InChI


def read_with_molxlate(images: Path, scratch: Path) -> tuple[Answers, Cost]:
    with measured() as cost:
        # The peers withhold no guess, so neither does molxlate.
        run_molxlate(["predict", images, "-o", scratch / "answers.csv", "--min-confidence", 0])
    return {row.image_id: row.inchi for row in read_rows(scratch / "answers.csv")}, cost


def read_with_osra(images: Path, scratch: Path) -> tuple[Answers, Cost]:
    def work(queue: Iterator[Path]) -> None:
        for image in queue:  # OSRA's command takes one image
            with suppress(subprocess.TimeoutExpired, subprocess.CalledProcessError):
                molfile = subprocess.check_output(
                    ["osra", "-f", "sdf", str(image)],
                    stderr=subprocess.DEVNULL,
                    env=PEER_ENVIRONMENT,
                    timeout=TIME_LIMIT,
                )
                (scratch / f"{image.stem}.mol").write_bytes(molfile)

    return read_with_peer(work, images, scratch)


def read_with_imago(images: Path, scratch: Path) -> tuple[Answers, Cost]:
    def start() -> subprocess.Popen[bytes]:
        command = [sys.executable, str(Path(__file__).with_name("imago_worker.py")), str(scratch)]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, env=PEER_ENVIRONMENT)

    def work(queue: Iterator[Path]) -> None:
        worker = start()  # it serves image after image, and is replaced only when it dies
        for image in queue:
            assert worker.stdin is not None
            assert worker.stdout is not None
            deadline = threading.Timer(TIME_LIMIT, worker.kill)
            deadline.start()
            worker.stdin.write(bytes(image) + b"\n")
            worker.stdin.flush()
            survived = b"done\n" in worker.stdout
            deadline.cancel()
            if not survived:
                worker.communicate()
                if worker.returncode > 0:  # not a signal, so a fault of the set-up, not of an image
                    raise SystemExit("Imago could not be run")
                worker = start()
        worker.communicate()

    return read_with_peer(work, images, scratch)


def read_with_peer(
    work: Callable[[Iterator[Path]], None], images: Path, scratch: Path
) -> tuple[Answers, Cost]:
    """Run `work` once on each core, all taking images from one queue, and collect the molfiles."""
    queue, cores = iter(sorted(images.iterdir())), usable_cores()
    with measured() as cost, ThreadPoolExecutor(cores) as threads:
        list(threads.map(work, [queue] * cores))
    return {molfile.stem: inchi_of(molfile) for molfile in scratch.glob("*.mol")}, cost


def inchi_of(molfile: Path) -> str:
    """The InChI of a file's largest record: OSRA also makes records of captions and specks."""
    with rdBase.BlockLogs(), molfile.open("rb") as file:
        molecules = [molecule for molecule in Chem.ForwardSDMolSupplier(file) if molecule]
        largest = max(molecules, key=Chem.Mol.GetNumAtoms, default=None)
        return str(Chem.MolToInchi(largest)) if largest else ""


READERS = {"molxlate": read_with_molxlate, "osra": read_with_osra, "imago": read_with_imago}


def stage(folder: Path, images: Path, limit: int | None, repeat: int, turn: bool) -> Answers:
    """Copy a seeded sample of a folder's labelled drawings to `images`, and give their labels."""
    labels = {row.image_id: row.inchi for row in read_rows(folder / "labels.csv")}
    files = [file for file in map(Path, find_images([folder / "images"])) if file.stem in labels]
    random.Random(0).shuffle(files)
    sample = files[:limit] * repeat
    for number, file in enumerate(sample):
        if turn and number % 2:
            quarter = Image.Transpose.ROTATE_90 if number % 4 == 1 else Image.Transpose.ROTATE_270
            with Image.open(file) as image:
                image.transpose(quarter).save(images / f"{number}.png")
        else:
            shutil.copyfile(file, images / f"{number}{file.suffix}")
    return {str(number): labels[file.stem] for number, file in enumerate(sample)}


def print_rows(name: str, results: dict[str, tuple[Scores, Cost]]) -> None:
    for reader, (scores, cost) in results.items():
        ratio = f"{results['imago'][1].seconds / cost.seconds:.2f}" if "imago" in results else "-"
        print(
            f"| {name} | {reader} | {scores.count} | {scores.exact.value:.1%} "
            f"| {scores.exact_without_stereo.value:.1%} | {scores.mean_distance.value:.2f} "
            f"| {scores.count / cost.seconds:.1f} | {ratio} | {cost.peak_megabytes:.0f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--limit", type=int, help="take this many images from each folder")
    parser.add_argument("--repeat", type=int, default=1, help="copies of each, for a longer job")
    parser.add_argument("--readers", nargs="+", choices=READERS, default=list(READERS))
    parser.add_argument("--turn", action="store_true", help="turn half the images a quarter")
    options = parser.parse_args()
    if "osra" in options.readers and not shutil.which("osra"):
        parser.error("OSRA is not installed: `apt-get install osra`, or choose --readers")
    if "imago" in options.readers and not find_spec("imago"):
        parser.error('Imago is not installed: `pip install ".[benchmark]"`, or choose --readers')

    print(f"{usable_cores()} cores{', half the images turned' if options.turn else ''}\n")
    print("| set | reader | images | exact | without stereo | distance | images/s | x Imago | MB |")
    print("| --- " * 9 + "|")
    for folder in options.folders:
        results = {}
        with TemporaryDirectory() as images:
            labels = stage(folder, Path(images), options.limit, options.repeat, options.turn)
            for reader in options.readers:
                with TemporaryDirectory() as scratch:
                    answers, cost = READERS[reader](Path(images), Path(scratch))
                pairs = ((answers.get(image_id, ""), true) for image_id, true in labels.items())
                results[reader] = score(pairs), cost
        print_rows(folder.resolve().name, results)


if __name__ == "__main__":
    main()
