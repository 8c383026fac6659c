"""Finding or making what a translator trains on."""

from importlib.util import find_spec
from pathlib import Path

from molxlate.notebook.workspace import Workspace
from molxlate.translator.data.manifest import MANIFEST, RecordsManifest
from molxlate.translator.data.preprocess import PreprocessSummary, preprocess
from molxlate.translator.data.splits import list_images

RECORDS = "records"
SAMPLE_SIZE = 20_000  # labelled images that a notebook prepares for itself

_SAMPLE_VALIDATION = 0.2
_NO_TENSORFLOW = "TFRecords need TensorFlow, which is not installed"


def write_records(
    work: Workspace, limit: int | None = None, *, allow_missing: bool = False
) -> PreprocessSummary | str:
    """Write the records to the output, going on from the furthest earlier ones, or say why not."""
    if not find_spec("tensorflow"):
        return f"{_NO_TENSORFLOW}. The train notebook draws its own pictures instead."
    return preprocess(
        work.data,
        work.output / RECORDS,
        validation=work.validation,
        limit=limit,
        allow_missing=allow_missing,
        minutes=work.minutes_left,
        resume_from=_furthest(work),
        progress=work.is_large,
    )


def find_records(work: Workspace) -> Path | None:
    """Finished records of an earlier notebook, if there are any and they can be read here."""
    folder = _furthest(work) if find_spec("tensorflow") else None
    if not folder or not (manifest := RecordsManifest.read(folder)).finished:
        return None
    made = manifest.settings
    if list_images(work.data, made["validation"], made["limit"]).digest != made["tables"]:
        raise ValueError(
            f"{folder} was made from other data than {work.data}: set DATA to that data, "
            "or move those records away"
        )
    return folder


def training_data(work: Workspace, *, sample: bool = False) -> Path:
    """Earlier records, or else records of a sample, or without TensorFlow a list of molecules.

    With `sample`, a large set's earlier records are passed over for a sample with more held out.
    """
    if not find_spec("tensorflow"):
        print(f"{_NO_TENSORFLOW}, so the training labels are drawn afresh for every batch.")
        molecules = work.scratch / "training-labels.smi"
        labels = (inchi for _, inchi in work.samples(SAMPLE_SIZE * (1 if sample else 50)))
        molecules.write_text("\n".join(labels), encoding="utf-8")
        return molecules
    if folder := find_records(work):
        count = RecordsManifest.read(folder).count("train")
        if not (sample and work.is_large):
            print(f"Using the {count:,} training images in {folder}.")
            return folder
    elif (begun := _furthest(work)) and not sample:
        raise ValueError(f"{begun} is unfinished: run the preprocess notebook again to go on")
    is_accepted = folder is not None  # whole records were made in spite of any missing images
    folder = work.scratch / RECORDS
    validation = work.validation
    if sample and work.is_large:  # to compare runs takes thousands of held-out images
        folder, validation = work.scratch / f"sample-{RECORDS}", _SAMPLE_VALIDATION
    made = preprocess(
        work.data, folder, validation=validation, limit=SAMPLE_SIZE, allow_missing=is_accepted
    )
    print(f"Made records of {made.train:,} training images for this notebook, in {folder}.")
    return folder


def _furthest(work: Workspace) -> Path | None:
    def progress(folder: Path) -> tuple[bool, int]:
        manifest = RecordsManifest.read(folder)
        return manifest.finished, len(manifest.shards)

    return max(work.earlier(f"{RECORDS}/{MANIFEST}"), key=progress, default=None)
