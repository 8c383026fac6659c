"""Reads the files that are uploaded to the app, and shows each frame as a card."""

from contextlib import suppress
from dataclasses import replace
from html import escape
from itertools import islice, zip_longest
from threading import Lock
from urllib.parse import quote

from molxlate.api import models
from molxlate.api.read import Groups, groups_of, read_many
from molxlate.app.figures import absent_figure, drawing_figure, molecule_figure
from molxlate.app.layout import laid_out
from molxlate.app.studies import Runs, Studies
from molxlate.core.errors import ImageError
from molxlate.images.frame import Frame
from molxlate.images.loader import count_frames, each_frame
from molxlate.results.display import as_drawn
from molxlate.results.options import MIN_CONFIDENCE
from molxlate.results.reading import Kind, Reading

MOST_FRAMES = 50

# The Clipboard API is missing over plain HTTP to another machine, and within many notebooks.
_COPY = (
    "getSelection().selectAllChildren(this.previousElementSibling); document.execCommand('copy')"
)


class UploadReader:
    """One model, which reads one file at a time. Files stay in memory, and are not kept."""

    def __init__(
        self,
        model: models.ModelChoice = None,
        groups: Groups = None,
        studies: Runs = (),
        min_confidence: float = MIN_CONFIDENCE,
    ) -> None:
        self.studies = Studies(studies)
        self._model = models.resolved(model)
        self._groups = groups_of(groups)
        self._min_confidence = min_confidence
        self._lock = Lock()  # RDKit's log switch and Python's warning filters are global
        self.read(b"")  # a broken run or option should fail now, not at the first drawing

    def read(self, file: bytes, name: str = "") -> list[Reading]:
        """What `predict` gives for a file: a reading for each frame."""
        with self._lock:
            with suppress(ImageError):  # reading it will name the cause
                if count_frames(file) > MOST_FRAMES:
                    error = f"file has more than {MOST_FRAMES} frames: read it with `predict`"
                    return [Reading(error=error, path=name, kind=Kind.UNREADABLE)]
            readings = read_many(
                [file],
                model=self._model,
                groups=self._groups,
                min_confidence=self._min_confidence,
                workers=1,
                every_frame=True,
            )
            return [replace(reading, path=name) for reading in readings]

    def cards(self, file: bytes, name: str) -> str:
        """The same readings, as HTML."""
        readings = self.read(file, name)
        # A frame that could not be read may have crashed a worker: it is not decoded here.
        last = max((reading.frame for reading in readings if not reading.unreadable), default=0)
        with self._lock:
            return "".join(
                _card(reading, frame, numbered=len(readings) > 1)
                for reading, frame in zip_longest(readings, islice(each_frame(file), last))
            )


def _card(reading: Reading, drawn: Frame | ImageError | None, *, numbered: bool) -> str:
    molecule, figures = as_drawn(reading.molfile, reading.atoms, reading.bonds), ""
    if not isinstance(drawn, ImageError | None):
        caption = "Best guess" if reading.withheld else "Read as"
        figures = drawing_figure(drawn.ink, reading.scaled(*drawn.stretch)) + (
            molecule_figure(molecule, caption) if molecule else absent_figure("No molecule", "")
        )
    frame = f"<span>frame {reading.frame}</span>" if numbered else ""
    confidence = f'<b class="confidence">confidence {reading.confidence:.3f}</b>'
    parts = [
        f"<header><h3>{escape(reading.path)}</h3>{frame}",
        f"{confidence * bool(reading.inchi or reading.withheld)}</header>",
        f'<p class="error">{escape(reading.error)}</p>' * bool(reading.error),
        f'<p class="warning">{escape(reading.warning)}</p>' * bool(reading.warning),
        f'<div class="figures">{figures}</div>',
        _copyable("InChI", reading.inchi),
        _copyable("SMILES", reading.smiles),
    ]
    if reading.molfile:
        name = (reading.image_id or "molecule") + f"-{reading.frame}" * numbered
        parts.append(
            f'<a class="button" download="{escape(name)}.mol" '
            f'href="data:chemical/x-mdl-molfile,{quote(reading.molfile)}">Download the molfile</a>'
        )
    if reading.candidates:
        parts.append("<h4>Candidates</h4>")
    for place, (inchi, smiles, probability) in enumerate(reading.candidates, start=1):
        is_new = place > 1 or reading.withheld  # so whoever has checked the guess can copy it
        other = laid_out(smiles, molecule) if place > 1 else None
        parts.append(
            f'<div class="candidate"><b>{place}. confidence {probability:.3f}</b>'
            f"{molecule_figure(other, '') if other else ''}<div>"
            f"{_copyable('InChI', inchi) * is_new}{_copyable('SMILES', smiles)}</div></div>"
        )
    return f'<article class="card">{"".join(parts)}</article>'


def _copyable(name: str, text: str) -> str:
    return (
        f'<div class="text"><span>{name}</span><code>{escape(text)}</code>'
        f'<button aria-label="Copy the {name}" onclick="{_COPY}">Copy</button></div>'
    ) * bool(text)
