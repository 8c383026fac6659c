"""Resuming `preprocess`: which shards of an earlier call are kept, and the list of skipped rows."""

import csv
import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from molxlate.io.outputs import copy_file, naming_errors, remove_drafts, whole_binary_file
from molxlate.io.tables import escape_formula, unescape_formula
from molxlate.io.versions import require_same_settings
from molxlate.translator.data.manifest import (
    MANIFEST,
    SHARD_NAME,
    SKIPPED,
    RecordsManifest,
    Shard,
    shard_path,
)
from molxlate.translator.data.splits import Skip


def earlier_runs(
    records: Path, resume_from: Path | None, *, overwrite: bool
) -> dict[Path, RecordsManifest]:
    """The folders to go on from. Raises unless `records` may be written to, and changes nothing."""
    runs = {}
    if (records / MANIFEST).exists():
        own = RecordsManifest.read(records)  # a newer format is not cleared either
        if not overwrite:
            runs[records] = own
    elif records.exists():
        for path in sorted(records.iterdir()):
            if _is_own(path):
                raise ValueError(f"{path} was not written by preprocess: give another folder")
            if not overwrite and not path.name.startswith("."):
                raise ValueError(
                    f"{records} holds {path.name}, which preprocess did not write: "
                    "give another folder, or --overwrite to write beside it"
                )
    if resume_from and resume_from.resolve() != records.resolve():
        runs[resume_from] = RecordsManifest.read(resume_from)
    elif resume_from and overwrite:
        raise ValueError(f"--overwrite would clear {records}: leave out that or --resume-from")
    return runs


def claim(
    records: Path,
    blank: RecordsManifest,
    runs: dict[Path, RecordsManifest],
    skips: Sequence[Skip],
    has_same_images: Callable[[Path, list[Shard]], bool],
) -> RecordsManifest:
    """Make `records` hold the most complete shards that any of the runs has, and no others.

    The digest of a run's images also changes when missing ones arrive. `has_same_images` is then
    asked whether those in its shards are as they were.
    """
    complete = {folder: _complete_shards(folder, run) for folder, run in runs.items()}
    for folder, run in runs.items():
        wanted, found = _settings(blank), _settings(run)
        only_images_differ = wanted != found and wanted | {"images": found.get("images")} == found
        if not (only_images_differ and has_same_images(folder, complete[folder])):
            advice = "to start afresh give another folder or --overwrite, and no --resume-from"
            require_same_settings(folder, wanted, found, advice)
    remove_drafts(records)
    source = max(complete, key=lambda folder: len(complete[folder]), default=records)
    kept = replace(blank, shards=complete.get(source, []))
    if source == records and kept.shards:
        kept.finished = runs[records].finished and kept.shards == runs[records].shards
        if kept.finished:
            return kept
    else:
        blank.write(records)  # first, so that every other file is known to be preprocess's
        for path in filter(_is_own, list(records.iterdir())):
            path.unlink()
        if not kept.shards:
            add_skips(records, [Skip._fields, *skips])
            return kept
        paths = [shard_path(source, shard.split, shard.number) for shard in kept.shards]
        for path in (source / SKIPPED, *paths):
            copy_file(path, records / path.name)
    kept.write(records)
    os.truncate(records / SKIPPED, kept.shards[-1].skipped_bytes)
    return kept


def add_skips(records: Path, rows: Iterable[Sequence[object]]) -> int:
    """Append to the list of what was skipped, and give its length in bytes."""
    with naming_errors(records / SKIPPED), (records / SKIPPED).open("ab") as file:
        file.write(_csv(map(_escaped, rows)))
        file.flush()
        os.fsync(file.fileno())
        return file.tell()


def skipped_ids(records: Path, shards: Sequence[Shard], place: int) -> set[str]:
    """The ids of the rows that the shard at `place` lacks."""
    if not (count := shards[place].skipped):
        return set()
    return {unescape_formula(row[1]) for row in _rows_added(records, shards, place)[-count:]}


def replace_skips(records: Path, shards: list[Shard], place: int, skips: Sequence[Skip]) -> None:
    """List `skips` in place of one shard's, and bring `shards` up to date with the list."""
    others = _rows_added(records, shards, place)[: -shards[place].skipped]
    start, end = _span(shards, place)
    listed, added = (records / SKIPPED).read_bytes(), _csv([*others, *map(_escaped, skips)])
    with whole_binary_file(records / SKIPPED) as file:
        file.writelines([listed[:start], added, listed[end:]])
    shift = start + len(added) - end
    shards[place:] = [replace(s, skipped_bytes=s.skipped_bytes + shift) for s in shards[place:]]
    shards[place] = replace(shards[place], skipped=len(skips))


def read_skips(records: Path) -> Iterator[Skip]:
    with (records / SKIPPED).open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        next(rows, None)
        for split, image_id, line, cause in rows:
            yield Skip(split, unescape_formula(image_id), int(line), cause)


def _span(shards: Sequence[Shard], place: int) -> tuple[int, int]:
    """A shard's bytes in the list. The first one's begin with the header and the tables' faults."""
    return shards[place - 1].skipped_bytes if place else 0, shards[place].skipped_bytes


def _rows_added(records: Path, shards: Sequence[Shard], place: int) -> list[list[str]]:
    start, end = _span(shards, place)
    with (records / SKIPPED).open("rb") as file:
        file.seek(start)
        return list(csv.reader(io.StringIO(file.read(end - start).decode(), newline="")))


def _escaped(row: Sequence[object]) -> list[str]:
    return [escape_formula(str(cell)) for cell in row]


def _csv(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO(newline="")
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _is_own(path: Path) -> bool:
    return path.name == SKIPPED or bool(SHARD_NAME.fullmatch(path.name))


def _settings(manifest: RecordsManifest) -> dict[str, Any]:
    return manifest.settings | {
        "size": list(manifest.image_size),
        "vocabulary": list(manifest.vocabulary),
        "preparation": manifest.preparation.version,
    }


def _complete_shards(folder: Path, run: RecordsManifest) -> list[Shard]:
    """Up to the first that is missing or cut short, or whose skipped rows are."""
    listed = (folder / SKIPPED).stat().st_size if (folder / SKIPPED).is_file() else 0
    return list(
        takewhile(lambda s: s.is_complete_in(folder) and s.skipped_bytes <= listed, run.shards)
    )
