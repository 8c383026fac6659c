"""The one interface behind which every model stands."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from molxlate.images.picture import StrPath
from molxlate.result import Reading

if TYPE_CHECKING:
    from molxlate.images.ink import Pixels


class Model(Protocol):
    """Reads ink maps. To decline one, it returns a `Reading` with an `error`."""

    def read(self, ink: "Pixels", *, competition: bool = False) -> Reading: ...


def load_model(folder: Path | None, groups: tuple[tuple[str, str], ...] = ()) -> Model:
    """The model of a run folder, or the shipped one. A process loads it only once."""
    # A notebook may train and export again between two reads of the same folder.
    exported = [file.stat().st_mtime_ns for file in folder.glob("*.onnx")] if folder else []
    return _load(folder, groups, max(exported, default=0))


@lru_cache(maxsize=2)
def _load(folder: Path | None, groups: tuple[tuple[str, str], ...], _exported: int) -> Model:
    from molxlate.reader.reader import Reader

    return Reader(folder, groups=dict(groups))


def fingerprint(model: StrPath | None) -> str:
    """Stands for a model's answers: it changes with its weights, and not with where they lie."""
    from molxlate.reader.sessions import SHIPPED

    digest = hashlib.sha256()
    for file in sorted(Path(model or SHIPPED).glob("*.onnx")):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
