"""Read one picture, or a stream of them."""

import os
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from molxlate.api import models
from molxlate.api.jobs import TIMEOUT, Resources, map_readings, path_of
from molxlate.api.models import ModelChoice
from molxlate.api.tasks import read_frame
from molxlate.core.paths import StrPath
from molxlate.images.picture import Picture
from molxlate.io.tables import read_groups
from molxlate.results.model import BatchModel
from molxlate.results.options import MIN_CONFIDENCE, Options
from molxlate.results.reading import Reading

Groups: TypeAlias = Mapping[str, str] | StrPath | None


def read(
    picture: Picture,
    *,
    model: ModelChoice = None,
    groups: Groups = None,
    min_confidence: float = MIN_CONFIDENCE,
) -> Reading:
    """Read the molecule in a picture: a path, a file's bytes, a Pillow image or an array.

    `model` is a run's folder or a `Translator`; the default is the shipped reader. `groups` adds
    abbreviations: a mapping from name to SMILES, or a table with those columns. A picture that
    cannot be decoded raises `ImageError`. One that the model declines gives a result with `error`.
    So does a guess below `min_confidence`, which has no `inchi` but keeps all the rest.
    """
    from molxlate.images.loader import load_frame

    options = Options(groups_of(groups), min_confidence=min_confidence)
    frame, chosen = load_frame(picture), models.resolved(model)
    if isinstance(chosen, BatchModel):
        draft = read_frame(chosen.drafter(options)(), frame, options)
        reading = next(chosen.finished([draft], options))
    else:
        reading = read_frame(models.open_reader(chosen), frame, options)
    return replace(reading, path=path_of(picture)).withhold_below(min_confidence)


def read_many(
    pictures: Iterable[Picture],
    *,
    model: ModelChoice = None,
    groups: Groups = None,
    workers: int | None = None,
    every_frame: bool = False,
    competition: bool = False,
    min_confidence: float = MIN_CONFIDENCE,
    timeout: float = TIMEOUT,
    cluster: str | None = None,
    accelerator: bool | None = False,
) -> Generator[Reading, None, None]:
    """Yield one reading for each picture, in order, using every usable core.

    A bad picture gives a reading whose `error` names the cause, even if it crashes its worker or
    takes over `timeout` seconds. So does a file with several frames, unless `every_frame` asks for
    a reading of each. `competition` assumes one neutral molecule a picture, and takes the best
    valid candidate however unsure it is, whatever `min_confidence` says. `cluster` is the address
    of a Dask scheduler. `accelerator` runs the reader on a GPU or TPU.

    If `pictures` itself raises, that error comes after the readings of the pictures before it.
    """
    if isinstance(pictures, str | bytes | os.PathLike):
        raise TypeError(
            "read_many takes several pictures: use `read` for one, `predict` for a folder"
        )
    failures: list[Exception] = []
    options = Options(
        groups_of(groups), competition, 0 if competition else min_confidence, every_frame
    )
    resources = Resources(workers, timeout, cluster, accelerator)
    results: Generator[tuple[int, list[Reading]], None, None] = map_readings(
        _until_failure(iter(pictures), failures), list, model, options, resources
    )
    with closing(results):
        for _, readings in results:
            yield from readings
    if failures:
        raise failures[0]


def groups_of(groups: Groups) -> dict[str, str]:
    return (
        read_groups(Path(groups)) if isinstance(groups, str | os.PathLike) else dict(groups or {})
    )


def _until_failure(pictures: Iterator[Picture], failures: list[Exception]) -> Iterator[Picture]:
    """Pictures are fetched ahead, so an error that was raised at once would lose their readings."""
    try:
        for picture in pictures:  # noqa: UP028 - `yield from` would close the caller's generator
            yield picture
    except Exception as error:  # noqa: BLE001 - `read_many` raises it
        failures.append(error)
