"""An ablation that is small enough for a notebook."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from molxlate.ablation.design import NOT_FOR_BRANCHES, Study
from molxlate.ablation.measurements import MEASUREMENTS, RUNS
from molxlate.ablation.runner import AblationSummary, ablate
from molxlate.nn import devices
from molxlate.notebook.records import find_records, training_data
from molxlate.notebook.runs import cold_preset, for_devices, warm_config
from molxlate.notebook.workspace import Workspace
from molxlate.translator.config import make_config
from molxlate.translator.folder import BUILTIN

_TEST_SIZE = 4000  # with three seeds, enough for intervals of about a point


def miniature_study(
    work: Workspace,
    name: str,
    factors: Mapping[str, Sequence[Any]],
    seeds: Sequence[int],
    steps: int | None = None,
    preset: str | None = None,
    **changes: Any,
) -> AblationSummary:
    """Branches of the shipped translator, or runs of a preset, scored on held-out images.

    A factor that no branch can change, such as `heads`, implies a preset. It goes on from the
    furthest ablation of this name.
    """
    steps = steps or (1000 if work.is_large else 20)
    settings: dict[str, Any] = {
        "steps": steps,
        "save_steps": steps,
        "warmup_steps": steps // 10 or 1,
        "cooldown": 1,
    }
    if any("refiner" in map(str, values) for values in factors.values()):
        settings["refiner_steps"] = steps
    if not {*factors, *changes}.isdisjoint(NOT_FOR_BRANCHES) and "start_from" not in changes:
        preset = preset or cold_preset(work)
    base = for_devices(
        make_config(preset, **settings | changes)
        if preset
        else warm_config(work, **settings | changes)
    )
    # A sample holds out more images, and a run of the user's own has trained on most of those.
    is_unseen = base.start_from in ("", BUILTIN)
    is_whole = devices.accelerator() != "cpu" and find_records(work)
    return ablate(
        training_data(work, sample=is_unseen and not is_whole),
        work.output / name,
        Study(base, factors, seeds, _TEST_SIZE),
        minutes=work.minutes_left,
        cache=work.scratch / "features",
        resume_from=max(work.earlier(f"{name}/{MEASUREMENTS}"), key=_progress, default=None),
    )


def _progress(folder: Path) -> tuple[int, int]:
    """The file of measurements only grows, so its size says how far an ablation has come."""
    return (folder / MEASUREMENTS).stat().st_size, len(list(folder.glob(f"{RUNS}/*")))
