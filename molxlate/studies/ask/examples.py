"""A drawing's regions with the truth about its molecule. These are made in worker processes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from molxlate.core.errors import ImageError
from molxlate.images.loader import load_ink
from molxlate.images.picture import Picture
from molxlate.reader.crop import NothingToRead
from molxlate.studies.ask.chemistry import answers_about
from molxlate.studies.ask.regions import regions_of
from molxlate.studies.molecules import drawn
from molxlate.synth.molecules import UndrawableError, parse


class DrawingExample(NamedTuple):
    features: NDArray[np.float16]
    asked: list[tuple[str, str]]  # each question, and its answer


def drawn_example(run: Path, numbered: tuple[int, str]) -> DrawingExample | None:
    labelled = drawn(*numbered)
    return labelled and labelled_example(run, labelled)


def labelled_example(run: Path, labelled: tuple[Picture, str]) -> DrawingExample | None:
    picture, inchi = labelled
    try:
        asked = answers_about(parse(inchi))
        return DrawingExample(regions_of(load_ink(picture), run).features, asked)
    except UndrawableError:
        return None
    except (ImageError, NothingToRead):
        return DrawingExample(np.zeros((0, 0), np.float16), asked)
