"""The folder that `preprocess` fills: whose it is, and what of an earlier run can be kept."""

import csv
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from molxlate.batch.tables import escape_formula, unescape_formula
from molxlate.translator.listing import Skip
from molxlate.translator.manifest import MANIFEST, SHARD_NAME, SKIPPED, Manifest, Shard, shard_path


def earlier_runs(
    records: Path, resume_from: Path | None, *, overwrite: bool
) -> dict[Path, Manifest]:
    """The folders to go on from. Raises unless `records` may be written to, and changes nothing."""
    runs = {}
    if (records / MANIFEST).exists():
        own = Manifest.read(records)  # a newer format is not cleared either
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
        runs[resume_from] = Manifest.read(resume_from)
    elif resume_from and overwrite:
        raise ValueError(f"--overwrite would clear {records}: leave out that or --resume-from")
    return runs


def claim(
    records: Path, blank: Manifest, runs: dict[Path, Manifest], skips: Sequence[Skip]
) -> Manifest:
    """Make `records` hold the most shards that any of the runs has whole, and no others."""
    for folder, run in runs.items():
        _check_same(folder, run, blank)
    whole = {folder: _whole_shards(folder, run) for folder, run in runs.items()}
    source = max(whole, key=lambda folder: len(whole[folder]), default=records)
    kept = replace(blank, shards=whole.get(source, []))
    if source == records and kept.shards:
        if kept.shards == runs[records].shards and runs[records].finished:
            return runs[records]
    else:
        blank.write(records)  # first, so that every other file is known to be preprocess's
        for path in filter(_is_own, list(records.iterdir())):
            path.unlink()
        if not kept.shards:
            add_skips(records, [Skip._fields, *skips])
            return kept
        paths = [shard_path(source, shard.split, shard.number) for shard in kept.shards]
        for path in (source / SKIPPED, *paths):
            shutil.copyfile(path, records / path.name)
    kept.write(records)
    os.truncate(records / SKIPPED, kept.shards[-1].skipped_bytes)
    return kept


def add_skips(records: Path, rows: Iterable[Sequence[object]]) -> int:
    """Append to the list of what was skipped, and give its length in bytes."""
    with (records / SKIPPED).open("a", encoding="utf-8", newline="") as file:
        cells = ([escape_formula(str(cell)) for cell in row] for row in rows)
        csv.writer(file, lineterminator="\n").writerows(cells)
        file.flush()
        os.fsync(file.fileno())
        return file.tell()


def read_skips(records: Path) -> Iterator[Skip]:
    with (records / SKIPPED).open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        next(rows, None)
        for split, image_id, line, cause in rows:
            yield Skip(split, unescape_formula(image_id), int(line), cause)


def _is_own(path: Path) -> bool:
    return path.name == SKIPPED or bool(SHARD_NAME.fullmatch(path.name))


def _check_same(folder: Path, run: Manifest, wanted: Manifest) -> None:
    then, now = (
        {**one.settings, "size": one.image_size, "vocabulary": one.vocabulary}
        for one in (run, wanted)
    )
    if changed := [name for name in now if now[name] != then.get(name)]:
        raise ValueError(
            f"{folder} was made from other inputs or settings ({', '.join(changed)}): "
            "to start afresh give another folder or --overwrite, and no --resume-from"
        )


def _whole_shards(folder: Path, run: Manifest) -> list[Shard]:
    """Up to the first that is missing or cut short, or whose skipped rows are."""
    listed = (folder / SKIPPED).stat().st_size if (folder / SKIPPED).is_file() else 0
    return list(
        takewhile(lambda s: s.is_whole_in(folder) and s.skipped_bytes <= listed, run.shards)
    )
