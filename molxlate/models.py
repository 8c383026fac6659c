"""The interfaces behind which every model stands."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeAlias

from molxlate.images.picture import StrPath
from molxlate.result import Draft, Reading

if TYPE_CHECKING:
    from molxlate.images.ink import Pixels

BLUEPRINT = "translator.json"  # the file that marks a translator's run
STUDY = "study.json"  # and the run of a study
SHIPPED = Path(__file__).parent / "reader" / "weights"
GLANCE_NAMES = ("skimmer", "quick_linker")  # networks that a reader need not have
TIMEOUT = 60.0  # seconds for one picture, by default
GroupPairs: TypeAlias = tuple[tuple[str, str], ...]
_MOST_WAITING = 16  # batches' worth of readings that may queue behind an unfinished one


class Model(Protocol):
    """Reads ink maps. To decline one, it returns a `Reading` with an `error`."""

    def read(self, ink: "Pixels", *, competition: bool = False) -> Reading: ...


class BatchModel(ABC):
    """A model that begins each picture in a worker, and finishes whole batches on the devices."""

    batch_size: int
    fingerprint: str

    @abstractmethod
    def drafter(self, groups: GroupPairs) -> Callable[[], Model]:
        """Loads, in a worker, the model that gives a `Draft` wherever there is more to do."""

    @abstractmethod
    def finish(self, drafts: Sequence[Draft], *, competition: bool) -> list[Reading]: ...

    def finished(self, readings: Iterable[Reading], *, competition: bool) -> Iterator[Reading]:
        """The same readings in order, with each draft finished."""
        stream, most = iter(readings), _MOST_WAITING * self.batch_size
        while True:
            waiting, drafts = [], []
            for reading in stream:
                waiting.append(reading)
                if isinstance(reading, Draft):
                    drafts.append(reading)
                if len(drafts) in (0, self.batch_size) or len(waiting) == most:
                    break
            if not waiting:
                return
            results = iter(self.finish(drafts, competition=competition) if drafts else ())
            yield from (next(results) if isinstance(r, Draft) else r for r in waiting)


ModelChoice: TypeAlias = StrPath | BatchModel | None
Loader: TypeAlias = Callable[[Path | None, GroupPairs], Model]


def resolved(model: ModelChoice) -> Path | BatchModel | None:
    """A translator's folder becomes a translator, which a process loads only once."""
    if model is None or isinstance(model, BatchModel):
        return model
    run = Path(model).absolute()
    return _load_translator(run, _last_written(run, "*.npz")) if is_translator(run) else run


def is_translator(run: Path) -> bool:
    return (run / BLUEPRINT).is_file()


def load_model(folder: Path | None, groups: GroupPairs = ()) -> Model:
    """The reader of a run folder, or the shipped one. A process loads it only once."""
    return _load_reader(folder, groups, _last_written(folder, "*.onnx") if folder else 0)


def pinned_loader(
    folder: Path | None, groups: GroupPairs, load: Loader | None = None
) -> Callable[[], Model]:
    """Loads the reader as it is now, or fails: a job's workers may start hours apart."""
    load = load or load_model
    if folder is None:
        return partial(load, None, groups)
    return partial(_load_unchanged, load, folder, groups, identity(folder))


def identity(model: ModelChoice) -> dict[str, str]:
    """Stands for a model's answers: it changes with its weights, and not with where they lie.

    A glance has its own entry, so that journals which name none still match their reader.
    """
    model = resolved(model)
    if isinstance(model, BatchModel):
        return {"model": model.fingerprint, "glance": ""}
    files = reader_files(model or SHIPPED)
    return {
        "model": digest_files(file for file in files if file.stem not in GLANCE_NAMES),
        "glance": digest_files(file for file in files if file.stem in GLANCE_NAMES),
    }


def reader_files(folder: Path) -> list[Path]:
    """All that reading needs of a reader's run."""
    return sorted(folder.glob("*.onnx"))


def digest_files(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def _load_unchanged(
    load: Loader, folder: Path, groups: GroupPairs, expected: dict[str, str]
) -> Model:
    model = load(folder, groups)
    if identity(folder) != expected:
        raise ValueError(f"the model in {folder} changed during the job: read with a copy of it")
    return model


def _last_written(folder: Path, pattern: str) -> int:
    """A notebook may train again between two reads of the same folder."""
    return max((file.stat().st_mtime_ns for file in folder.glob(pattern)), default=0)


@lru_cache(maxsize=2)
def _load_reader(folder: Path | None, groups: GroupPairs, _written: int) -> Model:
    from molxlate.reader.reader import Reader

    return Reader(folder, groups=dict(groups))


@lru_cache(maxsize=1)
def _load_translator(run: Path, _written: int) -> BatchModel:
    from molxlate.translator.translator import Translator

    return Translator(run)
