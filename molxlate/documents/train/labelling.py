"""Model-labelled pages to train on: the reader confirms or refutes what the detector finds."""

from collections.abc import Collection, Iterable
from functools import partial
from pathlib import Path
from random import Random

import cv2
import numpy as np

from molxlate.core.paths import StrPath
from molxlate.documents.files import open_document
from molxlate.documents.finding.detector import SHIPPED, Layout, detect
from molxlate.documents.finding.drawings import Drawn, RegionReader
from molxlate.images.geometry import rescaled
from molxlate.images.ink import Pixels
from molxlate.images.marks import Mark
from molxlate.io.outputs import whole_binary_file
from molxlate.parallel.pool import ordered_map
from molxlate.reader.folder import open_reader
from molxlate.results.options import DEFAULTS
from molxlate.synth.pages import blocks
from molxlate.synth.pages.blocks import MARGIN, MARK, NO_STRUCTURE, UNKNOWN, Block

_CONFIRMED, _REFUTED = 0.7, 0.03  # confidences
_DOUBTED = 0.9  # the detector's certainty. Above it, the fault may be the reader's
_EMPTY_SHARE = 0.2  # of the pages on which nothing is found, those that are kept


def label_pages(
    documents: Iterable[StrPath],
    folder: StrPath,
    *,
    skip: Collection[tuple[str, int]] = (),
    detector: StrPath = SHIPPED,
    workers: int | None = None,
) -> int:
    """Write `pages/` for the detector's training and `drawings/` for the reader's.

    `skip` holds the file names and numbers of pages to leave out. Returns how many were read.
    """
    pages = []
    for path in map(Path, documents):
        with open_document(str(path)) as document:
            numbers = range(1, document.page_count + 1)
        pages += [(path, number) for number in numbers if (path.name, number) not in skip]
    label = partial(_label, Path(folder), Path(detector))
    return len(list(ordered_map(label, pages, chunk_size=1, workers=workers)))


def _label(folder: Path, detector: Path, place: tuple[Path, int]) -> None:
    path, number = place
    with open_document(str(path)) as document, document.page(number) as page:
        layout = detect(page, detector)
        found = RegionReader(page, layout, open_reader(None), DEFAULTS).drawings()
    if found or Random(f"{path.name} {number}").random() < _EMPTY_SHARE:
        _save(folder / "pages" / f"{path.stem}-{number}.png", page_truth(layout, found))
    for index, drawn in enumerate(found):
        if drawn.reading.bonds:
            _save(folder / "drawings" / path.stem / f"{number}-{index}.png", ~drawn.cutout.ink)


def _save(path: Path, pixels: Pixels) -> None:
    with whole_binary_file(path, sync=False) as file:
        file.write(cv2.imencode(".png", pixels)[1].tobytes())


def page_truth(layout: Layout, found: Iterable[Drawn]) -> Block:
    """What the reader neither confirms nor refutes is `UNKNOWN`."""
    marks = np.where(layout.marks >= Mark.ION, UNKNOWN, NO_STRUCTURE).astype(np.uint8)
    confirmed = []
    for drawn in found:
        cells = drawn.region.mask(layout)
        reach = 2 * round(0.6 * drawn.region.bond_length / layout.cell) + 1
        near = cv2.dilate(cells, np.ones((reach, reach), np.uint8)) > 0
        reading = drawn.reading
        if reading.confidence < _REFUTED and drawn.region.certainty < _DOUBTED:
            marks[cells > 0] = MARGIN
        else:
            marks[near] = UNKNOWN
            confirmed += [drawn] * (reading.confidence > _CONFIRMED and len(reading.bonds) > 2)
    truth = blocks.block_of(layout.ink, marks.repeat(2, axis=0).repeat(2, axis=1))
    for drawn in confirmed:
        _paint(truth, drawn, layout.scale)
    return truth


def _paint(truth: Block, drawn: Drawn, scale: float) -> None:
    """Ink that the cutout left out may be a label that was missed, so it stays `UNKNOWN`."""
    cutout, reading = drawn.cutout, drawn.reading
    left, top = (round(edge * scale) for edge in cutout.box[:2])
    shape = blocks.structure_block(
        rescaled(cutout.ink, scale / cutout.scale),
        np.array([(atom.x, atom.y) for atom in reading.atoms]) * scale - (left, top),
        [(bond.begin, bond.end) for bond in reading.bonds],
        drawn.region.bond_length * scale,
    )
    place = truth[top : top + len(shape), left : left + shape.shape[1]]
    shape = shape[: len(place), : place.shape[1]]
    is_blank = cv2.dilate(place[..., blocks.INK], np.ones((3, 3), np.uint8)) < 100
    known = np.where(shape[..., MARK] == MARGIN, is_blank, shape[..., MARK] > 0)
    place[known, MARK:] = shape[known, MARK:]
