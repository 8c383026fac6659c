"""A first look at some images."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from molxlate.images.loader import load_ink
from molxlate.notebook.workspace import Sample, Workspace
from molxlate.translator.tokens import VOCABULARY


def survey(samples: Sequence[Sample]) -> pd.DataFrame:
    """The size of each image that can be opened, and the length of its label."""
    rows = []
    for path, inchi in samples:
        with suppress(ValueError):  # preprocessing lists these, with their faults
            rows.append((path, *load_ink(path).shape, len(inchi), len(VOCABULARY.encode(inchi))))
    if not rows:
        raise ValueError("none of the images tried can be opened: is the data all unpacked?")
    return pd.DataFrame(rows, columns=["path", "height", "width", "characters", "tokens"])


def folder_of_samples(work: Workspace, count: int) -> Path:
    """A few of the labelled images, copied to stand for a folder of the user's own."""
    folder = work.scratch / "drawings"
    folder.mkdir(exist_ok=True)
    for path in survey(work.samples(count))["path"]:
        shutil.copyfile(path, folder / path.name)
    return folder
