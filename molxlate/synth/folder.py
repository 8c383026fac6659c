"""The folder that `synth` fills: whose it is, what is in it so far, and how to clear it."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from molxlate.core.competition import image_path
from molxlate.io.outputs import remove_drafts, whole_binary_file
from molxlate.io.versions import NewerFormatError, StoredFormat, require_same_settings

FORMAT = StoredFormat("molxlate synth format", 1)
MANIFEST = "synth.json"
RECORDS = "drawings.jsonl"  # a line for each listed molecule, in order: a run goes on from its end
SKIPPED = "skipped.csv"
SAMPLE = "sample_submission.csv"
LABELS = {"train": "train_labels.csv", "test": "test_labels.csv"}
_OLD_DRAFT = ".image.part"  # what a kill left behind in earlier versions

Record = dict[str, Any]


def claim(
    data: Path, settings: Mapping[str, Any], count: int, inputs: Sequence[Path], *, overwrite: bool
) -> None:
    """Make `data` ready for `count` molecules, keeping what was drawn under the same settings."""
    earlier = _read_manifest(data)
    if earlier and not overwrite:
        advice = "give another folder, or --overwrite to draw it afresh"
        require_same_settings(data, settings, earlier, advice)
        if (held := mend_lines(data / RECORDS)) > count:
            raise ValueError(
                f"{data} already holds {held} molecules: raise --limit, or --overwrite"
            )
        _remove_drafts(data)
        return

    own = _file_names(earlier) if earlier else []
    given = {path.resolve() for path in inputs}
    for name in (*own, *_file_names(settings)):
        if (data / name).resolve() in given:
            raise ValueError(f"{data / name} is an input: give another folder")
        if name not in own and (data / name).exists():
            raise ValueError(f"{data / name} was not written by synth: give another folder")
    if earlier:
        clear(data)
    elif data.exists() and not overwrite:
        for path in sorted(data.iterdir()):
            if path.resolve() not in given and not path.name.startswith("."):
                raise ValueError(
                    f"{data} holds {path.name}, which synth did not write: "
                    "give another folder, or --overwrite to write beside it"
                )
    FORMAT.write(data / MANIFEST, {"settings": settings})
    (data / RECORDS).touch()
    _remove_drafts(data)


def clear(data: Path) -> None:
    """Remove what `synth` wrote, and nothing else."""
    mend_lines(data / RECORDS)
    folders = set[Path]()
    for record in read_truths(data):
        if "error" not in record:
            path = image_of(data, record)
            path.unlink(missing_ok=True)
            folders.update(path.parents[:4])  # split/a/b/c
    for folder in sorted(folders, reverse=True):
        remove_drafts(folder)
        with suppress(OSError):  # it holds something else
            folder.rmdir()
    for name in _file_names(_read_manifest(data)):
        (data / name).unlink(missing_ok=True)


def read_truths(data: Path) -> Iterator[Record]:
    with (data / RECORDS).open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            try:
                record = json.loads(line)
                sound = "error" in record or (
                    record["split"] in LABELS and re.fullmatch("[0-9a-f]{12}", record["image_id"])
                )
            except (ValueError, KeyError, TypeError):
                sound = False
            if not sound:
                raise ValueError(f"{data / RECORDS}, line {number} is damaged: give another folder")
            yield record


def image_of(data: Path, record: Record) -> Path:
    return image_path(data, record["split"], record["image_id"])


def write_image(data: Path, record: Record, png: bytes) -> None:
    # Waiting for the disk would take longer than drawing does.
    with whole_binary_file(image_of(data, record), sync=False) as file:
        file.write(png)


def _remove_drafts(data: Path) -> None:
    remove_drafts(data)
    (data / _OLD_DRAFT).unlink(missing_ok=True)


def _file_names(settings: Mapping[str, Any]) -> list[str]:
    """The manifest is last, so that a folder half cleared is still known as synth's."""
    tests = [LABELS["test"], SAMPLE] if settings.get("test") else []
    return [LABELS["train"], *tests, SKIPPED, RECORDS, MANIFEST]


def _read_manifest(data: Path) -> dict[str, Any]:
    """The settings that the folder was drawn with; empty if it is not synth's."""
    try:
        with FORMAT.read(data / MANIFEST) as manifest:
            return dict(manifest["settings"])
    except NewerFormatError:
        raise
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}


def mend_lines(path: Path) -> int:
    """Drop a last line that an interruption cut short, and count the others."""
    count = size = 0
    path.open("ab").close()
    with path.open("rb") as lines:
        for line in lines:
            if line.endswith(b"\n"):
                count, size = count + 1, size + len(line)
    os.truncate(path, size)
    return count
