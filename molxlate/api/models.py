"""The choice between the reader and a translator, from what a caller gave as `model=`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeAlias

from molxlate.core.paths import StrPath
from molxlate.reader.folder import open_reader, reader_identity
from molxlate.results.model import BatchModel, Model
from molxlate.translator.folder import is_translator, open_translator

__all__ = ["ModelChoice", "identity", "open_reader", "pinned_loader", "resolved"]

ModelChoice: TypeAlias = StrPath | BatchModel | None
Loader: TypeAlias = Callable[[Path | None], Model]


def resolved(model: ModelChoice) -> Path | BatchModel | None:
    """A translator's folder becomes a translator. A reader's stays a folder, for the workers."""
    if model is None or isinstance(model, BatchModel):
        return model
    run = Path(model).absolute()
    return open_translator(run) if is_translator(run) else run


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
