"""Where a notebook is running, and so where it reads and writes and which backend it uses."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal

from molxlate.core.competition import LABELS, SAMPLE
from molxlate.core.hardware import best_backend
from molxlate.core.paths import StrPath

COMPETITION = "bms-molecular-translation"
EFFICIENTNET_REPOSITORY = "timm/efficientnet_b0.ra_in1k"
EFFICIENTNET_CARD = "efficientnet-b0.md"  # marks the folder that holds those weights

_COLAB = Path("/content")
_DRIVE = "drive/MyDrive"  # within it, once mounted
_DEPTH = 4  # input/notebooks/OWNER/SLUG, and a folder within that
_MOST_ENTRIES = 2000  # looked at in one folder; a longer list is one of images


def host() -> Literal["kaggle", "colab", "local"]:
    """Where this is running. Setting MOLXLATE_KAGGLE_ROOT makes that folder stand for /kaggle."""
    # Kaggle's image is built on Colab's, and Colab may have a /kaggle, so the order matters.
    if os.environ.get("KAGGLE_KERNEL_RUN_TYPE") or os.environ.get("MOLXLATE_KAGGLE_ROOT"):
        return "kaggle"
    if "google.colab" in sys.modules or os.environ.get("COLAB_RELEASE_TAG"):
        return "colab"
    return "kaggle" if (_kaggle() / "working").is_dir() else "local"


def output_folder() -> Path:
    """The folder for what should outlast this run. On Colab it is on Drive, if that is mounted."""
    return _made(_output())


def scratch_folder() -> Path:
    """A folder for many small files, which Kaggle's output would refuse and Drive is slow with."""
    parents = {"kaggle": _kaggle() / "temp", "colab": _COLAB, "local": Path.cwd()}
    return _made(parents[host()] / "molxlate-scratch")


def find_competition(folder: StrPath | None = None) -> Path | None:
    """The folder with the competition's tables and images, or `None` if it is not at hand.

    It is sought in or a little below `folder`, where not finding it is an error. Without one, it
    is sought among Kaggle's inputs, or by its own name in the working folder and on Drive.
    """
    if folder:
        roots = [Path(folder).expanduser().absolute()]
    elif host() == "kaggle":
        roots = [_kaggle() / "input"]
    else:
        roots = [parent / COMPETITION for parent in (Path.cwd(), _COLAB / _DRIVE)]
    found = [place for root in roots for place in _folders(root) if _is_competition(place)]
    if folder and not found:
        raise ValueError(
            f"{folder} holds neither train/ with train_labels.csv nor test/ with "
            "sample_submission.csv: name the folder that the competition's data was unpacked in"
        )
    return min(found, key=lambda place: place.name != COMPETITION, default=None)


def find_input(marker: str) -> list[Path]:
    """Every file like `marker`, such as "records/manifest.json" or "*.journal", that a run left.

    Those in the output folder come first, then those among Kaggle's inputs, which are read-only.
    """
    roots = [_output(), _kaggle() / "input"] if host() == "kaggle" else [_output()]
    places = (place for root in roots for place in _folders(root))
    return [path for place in places for path in sorted(place.glob(marker))]


def find_efficientnet() -> str:
    """The bundle's folder of EfficientNet-B0 weights if it is attached, else their hub name."""
    cards = find_input(EFFICIENTNET_CARD)
    return str(cards[0].parent) if cards else f"hf://{EFFICIENTNET_REPOSITORY}"


def choose_backend() -> str:
    """Set KERAS_BACKEND, unless it is set, and return it. Call this before Keras is imported."""
    chosen = os.environ.get("KERAS_BACKEND") or best_backend()
    if "keras" in sys.modules and (running := sys.modules["keras"].config.backend()) != chosen:
        raise ValueError(
            f"Keras is already running on {running}, not {chosen}: restart, and choose the "
            "backend before anything imports Keras"
        )
    os.environ["KERAS_BACKEND"] = chosen
    return chosen


def _kaggle() -> Path:
    return Path(os.environ.get("MOLXLATE_KAGGLE_ROOT") or "/kaggle").absolute()


def _output() -> Path:
    if host() == "kaggle":
        return _kaggle() / "working"
    if host() == "colab":
        return (_COLAB / _DRIVE if (_COLAB / _DRIVE).is_dir() else _COLAB) / "molxlate-output"
    return Path.cwd() / "molxlate-output"


def _made(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _folders(root: Path) -> Iterator[Path]:
    """`root` and the folders a few levels below it, nearest first, but no tree of images."""
    level = [root]
    for _ in range(_DEPTH):
        yield from level
        level = [child for folder in level for child in _children(folder)]
    yield from level


def _children(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            names = sorted(entry.name for entry in islice(entries, _MOST_ENTRIES) if entry.is_dir())
    except OSError:
        return []
    shortest = 2 if folder.name in ("train", "test") else 1  # images lie in train/a/b/c
    # A hidden folder may be a draft that a kill left behind.
    return [folder / name for name in names if len(name) >= shortest and name[0] != "."]


def _is_competition(folder: Path) -> bool:
    for images, table in (("train", LABELS), ("test", SAMPLE)):
        with suppress(OSError), (folder / table).open("rb") as file:
            # Other competitions use the same names.
            if b"inchi" in file.readline(200).lower() and (folder / images).is_dir():
                return True
    return False
