"""A reader's folder: the shipped one, or a run. Importing this loads no network."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from molxlate.io.digests import digest_files, digest_json, last_written
from molxlate.reader.manifest import MANIFEST, NETWORKS, VERSION_1, ReaderManifest

if TYPE_CHECKING:
    from molxlate.reader.reader import Reader

SHIPPED = Path(__file__).parent / "weights"
CONFIDENCE_FILE = "confidence.json"


def open_reader(folder: Path | None) -> "Reader":
    """The reader of a run, or the shipped one. A process loads it only once."""
    written = max(last_written(folder, own) for own in ("*.onnx", CONFIDENCE_FILE)) if folder else 0
    return _open(folder, written)


def reader_files(folder: Path) -> list[Path]:
    """All that reading needs."""
    networks = _networks_in(folder)
    return [*networks, *folder.glob(MANIFEST), *folder.glob(CONFIDENCE_FILE)] if networks else []


def reader_identity(folder: Path | None) -> dict[str, str]:
    """Stands for a reader's answers: it changes with its weights, and not with where they lie."""
    folder = folder or SHIPPED
    manifest = ReaderManifest.load(folder)
    model = digest_files([*_networks_in(folder), *folder.glob(CONFIDENCE_FILE)])
    return {
        # Version 1's is the same whether or not its manifest is written out.
        "model": model if manifest == VERSION_1 else digest_json([model, manifest.to_json()]),
        "glance": digest_files([]),  # stored journals have this key, and are matched on every one
    }


def _networks_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*.onnx") if file.stem in NETWORKS)


@lru_cache(maxsize=2)
def _open(folder: Path | None, _written: int) -> "Reader":
    from molxlate.reader.reader import Reader

    return Reader(folder)
