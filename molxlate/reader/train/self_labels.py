"""Labels for unlabelled drawings: the reading on which several views of one agree."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from molxlate.chem.labels import is_known, is_variable
from molxlate.chem.sketch import TEXT, Sketch
from molxlate.core.errors import ImageError
from molxlate.images.ink import Pixels
from molxlate.images.loader import load_ink
from molxlate.reader.captions import stray_patches
from molxlate.reader.coverage import Coverage
from molxlate.reader.crop import NothingToRead
from molxlate.reader.pose import Pose
from molxlate.reader.reader import Reader
from molxlate.reader.train.confidence.answers import answer_of
from molxlate.reader.train.finetune.alignment import Alignment
from molxlate.reader.train.finetune.alignments_file import Outcome, PairRecord, traced_record
from molxlate.reader.train.finetune.pairs import LabelledImage
from molxlate.reader.train.finetune.targets import UNKNOWN, trace, upright_turns
from molxlate.reader.view import View
from molxlate.reader.vote import vote
from molxlate.reader.warnings import find_warnings
from molxlate.synth.drawing import Glyph

# Factors on the bond length, and tilts in degrees. Only a level view's positions can be kept.
_FURTHER_VIEWS = (1.2, 0), (0.84, 0), (1.13, 3), (0.93, -3)
_MOST_DISSENT = 1
_SURE = 0.95  # a probability: views that are all unsure often share one mistake
_FEWEST_BONDS = 4  # fewer can be found in any marks
_MOST_STRAY_INK = 0.2  # a share, which leaves room for a compound's number


def label(picture: LabelledImage, data: Path, reader: Reader) -> tuple[Outcome, PairRecord]:
    """`RIGHT` if all views agree, and `CORRECTED` if one is outvoted."""
    try:
        ink = load_ink(data / picture.images[0])
        views = reader.views(ink)
        first, turns = vote(views)[0][0], upright_turns(views)
        agreeing, dissent = _majority(ink, first, turns)
    except ImageError as error:
        return Outcome.UNREADABLE, {"error": str(error)}
    except NothingToRead as reason:
        return Outcome.UNALIGNED, {"reason": str(reason)}

    coverage = Coverage(agreeing, guess := agreeing.guesses[0])
    if doubt := _doubt(coverage):
        return Outcome.UNALIGNED, {"reason": doubt}
    alignment = Alignment(agreeing, guess.sketch, guess.molecule.smiles)
    drawing = trace(alignment, turns)
    if drawing.glyphs:
        drawing = replace(drawing, glyphs=[*_over_stray_ink(coverage), *drawing.glyphs])
    record = traced_record(picture, alignment, turns, drawing)
    return Outcome.CORRECTED if dissent else Outcome.RIGHT, record


def _majority(ink: Pixels, first: View, turns: int) -> tuple[View, int]:
    """The surest level view that reads what most do, and how many read otherwise.

    Raises `NothingToRead` if too many do, or if none of the majority is sure.
    """
    level, readings = [first], defaultdict(list, {_reading(first): [first]})
    for taken, (factor, tilt) in enumerate(_FURTHER_VIEWS, start=2):
        tilted = Image.fromarray(ink).rotate(tilt, Image.Resampling.BICUBIC, expand=True)
        pose = Pose(first.evidence.bond_length * factor, turns)
        with suppress(NothingToRead):
            view = View(np.asarray(tilted), pose, first.predictors, first.options)
            readings[_reading(view)].append(view)
            level += [] if tilt else [view]
        majority = max(readings.values(), key=len)
        if (dissent := taken - len(majority)) > _MOST_DISSENT:
            raise NothingToRead("the views disagree")
    majority.sort(key=lambda view: -view.guesses[0].probability)
    if majority[0].guesses[0].probability < _SURE:
        raise NothingToRead("no view is sure")
    return next(view for view in majority if view in level), dissent


def _reading(view: View) -> str:
    return answer_of(view.guesses[0].molecule)


def _doubt(coverage: Coverage) -> str:
    """Why a reading may be wrong though the views agree on it, if there is a reason."""
    if len(coverage.bonds) < _FEWEST_BONDS:
        return "too few bonds"
    if coverage.stray_share > _MOST_STRAY_INK:
        return "stray-ink"
    if not all(_meaningful_labels(coverage.guess.sketch)):
        return "a label means nothing"
    warnings = *coverage.guess.molecule.warnings, *find_warnings(coverage, stray_patches(coverage))
    return next((warning.code for warning in warnings), "")


def _meaningful_labels(sketch: Sketch) -> Iterator[bool]:
    touching = sketch.bonds_by_atom()
    for label_id, text in {(a.label_id, a.text) for a in sketch.atoms if a.symbol == TEXT}:
        bonds = [
            (atom.anchor, bond.kind.order)
            for atom, own in zip(sketch.atoms, touching, strict=True)
            for bond in own
            if atom.label_id == label_id
        ]
        yield is_known(text, bonds) or is_variable(text)


def _over_stray_ink(coverage: Coverage) -> list[Glyph]:
    """A caption's letters are not known, and the speller must not learn that none are there."""
    _, _, boxes, _ = cv2.connectedComponentsWithStats(coverage.stray.view(np.uint8))
    glyphs = []
    for left, top, width, height, _ in boxes[1:][boxes[1:, 4] > 4].tolist():
        ends = np.array([(left - 1, top + height / 2), (left + width + 1, top)])
        (start, middle), (stop, _) = coverage.view.crop.from_scaled(ends).tolist()
        glyphs.append(Glyph(UNKNOWN, start, stop, middle))
    return glyphs
