"""Read one picture, or a stream of them."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import islice, tee
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from molxlate import models
from molxlate.batch.pool import CHUNKS_AHEAD, Guard, ordered_map
from molxlate.batch.stamps import LARGEST_FILE
from molxlate.batch.tables import read_groups
from molxlate.batch.tasks import CONTROL, Job, Task, rescue
from molxlate.images.picture import ImageError, Picture, StrPath
from molxlate.models import TIMEOUT, BatchModel, GroupPairs, ModelChoice
from molxlate.result import MIN_CONFIDENCE, Reading, check_min_confidence, withhold_below

Groups: TypeAlias = Mapping[str, str] | StrPath | None
Summary = TypeVar("Summary")

# The pictures in a chunk, and the chunks that a worker may be ahead of the caller:
_CHUNKS_OF_READINGS = 8, CHUNKS_AHEAD
_CHUNKS_OF_ROWS = 16, 32  # paths and rows are small, so a slow image need hold up nobody
_OWN_STREAMS = "/dev/stdin", "/dev/fd/"


class Means(NamedTuple):
    """Where pictures are read, and how long each may take."""

    workers: int | None = None
    timeout: float = TIMEOUT
    cluster: str | None = None
    accelerator: bool | None = False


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
    from molxlate.images.loading import load_frame

    check_min_confidence(min_confidence)
    frame, chosen, pairs = load_frame(picture), models.resolved(model), group_pairs(groups)
    if isinstance(chosen, BatchModel):
        draft = frame.to_stored(chosen.drafter(pairs)().read(frame.ink))
        reading = next(chosen.finished([draft], competition=False))
    else:
        reading = frame.to_stored(models.load_model(chosen, pairs).read(frame.ink))
    return withhold_below(min_confidence, replace(reading, path=_path_of(picture)))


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
    valid candidate however doubtful it is, whatever `min_confidence` says. `cluster` is the address
    of a Dask scheduler. `accelerator` runs the reader on a GPU or TPU.

    If `pictures` itself raises, that error comes after the readings of the pictures before it.
    """
    if isinstance(pictures, str | bytes | os.PathLike):
        raise TypeError(
            "read_many takes several pictures: use `read` for one, `predict` for a folder"
        )
    failures: list[Exception] = []
    results: Generator[tuple[int, list[Reading]], None, None] = summaries(
        _until_failure(iter(pictures), failures),
        list,
        Means(workers, timeout, cluster, accelerator),
        model=model,
        groups=group_pairs(groups),
        every_frame=every_frame,
        competition=competition,
        min_confidence=min_confidence,
    )
    with closing(results):
        for _, readings in results:
            yield from readings
    if failures:
        raise failures[0]


def summaries(
    pictures: Iterable[Picture],
    summarise: Callable[[list[Reading]], Summary],
    means: Means,
    *,
    model: ModelChoice,
    groups: GroupPairs = (),
    every_frame: bool = False,
    competition: bool = False,
    min_confidence: float = MIN_CONFIDENCE,
) -> Generator[tuple[int, Summary], None, None]:
    """For each picture, its stamp and what `summarise` makes of its frames' readings.

    That is done in the workers where it can be, so that this process has little to unpickle.
    """
    if not means.timeout > 0:
        raise ValueError(f"timeout must be more than 0 seconds, not {means.timeout}")
    check_min_confidence(min_confidence)
    chunks = _CHUNKS_OF_READINGS if summarise is list else _CHUNKS_OF_ROWS
    summarise = partial(_summary, summarise, 0 if competition else min_confidence)
    chosen = models.resolved(model)
    with ExitStack() as stack:
        if isinstance(chosen, BatchModel):
            job = Job(chosen.drafter(groups), list, every_frame, competition)
            begun = _results(job, pictures, means, _CHUNKS_OF_READINGS)
            stack.enter_context(closing(begun))
            for stamp, readings in _finished(chosen, begun, competition=competition):
                yield stamp, summarise(readings)
            return
        loader, workers = models.pinned_loader(chosen, groups), means.workers
        if means.accelerator:
            if means.cluster:
                raise ValueError(
                    "a cluster's workers read on their CPUs: leave out the accelerator"
                )
            from molxlate.batch.accelerating import on_accelerator

            loader, workers = stack.enter_context(on_accelerator(chosen, groups, workers))
        job = Job(loader, summarise, every_frame, competition)
        yield from _results(job, pictures, means._replace(workers=workers), chunks)


def _summary(
    summarise: Callable[[list[Reading]], Summary], min_confidence: float, readings: list[Reading]
) -> Summary:
    """Only of finished readings: a reranker may yet raise or lower a draft's confidence."""
    return summarise([withhold_below(min_confidence, reading) for reading in readings])


def _until_failure(pictures: Iterator[Picture], failures: list[Exception]) -> Iterator[Picture]:
    """Pictures are fetched ahead, so an error that was raised at once would lose their readings."""
    try:
        for picture in pictures:  # noqa: UP028 - `yield from` would close the caller's generator
            yield picture
    except Exception as error:  # noqa: BLE001 - `read_many` raises it
        failures.append(error)


def _results(
    job: Job, pictures: Iterable[Picture], means: Means, chunks: tuple[int, int]
) -> Generator[Any, None, None]:
    guard = Guard(rescue, CONTROL, means.timeout)
    tasks = (_task(picture, is_remote=bool(means.cluster)) for picture in pictures)
    if means.cluster:
        from molxlate.batch.cluster import map_on_cluster

        return map_on_cluster(job, tasks, means.cluster, guard)
    size, ahead = chunks
    return ordered_map(
        job, tasks, chunk_size=size, workers=means.workers, guard=guard, chunks_ahead=ahead
    )


def group_pairs(groups: Groups) -> GroupPairs:
    table = read_groups(Path(groups)) if isinstance(groups, str | os.PathLike) else groups or {}
    return tuple(table.items())


def _finished(
    model: BatchModel, begun: Iterable[tuple[int, list[Reading]]], *, competition: bool
) -> Iterator[tuple[int, list[Reading]]]:
    files, ahead = tee(begun)
    drafts = (draft for _, frames in ahead for draft in frames)
    readings = model.finished(drafts, competition=competition)
    for stamp, frames in files:
        yield stamp, list(islice(readings, len(frames)))


def _task(picture: Picture, *, is_remote: bool) -> Task:
    path = _path_of(picture)
    try:
        if isinstance(picture, str | os.PathLike):
            is_ours = is_remote or path.startswith(_OWN_STREAMS)
            return Task(_contents(path) if is_ours else path, path)
        if isinstance(picture, bytes):
            return Task(picture)
        from molxlate.images.loading import snapshot

        # Now, since the caller may close or reuse the picture before a worker gets to it.
        return Task(snapshot(picture))
    except ImageError as error:
        return Task(error, path)
    except TypeError as error:  # no picture at all, such as the None that `cv2.imread` may give
        return Task(ImageError(str(error)), path)


def _contents(path: str) -> bytes:
    """For a worker that cannot open the file itself."""
    if os.path.exists(path) and not (os.path.isfile(path) or path.startswith(_OWN_STREAMS)):
        raise ImageError("cannot open file: it is a folder, a pipe or a device")  # it might hang
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size <= LARGEST_FILE:
                return file.read()
    except (OSError, ValueError) as error:
        raise ImageError(f"cannot open file: {getattr(error, 'strerror', error)}") from error
    raise ImageError(f"file is too large to send: the limit is {LARGEST_FILE:,} bytes")


def _path_of(picture: Picture) -> str:
    return os.fsdecode(picture) if isinstance(picture, str | os.PathLike) else ""
