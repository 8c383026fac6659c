"""A run's alignments: a header, then a line of JSON for each pair, in the sample's order."""

import json
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Any

from rdkit import Chem, rdBase

from molxlate.core.errors import ImageError
from molxlate.images.loader import load_ink
from molxlate.io.digests import digest
from molxlate.io.missing import MissingImages
from molxlate.io.outputs import whole_file
from molxlate.io.versions import NewerFormatError, StoredFormat, require_same_settings
from molxlate.parallel.pool import ordered_map
from molxlate.parallel.progress import progress_bar
from molxlate.reader.crop import NothingToRead
from molxlate.reader.folder import open_reader
from molxlate.reader.reader import Reader
from molxlate.reader.train.finetune.alignment import Alignment, align
from molxlate.reader.train.finetune.pairs import LabelledImage
from molxlate.reader.train.finetune.targets import trace, upright_turns
from molxlate.synth.drawing import Drawing
from molxlate.synth.folder import mend_lines
from molxlate.synth.molecules import UndrawableError, parse

ALIGNMENTS = "alignments.jsonl"
FORMAT = StoredFormat("molxlate alignments format", 1)
PairRecord = dict[str, Any]  # one line of the file
FEWEST_ALIGNED = 10
_SHOWN = 5  # faulty pairs that a tally names


class Outcome(StrEnum):
    RIGHT = "right already"
    CORRECTED = "corrected"
    UNALIGNED = "not aligned"
    UNREADABLE = "unreadable"
    BAD_LABEL = "bad label"


Attempt = Callable[[LabelledImage, Path, Reader], tuple[Outcome, PairRecord]]


@dataclass(frozen=True)
class OutcomeCounts:
    """How many pairs met each outcome. `faults` names the first few bad files and labels."""

    counts: Counter[Outcome]
    faults: tuple[str, ...]

    @property
    def aligned(self) -> int:
        return self.counts[Outcome.RIGHT] + self.counts[Outcome.CORRECTED]

    def __str__(self) -> str:
        counts = ", ".join(f"{self.counts[outcome]:,} {outcome}" for outcome in Outcome)
        return f"{self.counts.total():,} pairs: {counts}"


def align_pairs(
    data: Path,
    pairs: Sequence[LabelledImage],
    path: Path,
    model: Path,
    *,
    workers: int | None = None,
    progress: bool = False,
    allow_missing: bool = False,
    retry: bool = True,
    attempt: Attempt | None = None,
) -> OutcomeCounts:
    """Add to `path` the pairs that it lacks, as the reader in the folder `model` sees them.

    With `retry`, images that were missing or unreadable are tried again. If over 1% of them are,
    this raises `ValueError`, unless `allow_missing`. An `attempt` takes the place of alignment.
    """
    header = {"pairs": fingerprint(pairs)}
    if not path.exists():
        with whole_file(path) as file:
            file.write(json.dumps(FORMAT.stamp(header | {"positions": "model-labelled"})) + "\n")
    _check_header(path, header)
    done = mend_lines(path) - 1
    work = partial(_record, attempt or _attempt, data=data.absolute(), model=model.absolute())
    missing = MissingImages(len(pairs), allow_missing)

    def aligned(some: Sequence[LabelledImage]) -> Generator[str, None, None]:
        with closing(ordered_map(work, some, chunk_size=8, workers=workers)) as records:
            for record in records:
                if record["outcome"] == Outcome.UNREADABLE:
                    missing.add(record["image_id"], record["error"])
                yield json.dumps(record, separators=(",", ":")) + "\n"

    outcomes = enumerate(record["outcome"] for _, record in read_alignments(path))
    if retry and (lost := [place for place, outcome in outcomes if outcome is Outcome.UNREADABLE]):
        _replace_lines(path, dict(zip(lost, aligned([pairs[at] for at in lost]), strict=True)))
    with (
        closing(aligned(pairs[done:])) as records,
        path.open("a", encoding="utf-8", newline="", buffering=1) as lines,
        progress_bar(len(pairs), done, "pair", shown=progress) as bar,
    ):
        for line in records:
            lines.write(line)
            bar.update()

    counts, faults = Counter[Outcome](), list[str]()
    for _, record in read_alignments(path):
        counts[record["outcome"]] += 1
        if "error" in record and len(faults) < _SHOWN:
            faults.append(f"{record['image_id']}: {record['error']}")
    return OutcomeCounts(counts, tuple(faults))


def fingerprint(pairs: Sequence[LabelledImage]) -> str:
    return digest(json.dumps(pair[:2]).encode() for pair in pairs)


def read_alignments(path: Path) -> Iterator[tuple[int, PairRecord]]:
    """Each record, and the byte at which its line starts."""
    with path.open("rb") as lines:
        offset = len(next(lines))
        for number, line in enumerate(lines, start=2):
            try:
                record = json.loads(line)
                record["outcome"] = Outcome(record["outcome"])
            except (ValueError, KeyError, TypeError) as error:
                raise ValueError(f"{path}, line {number} is damaged: give a new folder") from error
            yield offset, record
            offset += len(line)


def record_at(path: Path, offset: int) -> PairRecord:
    with path.open("rb") as lines:
        lines.seek(offset)
        return dict(json.loads(lines.readline()))


def _replace_lines(path: Path, lines: dict[int, str]) -> None:
    """`lines` are by the place of their pair."""
    with whole_file(path) as file, path.open(encoding="utf-8", newline="") as old:
        file.writelines(lines.get(place, line) for place, line in enumerate(old, start=-1))


def _check_header(path: Path, wanted: dict[str, Any]) -> None:
    with path.open("rb") as lines:
        try:
            found = json.loads(lines.readline())
            FORMAT.version_in(found, path)
        except NewerFormatError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{path} does not hold alignments: give a new folder") from error
    advice = "give the same labels, limit and seed, or a new folder"
    require_same_settings(path.parent, wanted, found, advice)


def _record(attempt: Attempt, pair: LabelledImage, data: Path, model: Path) -> PairRecord:
    reader = open_reader(model)
    with rdBase.BlockLogs():
        try:
            outcome, details = attempt(pair, data, reader)
        except Exception as error:  # noqa: BLE001 - one odd drawing must not end a job of thousands
            outcome, details = Outcome.UNALIGNED, {"error": f"aligning it failed: {error!r}"}
    return {"image_id": pair.image_id, "outcome": outcome, **details}


def _attempt(pair: LabelledImage, data: Path, reader: Reader) -> tuple[Outcome, PairRecord]:
    try:
        molecule = parse(pair.inchi) if pair.inchi.startswith("InChI=1S/") else None
    except UndrawableError:
        molecule = None
    if molecule is None:
        cause = f"{pair.inchi[:60]!r} is not a standard InChI that RDKit can read"
        return Outcome.BAD_LABEL, {"error": cause}
    if len(pair.images) != 1:
        both = " and ".join(pair.images[:2])
        cause = f"{both} both have this id" if both else "no image has this id"
        return Outcome.UNREADABLE, {"error": cause}

    try:
        views = reader.views(load_ink(data / pair.images[0]))
        alignment = align(views, molecule, pair.inchi)
        if alignment is not None:
            turns = upright_turns(views)
            drawing = trace(alignment, turns)
    except ImageError as error:
        return Outcome.UNREADABLE, {"error": str(error)}
    except NothingToRead:
        alignment = None
    if alignment is None:
        return Outcome.UNALIGNED, {"SMILES": Chem.MolToSmiles(molecule)}

    first = max((view.guesses[0] for view in views), key=lambda guess: guess.probability)
    outcome = Outcome.RIGHT if first.molecule.inchi == pair.inchi else Outcome.CORRECTED
    return outcome, traced_record(pair, alignment, turns, drawing)


def traced_record(
    pair: LabelledImage, alignment: Alignment, turns: int, drawing: Drawing
) -> PairRecord:
    return {
        "SMILES": alignment.smiles,
        "image": pair.images[0],
        "turns": turns,
        "shape": drawing.ink.shape,
        "drawing": drawing.truth(),
    }
