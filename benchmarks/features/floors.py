"""What the libraries underneath take for their part of a job, with nothing of ours around them."""

import csv
import subprocess
import sys
from collections import deque
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from rdkit import Chem
from rdkit.Chem.Draw import rdMolDraw2D

from features.rows import median_seconds, seconds, warm_seconds
from molxlate.parallel.cores import usable_cores

DECODING = "decoding the PNGs"
_SAMPLE = 200  # stands for any more


def decoding(files: Sequence[Path], count: int, cores: int | None = None) -> float:
    """For `count` files like these, shared evenly between the cores."""
    some = files[:_SAMPLE]
    taken = warm_seconds(lambda: [cv2.imread(str(f), cv2.IMREAD_GRAYSCALE) for f in some], 1)
    return taken / len(some) * count / (cores or usable_cores())


def python(code: str, *arguments: object, times: int = 5) -> float:
    """A new interpreter that runs some code."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return median_seconds([partial(subprocess.run, command, check=True)] * times)


def parsing(*tables: Path) -> float:
    def parse(table: Path) -> None:
        with table.open(encoding="utf-8", newline="") as file:
            deque(csv.reader(file), maxlen=0)

    return sum(seconds(partial(parse, table)) for table in tables)


def rdkit_drawing(smiles: Sequence[str], count: int) -> float:
    """PNGs at RDKit's default size for `count` molecules like these, shared between the cores."""

    def draw(text: str) -> None:
        canvas = rdMolDraw2D.MolDraw2DCairo(300, 300)
        canvas.DrawMolecule(Chem.MolFromSmiles(text))
        canvas.FinishDrawing()
        canvas.GetDrawingText()

    some = list(filter(Chem.MolFromSmiles, smiles[: min(count, _SAMPLE)]))
    return seconds(lambda: list(map(draw, some))) / len(some) * count / usable_cores()


@cache
def operations_a_second() -> float:
    """In a product of two large float32 matrices, by BLAS on every core."""
    side = 2048
    matrix = np.random.default_rng(0).random((side, side), np.float32)
    return 2 * side**3 / min(seconds(lambda: matrix @ matrix) for _ in range(4))
