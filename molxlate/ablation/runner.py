"""Train and measure every run of an ablation, going on from whatever is already done."""

import math
import os
import shutil
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from molxlate.ablation.design import Study
from molxlate.ablation.drawings import Drawings
from molxlate.ablation.measurements import FEATURES, RESULTS, RUNS, Measurements
from molxlate.core.paths import StrPath
from molxlate.io.locks import claimed_folder
from molxlate.io.outputs import copy_files, remove_drafts
from molxlate.parallel.pool import each_in_workers
from molxlate.translator.config import Config
from molxlate.translator.data.sources import open_source
from molxlate.translator.folder import SPEC_FILE
from molxlate.translator.parts import REGISTRY, Registered


@dataclass(frozen=True)
class AblationSummary:
    folder: Path
    rows: int
    wanted: int

    @property
    def finished(self) -> bool:
        return self.rows == self.wanted

    def __str__(self) -> str:
        advice = "" if self.finished else "; time is up, so run it again to go on"
        return f"{self.folder / RESULTS} has {self.rows} of {self.wanted} rows{advice}"


def ablate(
    data: StrPath,
    folder: StrPath,
    study: Study | StrPath,
    *,
    drawings: StrPath | None = None,
    minutes: float = math.inf,
    workers: int = 1,
    resume_from: StrPath | None = None,
    cache: StrPath | None = None,
    report: Callable[[str], None] = print,
) -> AblationSummary:
    """Run an ablation on records or on a list of molecules, and write `results.csv` in `folder`.

    Every run is also scored on `drawings`, a folder of images with a labels.csv. Those, factors and
    seeds may be added later. On a CPU, `workers` runs can train at once, a core each. Nothing
    trains while a run is measured, so that speeds compare. `cache` is as in `train_translator`.
    """
    if not minutes > 0 or workers < 1:
        raise ValueError("minutes must be more than 0, and workers at least 1")
    deadline = time.time() + 60 * minutes
    data, folder = Path(data).absolute(), Path(folder).absolute()
    design = study if isinstance(study, Study) else Study.load(study)
    source, arms = open_source(data), design.arms()
    if not source.count("validation"):
        raise ValueError(
            f"{data} has no validation images to score on: preprocess with --validation"
        )
    earlier = Path(resume_from).absolute() if resume_from else None
    features = Path(cache).absolute() if cache else folder / FEATURES
    others = Drawings(Path(drawings), source, design.test_size) if drawings else None
    with claimed_folder(folder):
        measurements = Measurements(
            folder, earlier, design, source, others.digest if others else ""
        )
        remove_drafts(folder)
        if earlier:
            _carry_over(earlier / RUNS, folder / RUNS)
        configs = {arm.run: arm.config for arm in arms if not measurements.has(arm)}
        measurements.require_same_trunk(
            config
            for run, config in configs.items()
            if not (folder / RUNS / run / SPEC_FILE).exists()
        )
        job = partial(
            _train, data=data, folder=folder, earlier=earlier, cache=features, deadline=deadline
        )
        trained: Iterable[str] = filter(None, map(job, configs.items()))
        if workers > 1:  # all before any is timed
            own = {k: part for config in configs.values() for k, part in config.own_parts.items()}
            job = partial(_in_worker, job, own)
            trained = [*filter(None, each_in_workers(job, configs.items(), workers))]
        for run in trained:
            from molxlate.ablation.metrics import measure  # it loads Keras

            for arm in arms:
                if arm.run == run and not measurements.has(arm) and time.time() < deadline:
                    row = measure(
                        folder / RUNS / run, arm.search, source, design.test_size, others, features
                    )
                    measurements.add(arm, row)
                    scores = f"distance {row['distance']:.2f}, {row['exact']:.1%} exact"
                    report(f"{run}, {arm.search}: {scores}")
        summary = AblationSummary(folder, measurements.write_tables(arms), len(arms))
        if summary.finished and (folder / FEATURES).exists():
            shutil.rmtree(folder / FEATURES)
    return summary


def _carry_over(earlier: Path, runs: Path) -> None:
    """Copy the runs that only the earlier ablation has, so that this one can be resumed alone."""
    for run in earlier.glob("[!.]*/"):
        if not (runs / run.name).exists():
            draft = runs / ".copy"
            shutil.rmtree(draft, ignore_errors=True)
            copy_files(run, draft)
            if draft.exists():
                draft.rename(runs / run.name)


def _train(
    run: tuple[str, Config],
    data: Path,
    folder: Path,
    earlier: Path | None,
    cache: Path,
    deadline: float,
) -> str | None:
    """Gives the run's name if it is finished."""
    from molxlate.nn.train.folder import CHECKPOINT
    from molxlate.translator.train.run import train_translator

    name, config = run
    if (left := deadline - time.time()) <= 0:
        return None
    begun = earlier / RUNS / name if earlier else None
    summary = train_translator(
        data,
        folder / RUNS / name,
        config,
        minutes=left / 60,
        resume_from=begun if begun and (begun / CHECKPOINT).exists() else None,
        cache=cache,
        report=lambda _: None,  # each run has its own logs
    )
    return name if summary.finished else None


def _in_worker(
    job: Callable[[Any], str | None], own_parts: dict[str, Registered], run: Any
) -> str | None:
    REGISTRY.update(own_parts)
    os.environ.update(TF_NUM_INTRAOP_THREADS="1", TF_NUM_INTEROP_THREADS="1")
    return job(run)
