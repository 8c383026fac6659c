"""A reader's folder: the shipped one, or a run. Importing this loads no network."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from molxlate.io.digests import digest_files, digest_json, last_written
from molxlate.reader.manifest import MANIFEST, VERSION_1, ReaderManifest

if TYPE_CHECKING:
    from molxlate.reader.reader import Reader

SHIPPED = Path(__file__).parent / "weights"
CONFIDENCE_FILE = "confidence.json"
GLANCE_NAMES = ("skimmer", "quick_linker")  # networks that a reader need not have


def open_reader(folder: Path | None) -> "Reader":
    """The reader of a run, or the shipped one. A process loads it only once."""
    return _open(folder, last_written(folder, "*.onnx") if folder else 0)


def reader_files(folder: Path) -> list[Path]:
    """All that reading needs."""
    networks = sorted(folder.glob("*.onnx"))
    return [*networks, *folder.glob(MANIFEST), *folder.glob(CONFIDENCE_FILE)] if networks else []


def reader_identity(folder: Path | None) -> dict[str, str]:
    """Stands for a reader's answers: it changes with its weights, and not with where they lie."""
    folder = folder or SHIPPED
    files, manifest = sorted(folder.glob("*.onnx")), ReaderManifest.load(folder)
    full = [file for file in files if file.stem not in GLANCE_NAMES]
    model = digest_files([*full, *folder.glob(CONFIDENCE_FILE)])
    return {
        # Version 1's is the same whether or not its manifest is written out.
        "model": model if manifest == VERSION_1 else digest_json([model, manifest.to_json()]),
        "glance": digest_files(file for file in files if file.stem in GLANCE_NAMES),
    }


@lru_cache(maxsize=2)
def _open(folder: Path | None, _written: int) -> "Reader":
    from molxlate.reader.reader import Reader

    return Reader(folder)
