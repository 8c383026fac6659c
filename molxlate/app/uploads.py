"""The app's model and settings, and whole files read as `predict` reads them."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice, zip_longest
from threading import Lock

from molxlate.api import models
from molxlate.api.jobs import TIMEOUT
from molxlate.api.read import Groups, groups_of, read_many
from molxlate.app.figures import candidate_figures, drawing_figure, reading_figure
from molxlate.app.studies import Runs, Studies
from molxlate.app.templates import macro
from molxlate.core.errors import ImageError
from molxlate.images.frame import Frame
from molxlate.images.loader import count_frames, each_frame
from molxlate.parallel.cores import usable_cores
from molxlate.parallel.pool import check_workers
from molxlate.results.options import MIN_CONFIDENCE, Options
from molxlate.results.reading import Kind, Reading

MOST_FRAMES = 50
_MOST_WORKERS = 4  # by default: a browser opens six connections, and clicks need some


class UploadReader:
    """One model, which reads one file at a time. Files stay in memory, and are not kept."""

    def __init__(
        self,
        model: models.ModelChoice = None,
        groups: Groups = None,
        studies: Runs = (),
        min_confidence: float = MIN_CONFIDENCE,
        workers: int | None = None,
        timeout: float = TIMEOUT,
    ) -> None:
        check_workers(workers)
        self.studies = Studies(studies)
        self.model = models.resolved(model)
        self.options = Options(groups_of(groups), min_confidence=min_confidence)
        self.workers, self.timeout = workers or min(usable_cores(), _MOST_WORKERS), timeout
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
                model=self.model,
                groups=self.options.groups,
                min_confidence=self.options.min_confidence,
                workers=1,
                every_frame=True,
                timeout=self.timeout,
            )
            return [replace(reading, path=name) for reading in readings]

    def cards(self, file: bytes, name: str) -> str:
        """The same readings as HTML, for a notebook that can reach no server."""
        readings = self.read(file, name)
        # A frame that could not be read may have crashed a worker: it is not decoded here.
        last = max((reading.frame for reading in readings if not reading.unreadable), default=0)
        with self._lock:
            return "".join(
                _card(reading, frame, numbered=len(readings) > 1)
                for reading, frame in zip_longest(readings, islice(each_frame(file), last))
            )


def _card(reading: Reading, drawn: Frame | ImageError | None, *, numbered: bool) -> str:
    figures = []
    if not isinstance(drawn, ImageError | None):
        figures.append(drawing_figure(drawn.ink, reading.scaled(*drawn.stretch)))
        figures.append(reading_figure(reading))
    return macro("card", reading, figures, candidate_figures(reading), numbered)
