"""How long the device waits for the host while a translator trains, and a trace that shows why.

    python benchmarks/overlap.py RECORDS [--preset tiny] [--set NAME=VALUE] [--serial]

Open the trace at ui.perfetto.dev: it has a track for the device and one for each thread. `--serial`
does the host's work between the steps, to compare with. The share counts from the first step after
the first checkpoint, by when all is compiled, to the last step.

The device counts as busy from when work is handed to it until the host sees the result. That
includes the time that handing over takes, so the share is a lower bound.
"""

import argparse
import json
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any, NamedTuple
from unittest.mock import patch

from molxlate.nn import devices
from molxlate.nn.compiled import Compiled
from molxlate.nn.config import parse_settings
from molxlate.nn.train import loop
from molxlate.nn.train.background import Background, ahead
from molxlate.nn.train.feed import Batch
from molxlate.nn.train.steps import stepper
from molxlate.nn.train.update import Measures, Update
from molxlate.translator.config import make_config
from molxlate.translator.train.run import train_translator

DEVICE = "device"
SETTINGS = {"steps": 600, "save_steps": 100, "average_last": 2, "ema": 0.99}


class Span(NamedTuple):
    start: float
    end: float
    name: str
    track: str


class Trace:
    def __init__(self) -> None:
        self._spans: list[Span] = []

    def add(self, name: str, start: float, track: str = "") -> None:
        track = track or threading.current_thread().name
        self._spans.append(Span(start, time.perf_counter(), name, track))

    def timed(self, name: str, function: Callable[..., Any], track: str = "") -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            start = time.perf_counter()
            result = function(*arguments)
            self.add(name, start, track)
            return result

        return call

    def spans(self) -> Iterator[Span]:
        """The device takes up a piece of work only when the one before has ended."""
        free = 0.0
        for span in sorted(self._spans):
            if span.track == DEVICE:
                span = span._replace(start=max(span.start, free), end=max(span.end, free))
                free = span.end
            yield span

    def waiting(self, first_step: int) -> tuple[float, float]:
        """The seconds that the device waits from that step to the last, and those in all."""
        work = [span for span in self.spans() if span.track == DEVICE]
        steps = [span for span in work if span.name == "step"]
        start, end = steps[first_step].start, steps[-1].end
        busy = sum(span.end - span.start for span in work if start <= span.start < end)
        return end - start - busy, end - start

    def save(self, path: Path) -> None:
        """In Chrome's trace event format."""
        tracks = sorted({span.track for span in self._spans})
        events: list[dict[str, Any]] = [
            {"ph": "M", "name": "thread_name", "tid": number, "args": {"name": track}}
            for number, track in enumerate(tracks)
        ]
        for start, end, name, track in self.spans():
            times = {"ts": 1e6 * start, "dur": 1e6 * (end - start)}
            events.append({"ph": "X", "name": name, "tid": tracks.index(track), **times})
        path.write_text(json.dumps({"traceEvents": [event | {"pid": 0} for event in events]}))


@contextmanager
def traced(*, serial: bool) -> Iterator[Trace]:
    """Record the steps, the inference, the batches and the background's jobs of any training."""
    trace, watcher, submit = Trace(), ThreadPoolExecutor(1), Background.submit
    returns_early = devices.on_jax() or devices.accelerator() != "cpu"

    def watch(measures: Measures, start: float) -> None:
        float(measures["loss"])  # waits for the step
        trace.add("step", start, DEVICE)

    def traced_stepper(update: Update) -> Any:
        engine = stepper(update)

        def step(batch: Batch, rate: float, awp: bool) -> Measures:
            start = time.perf_counter()
            measures = engine.step(batch, rate, awp)
            if returns_early:
                watcher.submit(watch, measures, start)
            else:
                trace.add("step", start, DEVICE)
            return measures

        place = trace.timed("place a batch", engine.place)
        return SimpleNamespace(step=step, place=place, synchronise=engine.synchronise)

    def fetched(batches: Any) -> Iterator[Batch]:
        with closing(batches):
            yield from iter(trace.timed("make a batch", batches.__next__), None)

    def traced_ahead(batches: Iterable[Batch], place: Callable[[Batch], Batch]) -> Iterator[Batch]:
        stream = fetched(batches)
        return (place(batch) for batch in stream) if serial else ahead(stream, place)

    def traced_submit(background: Background, job: Callable[..., Any], *arguments: Any) -> Any:
        name = getattr(job, "__name__", "report").strip("_")
        future = submit(background, job if "lambda" in name else trace.timed(name, job), *arguments)
        if serial:
            future.result()
        return future

    with watcher, ExitStack() as stack:
        for owner, name, stand_in in (
            (loop, "stepper", traced_stepper),
            (loop, "ahead", traced_ahead),
            (Background, "submit", traced_submit),
            (Compiled, "__call__", trace.timed("inference", Compiled.__call__, DEVICE)),
        ):
            stack.enter_context(patch.object(owner, name, stand_in))
        yield trace


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("records", type=Path, help="from `molxlate preprocess`, or molecules")
    parser.add_argument("--preset", default="tiny")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--serial", action="store_true")
    parser.add_argument("--trace", type=Path, default=Path("overlap.json"))
    options = parser.parse_args()
    changes: dict[str, Any] = SETTINGS | parse_settings(options.set)
    config = make_config(options.preset, **changes)
    if config.steps <= 2 * config.save_steps or config.refiner_steps:
        parser.error("steps must be more than twice save_steps, and refiner_steps 0")

    with TemporaryDirectory() as folder, traced(serial=options.serial) as trace:
        train_translator(options.records, Path(folder, "run"), config, report=lambda _: None)
    trace.save(options.trace)
    waiting, seconds = trace.waiting(config.save_steps)
    print(
        f"{devices.describe_devices()} waits {waiting / seconds:.1%} of the time: {waiting:.2f} of "
        f"{seconds:.2f} s, over {config.steps - config.save_steps} steps. See {options.trace}"
    )


if __name__ == "__main__":
    main()
