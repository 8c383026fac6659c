"""Read one picture, or a stream of them."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from molxlate import models
from molxlate.batch.pool import ordered_map
from molxlate.batch.tables import read_groups
from molxlate.images.picture import ImageError, Picture, StrPath
from molxlate.models import BatchModel, ModelChoice
from molxlate.result import Reading

if TYPE_CHECKING:
    from molxlate.images.ink import Pixels

Groups: TypeAlias = Mapping[str, str] | StrPath | None

_CHUNK_SIZE = 8  # hides the cost of a message, yet lets the workers finish together


def read(picture: Picture, *, model: ModelChoice = None, groups: Groups = None) -> Reading:
    """Read the molecule in a picture: a path, a file's bytes, a Pillow image or an array.

    `model` is a run's folder or a `Translator`; the default is the shipped reader. `groups` adds
    abbreviations: a mapping from name to SMILES, or a table with those columns. A picture that
    cannot be decoded raises `ImageError`. One that the model declines gives a result with `error`.
    """
    from molxlate.images.loading import load_ink

    ink, chosen = load_ink(picture), models.resolved(model)
    begun = replace(_model_loader(chosen, groups)().read(ink), path=_path_of(picture))
    return next(_finished(chosen, [begun], competition=False))


def read_many(
    pictures: Iterable[Picture],
    *,
    model: ModelChoice = None,
    groups: Groups = None,
    workers: int | None = None,
    every_frame: bool = False,
    competition: bool = False,
) -> Generator[Reading, None, None]:
    """Yield one reading for each picture, in order, using every usable core.

    A bad picture gives a reading whose `error` names the cause. So does a file with several
    frames, unless `every_frame` asks for a reading of each. `competition` assumes one neutral
    molecule a picture, and takes the best valid candidate however doubtful it is.
    """
    if isinstance(pictures, str | bytes | os.PathLike):
        raise TypeError(
            "read_many takes several pictures: use `read` for one, `predict` for a folder"
        )
    chosen = models.resolved(model)
    job = _Job(_model_loader(chosen, groups), every_frame, competition)
    results = ordered_map(job, map(_snapshot, pictures), chunk_size=_CHUNK_SIZE, workers=workers)
    with closing(results):
        yield from _finished(chosen, chain.from_iterable(results), competition=competition)


@dataclass(frozen=True)
class _Job:
    """What a worker does with each picture."""

    load_model: Callable[[], models.Model]
    every_frame: bool
    competition: bool

    def __call__(self, picture: "Picture | ImageError") -> list[Reading]:
        from molxlate.images.loading import load_frames

        model = self.load_model()
        if isinstance(picture, ImageError):
            return [self._read(model, picture)]
        return [
            replace(self._read(model, ink), path=_path_of(picture), frame=frame)
            for frame, ink in enumerate(load_frames(picture, several=self.every_frame), start=1)
        ]

    def _read(self, model: models.Model, ink: "Pixels | ImageError") -> Reading:
        if isinstance(ink, ImageError):
            return Reading(error=str(ink), unreadable=True)
        try:
            return model.read(ink, competition=self.competition)
        except Exception as error:  # noqa: BLE001 - one odd drawing must not end a job of millions
            return Reading(error=f"the model failed: {error!r}", unreadable=True)


def _snapshot(picture: Picture) -> "Picture | ImageError":
    """Copy a picture now, since the caller may close or reuse it before a worker gets to it."""
    if isinstance(picture, str | bytes | os.PathLike):
        return os.fspath(picture)
    from molxlate.images.loading import load_pixels

    try:
        return load_pixels(picture).copy()
    except ImageError as error:
        return error


def _model_loader(model: Path | BatchModel | None, groups: Groups) -> Callable[[], models.Model]:
    table = read_groups(Path(groups)) if isinstance(groups, str | os.PathLike) else groups or {}
    if isinstance(model, BatchModel):
        return model.drafter(tuple(table.items()))
    return partial(models.load_model, model, tuple(table.items()))


def _finished(
    model: Path | BatchModel | None, readings: Iterable[Reading], *, competition: bool
) -> Iterator[Reading]:
    if isinstance(model, BatchModel):
        return model.finished(readings, competition=competition)
    return iter(readings)


def _path_of(picture: Picture) -> str:
    return os.fspath(picture) if isinstance(picture, str | os.PathLike) else ""
