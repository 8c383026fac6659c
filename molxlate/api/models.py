"""The choice between the reader and a translator, from what a caller gave as `model=`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, cast

from molxlate.core.paths import StrPath
from molxlate.reader.folder import open_reader, reader_identity
from molxlate.results.document import Contents
from molxlate.results.model import BatchModel, Model
from molxlate.results.options import Options
from molxlate.translator.folder import is_translator, open_translator, run_folder

if TYPE_CHECKING:
    from molxlate.documents.pages import PageSource
    from molxlate.reader.reader import Reader

__all__ = [
    "Extractor",
    "ModelChoice",
    "identity",
    "open_extractor",
    "open_reader",
    "pinned_loader",
    "reader_folder",
    "resolved",
]

ModelChoice: TypeAlias = StrPath | BatchModel | None
Loader: TypeAlias = Callable[[Path | None], Model]
Extractor: TypeAlias = Callable[["PageSource"], Contents]


def resolved(model: ModelChoice) -> Path | BatchModel | None:
    """A translator's folder becomes a translator. A reader's stays a folder, for the workers."""
    if model is None or isinstance(model, BatchModel):
        return model
    run = run_folder(model).absolute()
    return open_translator(run) if is_translator(run) else run


def reader_folder(model: ModelChoice) -> Path | None:
    """For a job that only a reader can do. A translator is refused without being loaded."""
    if model is None:
        return None
    if isinstance(model, BatchModel) or is_translator(model):
        raise ValueError(
            "documents need a reader, as a translator cannot tell where a structure lies: "
            "leave out the model, or give a run of `molxlate train-reader` or `molxlate finetune`"
        )
    return Path(model).absolute()


def open_extractor(load_reader: Callable[[], Model], options: Options) -> Extractor:
    """What reads a page, in a worker."""
    from molxlate.documents.extraction import read_page

    return partial(read_page, reader=cast("Reader", load_reader()), options=options)


def identity(model: ModelChoice) -> dict[str, str]:
    """What a journal knows a model by."""
    model = resolved(model)
    if isinstance(model, BatchModel):
        return {"model": model.fingerprint, "glance": ""}
    return reader_identity(model)


def pinned_loader(folder: Path | None, load: Loader | None = None) -> Callable[[], Model]:
    """Loads the reader as it is now, or fails: a job's workers may start hours apart."""
    load = load or open_reader
    if folder is None:
        return partial(load, None)
    return partial(_load_unchanged, load, folder, reader_identity(folder))


def _load_unchanged(load: Loader, folder: Path, expected: dict[str, str]) -> Model:
    model = load(folder)
    if reader_identity(folder) != expected:
        raise ValueError(f"the model in {folder} changed during the job: read with a copy of it")
    return model
