"""An ablation that is small enough for a notebook."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from molxlate.ablation.design import Study
from molxlate.ablation.measurements import MEASUREMENTS, RUNS
from molxlate.ablation.runner import AblationSummary, ablate
from molxlate.notebook.records import training_data
from molxlate.notebook.workspace import Workspace
from molxlate.translator.config import make_config


def miniature_study(
    work: Workspace,
    name: str,
    factors: Mapping[str, Sequence[Any]],
    seeds: Sequence[int],
    steps: int | None = None,
) -> AblationSummary:
    """The tiny preset on a data sample, going on from the furthest ablation of this name."""
    steps = steps or (3000 if work.is_large else 200)
    design = Study(make_config("tiny", steps=steps, save_steps=steps), factors, seeds)
    return ablate(
        training_data(work, sample=True),
        work.output / name,
        design,
        minutes=work.minutes_left,
        resume_from=max(work.earlier(f"{name}/{MEASUREMENTS}"), key=_progress, default=None),
    )


def _progress(folder: Path) -> tuple[int, int]:
    """The file of measurements only grows, so its size says how far an ablation has come."""
    return (folder / MEASUREMENTS).stat().st_size, len(list(folder.glob(f"{RUNS}/*")))
