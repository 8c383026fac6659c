"""An ablation's measurements: kept as they come, and written out as tables."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from molxlate.ablation.design import Arm, Study
from molxlate.io.digests import digest_files
from molxlate.io.outputs import whole_file
from molxlate.io.versions import StoredFormat, require_same_settings
from molxlate.reader.folder import SHIPPED
from molxlate.translator.config import Config
from molxlate.translator.data.sources import Source
from molxlate.translator.folder import run_folder
from molxlate.translator.preparation import PREPARATIONS
from molxlate.translator.spec import code_of_parts

FORMAT = StoredFormat("molxlate ablation format", 2)  # 2 has the distance of each image
MEASUREMENTS, RESULTS, POSITIONS = "ablation.json", "results.csv", "positions.csv"
DISTANCES = "distances.csv"
BY_IMAGE = ("distances", "drawings_distances")
RUNS, FEATURES = "runs", "features"  # folders
_TRUNK = "shipped reader"
_BY_POSITION = ("reached", "wrong", "boundaries")


class Measurements:
    """What has been measured so far, and of which base config and data."""

    def __init__(
        self, folder: Path, earlier: Path | None, design: Study, source: Source, drawings: str = ""
    ) -> None:
        """`drawings` is the digest of those that the runs are also to be scored on."""
        base = {**asdict(design.base), "weights": Path(design.base.weights).name, "seed": 0}
        base |= {"test_size": design.test_size, "preparation": source.preparation.base_version}
        del base["accumulate"]  # it changes with the devices, and the results do not
        if start := design.base.start_from:
            from molxlate.nn.best import BEST  # it loads Keras

            base["start_from"] = digest_files([run_folder(start) / BEST])
        self._code = {k: v for arm in design.arms() for k, v in code_of_parts(arm.config).items()}
        self._drawings = drawings
        self._settings = json.loads(json.dumps(base | source.identity()))  # as they are stored
        self._trunk = _trunk_digest(SHIPPED)
        self._folder, self._rows = folder, dict[str, dict[str, Any]]()
        if earlier:
            self._read(earlier)
        if (folder / MEASUREMENTS).exists():
            self._read(folder)
        elif taken := [
            name
            for name in (RESULTS, POSITIONS, DISTANCES, RUNS, FEATURES)
            if (folder / name).exists()
        ]:
            raise ValueError(
                f"{folder} holds {taken[0]}, which is no ablation's: give a new folder"
            )
        self._save()
        # Format 1 scored a missing answer otherwise, so its rows compare only with each other.
        has_newer = any("distances" in row for row in self._rows.values())
        self._takes_format_1 = not has_newer and all(map(self._is_stored, design.arms()))

    def has(self, arm: Arm) -> bool:
        return self._is_stored(arm) and (
            self._takes_format_1 or "distances" in self._rows[_key(arm)]
        )

    def add(self, arm: Arm, row: Mapping[str, Any]) -> None:
        self._rows[_key(arm)] = {**row, "drawings": self._drawings}
        self._save()

    def write_tables(self, arms: Sequence[Arm]) -> int:
        """Gives the number of rows."""
        results, positions, distances = [], [], []
        for arm in filter(self.has, arms):
            row = dict(self._rows[_key(arm)])
            reached, wrong, boundaries = map(row.pop, _BY_POSITION)
            names = {"factor": arm.factor, "value": arm.value, "seed": arm.seed}
            row.pop("drawings", None)
            distances.append(names | {n: " ".join(map(str, row.pop(n, ()))) for n in BY_IMAGE})
            is_baseline = arm.run.startswith("base-") and arm.search == "greedy"
            rounded = {name: round(number, 4) for name, number in row.items()}
            results.append({**names, "baseline": is_baseline, **rounded})
            positions += [
                {**names, "position": place, "reached": reached[place], "wrong": wrong[place]}
                | {"block": sum(place >= start for start in boundaries)}
                for place in range(len(reached))
            ]
        tables = {RESULTS: results, POSITIONS: positions, DISTANCES: distances}
        for name, rows in tables.items() if results else ():
            with whole_file(self._folder / name) as file:
                columns = list(dict.fromkeys(column for row in rows for column in row))
                writer = csv.DictWriter(file, columns, lineterminator="\n")
                writer.writeheader()
                writer.writerows(rows)
        return len(results)

    def require_same_trunk(self, configs: Iterable[Config]) -> None:
        """New runs would not compare with the earlier ones if the shipped reader has changed."""
        if any(c.encoder == "reader" and not (c.weights or c.start_from) for c in configs):
            wanted, found = {_TRUNK: _trunk_digest(SHIPPED)}, {_TRUNK: self._trunk}
            advice = "add runs with the molxlate that began it, or give a new folder"
            require_same_settings(self._folder, wanted, found, advice)

    def _is_stored(self, arm: Arm) -> bool:
        row = self._rows.get(_key(arm))
        return row is not None and self._drawings in ("", row.get("drawings"))

    def _read(self, folder: Path) -> None:
        if not (folder / MEASUREMENTS).is_file():
            raise ValueError(f"{folder} holds no {MEASUREMENTS}: give an ablation's folder")
        with FORMAT.read(folder / MEASUREMENTS) as stored:
            settings, rows = {"preparation": 1, **stored["terms"]}, dict(stored["rows"])
        if not any(name.endswith(" refiner") for name in rows):  # so that one can be added
            settings = {
                name: settings[name] for name in settings if not name.startswith("refiner_")
            }
        # Only the stored names are compared, so that a setting added by a later release passes.
        require_same_settings(folder, settings, self._settings)
        require_same_settings(folder, self._code, self._code | stored.get("code", {}))
        self._rows, self._code = self._rows | rows, self._code | stored.get("code", {})
        # Where none is stated, the shipped reader was the one that preparation 1 has a copy of.
        self._trunk = stored.get(_TRUNK) or _trunk_digest(PREPARATIONS[1].folder)

    def _save(self) -> None:
        stored = {
            "terms": self._settings,
            "code": self._code,
            _TRUNK: self._trunk,
            "rows": self._rows,
        }
        FORMAT.write(self._folder / MEASUREMENTS, stored)


def _key(arm: Arm) -> str:
    return f"{arm.run} {arm.search}"


def _trunk_digest(reader: Path) -> str:
    return digest_files([reader / "spotter.onnx", reader / "linker.onnx"])
