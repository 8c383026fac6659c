"""All that the Kaggle CLI uploads: the notebooks, and a dataset that lets them run offline."""

import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from molxlate.core.downloads import downloading
from molxlate.core.paths import StrPath
from molxlate.core.platforms import EFFICIENTNET_CARD, EFFICIENTNET_REPOSITORY
from molxlate.io.locks import claimed_folder
from molxlate.io.outputs import FOLDER_LOCK
from molxlate.notebook.kernels import read_metadata, write_json, write_kernels

DATASET = "dataset"

_DATASET_METADATA = "dataset-metadata.json"
_PACKAGE_FILES = ("pyproject.toml", "README.md", "LICENSE", "molxlate_utils.py")
_EXPORTING = ("tf2onnx>=1.17", "onnx>=1.17")  # the part of the `train` extra that is no backend
# pip does not take a newer glibc to include the older ones. Kaggle's is 2.35 or later.
_PLATFORMS = ("manylinux2014_x86_64", *(f"manylinux_2_{glibc}_x86_64" for glibc in range(17, 36)))
_KAGGLE = ("--implementation=cp", *(f"--platform={p}" for p in _PLATFORMS))


def build_for_kaggle(
    user: str,
    out: StrPath,
    *,
    checkout: StrPath = ".",
    parts: Mapping[str, int] | None = None,
    dataset: bool = True,
) -> list[Path]:
    """Fill the new folder `out` with folders to upload, and give them in the order to do so.

    `parts` splits long notebooks into kernels that go on from each other, as in {"train": 3}.
    The dataset needs the package index and the Hugging Face hub. Nothing is sent to Kaggle.
    """
    out, checkout = Path(out), Path(checkout).absolute()
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", user):
        raise ValueError(f"{user!r} is not a user name: give the NAME of kaggle.com/NAME")
    if not (checkout / "kaggle" / DATASET / _DATASET_METADATA).is_file():
        raise ValueError(f"{checkout} is not a checkout of molxlate: name one with --checkout")
    if out.exists() and (not out.is_dir() or {path.name for path in out.iterdir()} - {FOLDER_LOCK}):
        raise ValueError(f"{out} is in use: delete it, or name a new folder")
    with (
        claimed_folder(out),
        TemporaryDirectory(dir=out.parent, prefix=f".{out.name}.") as temporary,
    ):
        draft = Path(temporary)
        names = write_kernels(checkout, user, draft, parts or {})
        if dataset:
            _write_dataset(checkout, user, draft / DATASET)
            names.insert(0, DATASET)
        return [(draft / name).rename(out / name) for name in names]


def _write_dataset(checkout: Path, user: str, folder: Path) -> None:
    """With no subfolders, which the CLI leaves out unless it is told otherwise."""
    folder.mkdir()
    metadata = read_metadata(checkout / "kaggle" / DATASET / _DATASET_METADATA, user)
    write_json(folder / _DATASET_METADATA, metadata)
    _add_weights(folder)
    _add_missing_wheels(_add_package(checkout, folder), checkout / "kaggle")


def _add_weights(folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    names = {name: name for name in ("config.json", "model.safetensors")}
    names["README.md"] = EFFICIENTNET_CARD  # with the authors and the licence
    with downloading(f"hf://{EFFICIENTNET_REPOSITORY}", "leave it out with --no-dataset"):
        for theirs, ours in names.items():
            shutil.copyfile(hf_hub_download(EFFICIENTNET_REPOSITORY, theirs), folder / ours)


def _add_package(checkout: Path, folder: Path) -> Path:
    # From a copy, because setuptools would add whatever an earlier build left in build/.
    with TemporaryDirectory() as copy:
        shutil.copytree(checkout / "molxlate", Path(copy, "molxlate"))
        for name in _PACKAGE_FILES:
            shutil.copy(checkout / name, copy)
        _pip("wheel", "--no-deps", "--wheel-dir", folder, copy)
    return next(folder.glob("molxlate-*.whl"))


def _add_missing_wheels(package: Path, lists: Path) -> None:
    """Beside the package's wheel, put those that it needs and that suit each of Kaggle's images."""
    common, present = lists / "preinstalled.txt", set[str]()
    # A file for each Python, because pip judges markers by the one that it runs on.
    for own in sorted(lists.glob("preinstalled-*.txt")):
        python = own.stem.removeprefix("preinstalled-")
        _pip(
            *("download", "--only-binary=:all:", f"--python-version={python}", *_KAGGLE),
            *("--constraint", common.as_uri(), "--constraint", own.as_uri()),
            *("--dest", package.parent, f"{package}[notebooks]", *_EXPORTING),
        )
        for path in (common, own):
            present.update(re.findall(r"^\w+", path.read_text(encoding="utf-8"), re.MULTILINE))
    for wheel in list(package.parent.glob("*.whl")):
        if wheel.name.split("-")[0].lower() in present:
            wheel.unlink()


def _pip(*arguments: StrPath) -> None:
    command = [sys.executable, "-m", "pip", "--quiet", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise ValueError(f"`pip {arguments[0]}` failed:\n{done.stderr.strip()}")
