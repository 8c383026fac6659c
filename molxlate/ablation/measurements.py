"""A study's measurements: kept as they come, and written out as tables."""

import csv
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from molxlate.ablation.design import Arm, Study
from molxlate.io.outputs import whole_file
from molxlate.translator.data.sources import Source

FORMAT, _FORMAT_KEY = 1, "molxlate ablation format"
LEDGER, RESULTS, POSITIONS = "ablation.json", "results.csv", "positions.csv"
RUNS, FEATURES = "runs", "features"  # folders
_BY_POSITION = ("reached", "wrong", "boundaries")


class Measurements:
    """What has been measured so far, and of which base config and data."""

    def __init__(self, folder: Path, earlier: Path | None, study: Study, source: Source) -> None:
        base = {**asdict(study.base), "weights": Path(study.base.weights).name, "seed": 0}
        self._terms = json.loads(
            json.dumps({**base, "test_size": study.test_size, **source.identity()})
        )
        self._folder, self._rows = folder, dict[str, dict[str, Any]]()
        if earlier:
            self._read(earlier)
        if (folder / LEDGER).exists():
            self._read(folder)
        elif taken := [
            name for name in (RESULTS, POSITIONS, RUNS, FEATURES) if (folder / name).exists()
        ]:
            raise ValueError(f"{folder} holds {taken[0]}, which is no study's: give a new folder")
        self._save()

    def has(self, arm: Arm) -> bool:
        return f"{arm.run} {arm.search}" in self._rows

    def add(self, arm: Arm, row: Mapping[str, Any]) -> None:
        self._rows[f"{arm.run} {arm.search}"] = dict(row)
        self._save()

    def write_tables(self, arms: Sequence[Arm]) -> int:
        """Gives the number of rows."""
        results, positions = [], []
        for arm in filter(self.has, arms):
            row = dict(self._rows[f"{arm.run} {arm.search}"])
            reached, wrong, boundaries = map(row.pop, _BY_POSITION)
            names = {"factor": arm.factor, "value": arm.value, "seed": arm.seed}
            is_baseline = arm.run.startswith("base-") and arm.search == "greedy"
            rounded = {name: round(number, 4) for name, number in row.items()}
            results.append({**names, "baseline": is_baseline, **rounded})
            positions += [
                {**names, "position": place, "reached": reached[place], "wrong": wrong[place]}
                | {"block": sum(place >= start for start in boundaries)}
                for place in range(len(reached))
            ]
        for name, rows in ((RESULTS, results), (POSITIONS, positions)) if results else ():
            with whole_file(self._folder / name, inputs=()) as file:
                writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
                writer.writeheader()
                writer.writerows(rows)
        return len(results)

    def _read(self, folder: Path) -> None:
        try:
            stored = json.loads((folder / LEDGER).read_bytes())
            version, terms, rows = stored[_FORMAT_KEY], stored["terms"], stored["rows"]
        except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{folder} holds no sound {LEDGER}: give a study's folder") from error
        if version > FORMAT:
            raise ValueError(f"{folder} was written by a newer molxlate: upgrade to go on with it")
        if not any(name.endswith(" refiner") for name in rows):  # so that one can be added
            terms = {name: terms[name] for name in terms if not name.startswith("refiner_")}
        if changed := [name for name in terms if terms[name] != self._terms.get(name)]:
            raise ValueError(
                f"{folder} is a study with other settings ({', '.join(changed)}): "
                "give the same ones, or a new folder"
            )
        self._rows |= rows

    def _save(self) -> None:
        with whole_file(self._folder / LEDGER, inputs=()) as file:
            json.dump({_FORMAT_KEY: FORMAT, "terms": self._terms, "rows": self._rows}, file)
