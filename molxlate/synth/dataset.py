"""A list of molecules to labelled pictures, in the competition's layout."""

import csv
import hashlib
import itertools
import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from molxlate.core.paths import StrPath
from molxlate.io.digests import digest
from molxlate.io.locks import claimed_folder
from molxlate.io.outputs import remove_drafts, whole_file
from molxlate.io.tables import escape_formula
from molxlate.parallel.pool import ordered_map
from molxlate.parallel.progress import progress_bar
from molxlate.synth import folder
from molxlate.synth.folder import Record
from molxlate.synth.lettering import find_fonts
from molxlate.synth.lists import Entry, read_entries
from molxlate.synth.molecules import UndrawableError
from molxlate.synth.pictures import MIXED, picture
from molxlate.synth.stream import digest_file
from molxlate.synth.styles import Style

_ID_STEP = 0x9E3779B97F4B  # odd, so that no two of a list's ids are the same
_PLACEHOLDER = "InChI=1S/H2O/h1H2"  # what the competition's own sample gives for every image
_SHOWN = 10  # skipped molecules that a summary names


@dataclass(frozen=True)
class SynthSummary:
    """What a folder holds after `synth`. `faults` names the first few molecules skipped."""

    data: Path
    train: int
    test: int
    skipped: int
    drawn: int  # by this call; the other images were there already
    faults: tuple[str, ...]

    def __str__(self) -> str:
        images = f"{self.train} training" + f" and {self.test} test" * bool(self.test)
        skipped = f"; {self.skipped} skipped, listed in {folder.SKIPPED}" * bool(self.skipped)
        total = f"{self.data}: {images} images, {self.drawn} of them drawn now{skipped}"
        return "\n".join([*(f"skipped {fault}" for fault in self.faults), total])


class _Job(NamedTuple):
    place: int  # in the list
    text: str
    earlier: Record | None  # the record of an image that has gone missing


class _Splitter:
    """Sets aside evenly spaced molecules. One that is listed again goes where it went before."""

    def __init__(self, fraction: float) -> None:
        self._fraction, self._splits = fraction, dict[bytes, str]()

    def __call__(self, inchi: str) -> str:
        if not self._fraction:
            return "train"
        count = len(self._splits)
        before, after = (math.floor(n * self._fraction + 0.5) for n in (count, count + 1))
        key = hashlib.sha256(inchi.encode()).digest()[:12]
        return self._splits.setdefault(key, "test" if after > before else "train")


def synth(
    molecules: StrPath,
    data: StrPath,
    *,
    style: str = Style.COMPETITION,
    test: float = 0.0,
    seed: int = 0,
    limit: int | None = None,
    fonts: Sequence[StrPath] = (),
    column: str | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> SynthSummary:
    """Draw each listed molecule once into `data`, setting aside the fraction `test` of them.

    Calling it again draws only what is missing. A molecule that cannot be drawn is skipped.
    """
    molecules, data = Path(molecules), Path(data)
    _check_options(style, test, limit, fonts)
    font_files = find_fonts(fonts)
    fingerprint, count = _fingerprint(read_entries(molecules, column))
    count = min(count, limit or count)
    settings = {"molecules": fingerprint, "style": style, "test": test, "seed": seed}
    settings["fonts"] = [digest_file(font) for font in font_files]

    def entries() -> Iterator[Entry]:
        return islice(read_entries(molecules, column), count)

    first_id = Random(f"{seed} {style} {fingerprint}").getrandbits(48)
    draw = partial(_draw, style=style, seed=seed, fonts=font_files)
    with claimed_folder(data):
        folder.claim(data, settings, count, [molecules, *map(Path, fonts)], overwrite=overwrite)
        split_of = _Splitter(test)
        lost, done = _progress_so_far(data, entries(), split_of)
        rest = (_Job(place, e.text, None) for place, e in islice(enumerate(entries()), done, None))
        results = ordered_map(draw, chain(lost, rest), chunk_size=16, workers=workers)
        bar = progress_bar(count, done - len(lost), "molecule", shown=progress)
        with closing(results), bar:
            drawn = _store(data, results, first_id, split_of, bar.update)
        sizes, faults = _write_tables(data, entries(), with_test=bool(test))
        if sizes["skipped"] == count:
            folder.clear(data)
            raise ValueError(
                f"nothing in {molecules} can be drawn ({faults[0]}): start each line "
                "with a SMILES or InChI, or head their column with one of those words"
            )
    return SynthSummary(data, sizes["train"], sizes["test"], sizes["skipped"], drawn, tuple(faults))


def _check_options(style: str, test: float, limit: int | None, fonts: Sequence[StrPath]) -> None:
    if style not in (*Style, MIXED):
        raise ValueError(f"style must be {', '.join(Style)} or {MIXED}, not {style}")
    if not 0 <= test <= 1:
        raise ValueError(f"test must be a fraction from 0 to 1, not {test}")
    if limit is not None and limit < 1:
        raise ValueError(f"limit must be at least 1, not {limit}")
    if fonts and style in (Style.COMPETITION, Style.INDIGO):
        raise ValueError(f"the {style} style has one font: choose another style to add more")


def _fingerprint(entries: Iterable[Entry]) -> tuple[str, int]:
    """A fingerprint of the molecules, however their file is laid out, and their number."""
    count = itertools.count()  # so that a long list is read once, and never held
    lines = (f"{entry.text}\n".encode() for entry, _ in zip(entries, count, strict=False))
    return digest(lines), next(count)


def _progress_so_far(
    data: Path, entries: Iterable[Entry], split_of: Callable[[str], str]
) -> tuple[list[_Job], int]:
    """The images that have gone missing, and how many molecules have been dealt with."""
    lost, done = [], 0
    for record, entry in zip(folder.read_truths(data), entries, strict=False):
        if record.get("molecule") != entry.text:
            raise ValueError(f"{data / folder.RECORDS} does not follow the list: use --overwrite")
        if "error" not in record:
            split_of(record["InChI"])
            if not (image := folder.image_of(data, record)).exists():
                remove_drafts(image.parent)
                lost.append(_Job(done, entry.text, record))
        done += 1
    return lost, done


def _draw(job: _Job, style: str, seed: int, fonts: Sequence[Path]) -> tuple[_Job, bytes, Record]:
    try:
        return job, *picture(job.text, style, Random(f"synth {seed} {job.place}"), fonts)
    except UndrawableError as error:
        return job, b"", {"error": str(error)}
    except (ValueError, RuntimeError) as error:  # RDKit's own, which run to several lines
        return job, b"", {"error": f"it cannot be drawn: {' '.join(str(error).split())}"}


def _store(
    data: Path,
    results: Iterable[tuple[_Job, bytes, Record]],
    first_id: int,
    split_of: Callable[[str], str],
    advance: Callable[[], object],
) -> int:
    """Write each record and image, and count the images."""
    drawn = 0
    with (data / folder.RECORDS).open("a", encoding="utf-8", newline="", buffering=1) as records:
        for job, png, truth in results:
            record = job.earlier or {"molecule": job.text, **truth}
            if job.earlier and truth != {key: record.get(key) for key in truth}:
                raise ValueError(
                    f"{folder.image_of(data, record)} is missing, and now comes out differently: "
                    "use --overwrite to draw the folder afresh"
                )
            if not job.earlier:
                if png:
                    image_id = f"{(first_id + job.place * _ID_STEP) % 16**12:012x}"
                    record = {"image_id": image_id, "split": split_of(truth["InChI"]), **record}
                # The record goes first, so that every image is known to be synth's.
                records.write(json.dumps(record, separators=(",", ":")) + "\n")
            if png:
                folder.write_image(data, record, png)
                drawn += 1
            advance()
    return drawn


def _write_tables(
    data: Path, entries: Iterable[Entry], *, with_test: bool
) -> tuple[Counter[str], list[str]]:
    """Gives the size of each split and of "skipped", and the first few faults."""
    sizes, faults = Counter[str](), list[str]()
    with ExitStack() as files:

        def table(name: str, *columns: str) -> Any:
            file = files.enter_context(whole_file(data / name, inputs=()))
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(columns)
            return writer

        skipped = table(folder.SKIPPED, "line", "molecule", "cause")
        splits = ("train", "test") if with_test else ("train",)
        labels = {split: table(folder.LABELS[split], "image_id", "InChI") for split in splits}
        sample = table(folder.SAMPLE, "image_id", "InChI") if with_test else None
        for (line, text), record in zip(entries, folder.read_truths(data), strict=True):
            sizes[record.get("split", "skipped")] += 1
            if "error" in record:
                skipped.writerow((line, escape_formula(text), record["error"]))
                if len(faults) < _SHOWN:
                    faults.append(f"line {line}, {text[:60]!r}: {record['error']}")
                continue
            labels[record["split"]].writerow((record["image_id"], record["InChI"]))
            if sample and record["split"] == "test":
                sample.writerow((record["image_id"], _PLACEHOLDER))
    return sizes, faults
