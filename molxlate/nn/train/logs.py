"""What a run has measured: in CSV files, in TensorBoard's event files, and as lines of text."""

import csv
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter

from molxlate.io.outputs import whole_file

LOG = "log.csv"
VALIDATION = "validation.csv"
TENSORBOARD = "tensorboard"
Row = Mapping[str, Any]


class Logs:
    """Goes on after `step`. Later rows are of steps that an interruption lost, and are dropped."""

    def __init__(self, run: Path, step: int, report: Callable[[str], None]) -> None:
        self._run, self._step, self._report = run, step, report
        self._training, self._validation = _Table(run / LOG, step), _Table(run / VALIDATION, step)
        self._events: RecordWriter | None = None

    def training(self, step: int, seconds: float, measures: Mapping[str, float]) -> None:
        row = {"step": step, "seconds": seconds, **measures}
        self._training.append(row)
        self._plot("train", step, measures)
        self._report(_line(row))

    def validation(
        self, step: int, seconds: float, weights: str, measures: Mapping[str, float]
    ) -> None:
        self._validation.append({"step": step, "seconds": seconds, "weights": weights, **measures})
        self._plot(f"validation_{weights}", step, measures)
        self._report(f"validation of the {weights} weights: {_line({'step': step, **measures})}")

    def has_validation(self, step: int, weights: str) -> bool:
        return any((int(r["step"]), r["weights"]) == (step, weights) for r in self._validation.rows)

    def close(self) -> None:
        if self._events:
            self._events.close()

    def _plot(self, section: str, step: int, measures: Mapping[str, float]) -> None:
        self._events = self._events or self._open_events()
        event = Event(wall_time=time.time(), step=step)
        for name, value in measures.items():
            event.summary.value.add(tag=f"{section}/{name}", simple_value=value)
        self._events.write(event.SerializeToString())
        self._events.flush()

    def _open_events(self) -> RecordWriter:
        # Files are read in the order of their names, which TensorBoard's own give only by seconds.
        path = self._run / TENSORBOARD / f"events.out.tfevents.{time.time_ns()}"
        path.parent.mkdir(exist_ok=True)
        writer = RecordWriter(path.open("wb"))
        restart = SessionLog(status=SessionLog.START)  # TensorBoard drops the lost steps
        for fields in ({"file_version": "brain.Event:2"}, {"session_log": restart}):
            event = Event(wall_time=time.time(), step=self._step + 1, **fields)
            writer.write(event.SerializeToString())
        return writer


class _Table:
    """A CSV file that grows by rows, and by columns if a later call measures more."""

    def __init__(self, path: Path, last_step: int) -> None:
        self._path, self._columns, self.rows = path, list[str](), list[Row]()
        if path.exists():
            # What follows the last newline is a row cut short.
            reader = csv.DictReader(path.read_text(encoding="utf-8").split("\n")[:-1])
            self.rows = [row for row in reader if int(row["step"]) <= last_step]
            self._rewrite(list(self.rows[0]) if self.rows else [])

    def append(self, row: Row) -> None:
        if new := [name for name in row if name not in self._columns]:
            self._rewrite([*self._columns, *new])
        with self._path.open("a", newline="", encoding="utf-8") as file:
            csv.DictWriter(file, self._columns).writerow(row)
        self.rows.append(row)

    def _rewrite(self, columns: Sequence[str]) -> None:
        self._columns = list(columns)
        with whole_file(self._path) as file:
            writer = csv.DictWriter(file, columns)
            writer.writeheader()
            writer.writerows(self.rows)


def _line(row: Row) -> str:
    return "  ".join(f"{name} {row[name]:{'d' if name == 'step' else '.4g'}}" for name in row)
