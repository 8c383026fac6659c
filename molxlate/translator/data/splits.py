"""The competition's tables to the images of each split, in the order in which they are stored."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from molxlate.core.competition import LABELS, SAMPLE, image_path
from molxlate.io.digests import digest
from molxlate.io.tables import InchiRow, read_rows
from molxlate.translator.data.manifest import SPLITS

_NO_FILE_NAME = re.compile(r"[/\\\0]")


class Skip(NamedTuple):
    """A row that is in no shard, and why."""

    split: str
    image_id: str
    line: int  # in its table
    cause: str


class ImageFolders(NamedTuple):
    data: Path
    labelled: str  # the folder of the training and validation images: "test", for pseudo-labels

    def path(self, split: str, row: InchiRow) -> Path:
        return image_path(self.data, "test" if split == "test" else self.labelled, row.image_id)


class Listing(NamedTuple):
    rows: dict[str, list[InchiRow]]  # by split; test rows have no label
    skips: list[Skip]
    digest: str  # of the ids and labels in `rows`, however their tables are laid out


def list_images(
    data: Path, validation: float, limit: int | None, pseudo_labels: Path | None = None
) -> Listing:
    """Labelled rows are ordered by a hash of their id, so that any run of them is a fair sample.

    A table of `pseudo_labels` takes the place of both of the folder's tables.
    """
    labels = pseudo_labels or data / LABELS
    if not pseudo_labels and not labels.is_file():
        raise ValueError(
            f"{data} is not a folder that holds {LABELS}: give the competition's folder, "
            "or one that `molxlate synth` wrote"
        )

    def split_of(row: InchiRow) -> str:
        return "validation" if is_held_out(row.image_id, validation) else "train"

    rows: dict[str, list[InchiRow]] = {split: [] for split in SPLITS}
    labelled, faults = _usable(read_rows(labels))
    if not labelled:
        raise ValueError(f"{labels} lists no image that can be used")
    skips = [Skip(split_of(row), row.image_id, row.line, cause) for row, cause in faults]
    labelled.sort(key=lambda row: hash_fraction(row.image_id, "order"))
    for row in labelled[:limit]:
        rows[split_of(row)].append(row)

    if not pseudo_labels and (data / SAMPLE).is_file():
        tests, faults = list_tests(data)
        rows["test"] = tests[:limit]
        skips += [Skip("test", row.image_id, row.line, cause) for row, cause in faults]

    lines = (f"{row.image_id}\t{row.inchi}\n".encode() for own in rows.values() for row in own)
    return Listing(rows, skips, digest(lines))


def list_tests(data: Path) -> tuple[list[InchiRow], list[tuple[InchiRow, str]]]:
    """The sample submission's rows without their InChIs, and those left out with their faults."""
    return _usable(InchiRow(row.line, row.image_id, "") for row in read_rows(data / SAMPLE))


def hash_fraction(key: str, purpose: str) -> float:
    """A pseudorandom number from 0 to 1 that depends on nothing but its arguments."""
    return int.from_bytes(hashlib.sha256(f"{purpose} {key}".encode()).digest()[:6]) / 2**48


def is_held_out(key: str, fraction: float) -> bool:
    """Whatever else is listed. What a fraction holds out, any larger one does too."""
    return hash_fraction(key, "validation") < fraction


def _usable(rows: Iterable[InchiRow]) -> tuple[list[InchiRow], list[tuple[InchiRow, str]]]:
    """One row for each id, and the others with their faults. Labels that disagree all go."""
    firsts: dict[str, InchiRow] = {}
    disputed: dict[str, InchiRow] = {}
    faults = []
    for row in rows:
        if _NO_FILE_NAME.search(row.image_id):
            faults.append((row, "the id is not the name of a file"))
        elif (first := firsts.setdefault(row.image_id, row)) is row:
            continue
        elif first.inchi == row.inchi:
            faults.append((row, f"duplicate id: it repeats line {first.line}"))
        else:
            faults.append((row, f"duplicate id: line {first.line} gives it another label"))
            disputed.setdefault(row.image_id, row)
    for image_id, other in disputed.items():
        cause = f"duplicate id: line {other.line} gives it another label"
        faults.append((firsts.pop(image_id), cause))
    return list(firsts.values()), sorted(faults)
