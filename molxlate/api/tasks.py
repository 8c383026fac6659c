"""What a worker does with one picture, and what is done instead if that ends the worker."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from molxlate.core.errors import ImageError
from molxlate.images.picture import Picture, Raster
from molxlate.io.digests import NO_CHECKSUM, checksum_of
from molxlate.parallel.worker import note
from molxlate.results.model import Draft, Model
from molxlate.results.options import Options
from molxlate.results.reading import Kind, Reading

if TYPE_CHECKING:
    from molxlate.images.frame import Frame


class Step(NamedTuple):
    """Decoding one frame, or reading it."""

    frame: int
    is_decoding: bool


class ReadTask(NamedTuple):
    picture: "Picture | Raster | ImageError"
    path: str = ""
    failures: tuple[tuple[Step, str], ...] = ()  # where it has ended a worker, and how

    @property
    def nbytes(self) -> int:
        picture = self.picture
        return len(picture) if isinstance(picture, bytes) else getattr(picture, "nbytes", 0)


# A square, as a PBM file: it is cyclobutane, and takes a model through all its steps.
_PAPER, _SIDES, _EDGE = b"0" * 64, b"1".join([b"0" * 16, b"0" * 30, b"0" * 16]), b"1" * 32
_HALF = _PAPER * 16 + _EDGE.center(64, b"0") + _SIDES * 15
PROBE = ReadTask(b"P1 64 64 " + _HALF + _HALF[::-1])


def read_frame(model: Model, frame: "Frame", options: Options) -> Reading:
    """A model sees square pixels, and its caller the file's own."""
    wider, taller = frame.stretch
    reading = model.read(frame.ink, options)
    if reading.kind is Kind.MARKUSH and not isinstance(reading, Draft):
        from molxlate.documents.r_groups.lone import with_definition  # few pictures need it

        reading = with_definition(reading, frame.ink, model, options)
    return reading.scaled(1 / wider, 1 / taller)


def skip_failed_step(task: ReadTask, cause: str, step: Step | None) -> ReadTask:
    """The same task, but without the step at which it failed. Itself, if it already did."""
    step = step or Step(1, is_decoding=True)
    if step in dict(task.failures):
        return task
    return task._replace(failures=(*task.failures, (step, cause)))


@dataclass(frozen=True)
class TaskReader:
    """Gives each task's checksum, and what `summarise` makes of its frames' readings."""

    load_model: Callable[[], Model]
    summarise: Callable[[list[Reading]], Any]
    options: Options

    def __call__(self, task: ReadTask) -> tuple[int, Any]:
        model, failures = self._model, dict(task.failures)
        # Before the picture is read: if it changes in between, the checksum will not match it.
        checksum = NO_CHECKSUM
        if isinstance(task.picture, str | bytes) and not failures:
            checksum = checksum_of(task.picture)
        readings, frames = [], self._frames(task.picture)
        for frame in itertools.count(1):
            note(step := Step(frame, is_decoding=True))
            if cause := failures.get(step):
                error = cause if frame == 1 else f"{cause}. No later frame was read"
                readings.append(
                    Reading(error=error, kind=Kind.UNREADABLE, path=task.path, frame=frame)
                )
                break
            if (decoded := next(frames, None)) is None:
                break
            note(step := Step(frame, is_decoding=False))
            reading = self._read(model, ImageError(failures[step]) if step in failures else decoded)
            readings.append(replace(reading, path=task.path, frame=frame))
        is_readable = not any(reading.unreadable for reading in readings)
        return checksum if is_readable else NO_CHECKSUM, self.summarise(readings)

    @cached_property
    def _model(self) -> Model:
        return self.load_model()

    def _frames(self, picture: "Picture | Raster | ImageError") -> Iterator["Frame | ImageError"]:
        from molxlate.images.loader import each_frame

        if isinstance(picture, ImageError):
            yield picture
            return
        try:
            yield from each_frame(picture, several=self.options.every_frame)
        except (MemoryError, ValueError) as error:  # such as a name that the locale cannot spell
            yield ImageError(f"cannot load the picture: {error!r}")

    def _read(self, model: Model, frame: "Frame | ImageError") -> Reading:
        if isinstance(frame, ImageError):
            return Reading(error=str(frame), kind=Kind.UNREADABLE)
        try:
            return read_frame(model, frame, self.options)
        except Exception as error:  # noqa: BLE001 - one odd drawing must not end a job of millions
            return Reading(error=f"the model failed: {error!r}", kind=Kind.UNREADABLE)
