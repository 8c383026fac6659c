"""How many drawings each image preparation sets upright, and how fast, however they were turned.

python benchmarks/orientation.py DRAWINGS    (a folder of upright pictures)

The time is of one core, for `upright` alone. Fitting a set's odds is timed apart, and is done once.
"""

import argparse
import time
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from molxlate.images.ink import Pixels
from molxlate.images.loader import load_ink
from molxlate.images.search import find_images
from molxlate.parallel.cores import use_one_thread
from molxlate.translator.orientation import fitted, sample_of, upright
from molxlate.translator.preparation import PREPARATIONS

# Anticlockwise quarter turns, which the drawings take in rotation.
TURNS = {
    "upright": (0,),
    "clockwise": (-1,),
    "anticlockwise": (1,),
    "half clockwise, half upright": (-1, 0),
    "half clockwise, half anticlockwise": (-1, 1),
    "90% clockwise, 10% anticlockwise": (*[-1] * 9, 1),
}


def print_rows(name: str, inks: Sequence[Pixels], scratch: Path) -> None:
    turned = [np.rot90(ink, turns).copy() for ink, turns in zip(inks, cycle(TURNS[name]))]
    paths = [scratch / f"{number}.png" for number in range(len(inks))]
    for path, ink in zip(paths, turned, strict=True):
        cv2.imwrite(str(path), ~ink)
    for version, unfitted in PREPARATIONS.items():
        began = time.process_time()
        preparation = fitted(unfitted, sample_of(paths))
        fitting = time.process_time() - began
        results = [upright(ink, preparation)[0] for ink in turned]
        each = (time.process_time() - began - fitting) / len(inks)
        wrong = len(inks) - sum(map(np.array_equal, results, inks))
        print(
            f"| {name} | {version} | {preparation.clockwise} | {wrong} ({wrong / len(inks):.1%}) "
            f"| {1000 * each:.1f} | {fitting:.1f} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drawings", type=Path)
    use_one_thread()
    drawings = list(map(load_ink, find_images([parser.parse_args().drawings])))
    print("| turned | preparation | log odds | not upright | ms each | seconds to fit |")
    print("| --- " * 6 + "|")
    with TemporaryDirectory() as folder:
        for each_way in TURNS:
            print_rows(each_way, drawings, Path(folder))
