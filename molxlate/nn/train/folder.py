"""A run's folder: who may write in it, its checkpoint, and going on from another one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from molxlate.io.locks import claimed_folder
from molxlate.io.outputs import copy_file, remove_drafts
from molxlate.io.versions import require_same_settings
from molxlate.nn import checkpoint
from molxlate.nn.best import BEST
from molxlate.nn.train.logs import LOG, TENSORBOARD, VALIDATION
from molxlate.nn.train.update import Saved, Update

CHECKPOINT = "checkpoint.npz"
SNAPSHOTS = "snapshots"
MARK = ".molxlate-run"  # logs and copied files may come before the first checkpoint
# What a kill during a save left behind in earlier versions.
_OLD_DRAFTS = [f"{name}.partial" for name in ("checkpoint", "best", "weights", "glance")]


class Progress(NamedTuple):
    step: int = 0
    seconds: float = 0  # of training, over all calls
    elapsed: float = 0  # the same with validation: the clock that a schedule may end by
    ended_plan: int = 0  # if a schedule ended here with the rate at zero, the steps that it planned


@contextmanager
def claimed_run(run: Path, inputs: Sequence[Path]) -> Iterator[None]:
    """Keep other processes from a folder that is a run, or is free to become one."""
    with claimed_folder(run, "training"):
        check_is_free(run, inputs)
        yield


@contextmanager
def locked(run: Path) -> Iterator[None]:
    """Keep other processes from the folder, mark it as a run, and clear what a kill left in it."""
    with claimed_folder(run, "training"):
        (run / MARK).touch()
        for folder in (run, run / SNAPSHOTS, run / TENSORBOARD):
            remove_drafts(folder)
        for path in (*map(run.joinpath, _OLD_DRAFTS), *(run / SNAPSHOTS).glob("*.partial")):
            path.unlink(missing_ok=True)
        yield


def check_is_free(run: Path, inputs: Sequence[Path]) -> None:
    """Refuse a folder that is not a run, and holds anything but `inputs`."""
    for log in (run / LOG, run / VALIDATION):
        if log.resolve() in map(Path.resolve, inputs):
            raise ValueError(f"{log} is an input, and a run writes there: give another folder")
    if not run.exists() or (run / CHECKPOINT).exists() or (run / MARK).exists():
        return
    expected = {path.resolve() for path in (*inputs, *map(run.joinpath, _OLD_DRAFTS))}
    for path in sorted(run.iterdir()):
        if path.resolve() not in expected and not path.name.startswith("."):
            raise ValueError(f"{run} is not a run, and holds {path.name}: give a new folder")


def snapshots(run: Path) -> list[Path]:
    """The weights of the last checkpoints, oldest first."""
    return sorted((run / SNAPSHOTS).glob(f"{'[0-9]' * 9}.npz"))


def diverged(step: int) -> FloatingPointError:
    return FloatingPointError(
        f"training diverged by step {step}, and was not saved: try a lower rate"
    )


def save(run: Path, saved: Saved, progress: Progress, identity: Mapping[str, Any]) -> None:
    arrays = {name: checkpoint.fetched(group) for name, group in saved.items()}
    if not all(np.isfinite(array).all() for group in arrays.values() for array in group.values()):
        raise diverged(progress.step)
    checkpoint.save(run / CHECKPOINT, progress._asdict() | {"identity": identity}, **arrays)


def resume(
    run: Path, earlier: Path | None, update: Update, identity: Mapping[str, Any], average_last: int
) -> Progress:
    """Restore the variables from `run`, or from the folder `earlier` if that got further."""
    if earlier and not (earlier / CHECKPOINT).is_file():
        raise ValueError(f"{earlier} holds no {CHECKPOINT}: give the folder of an earlier run")
    folders = [folder for folder in (run, earlier) if folder and (folder / CHECKPOINT).exists()]
    if not folders:
        if (run / BEST).exists():
            raise ValueError(f"{run} holds {BEST} but no {CHECKPOINT}: give a new folder")
        return Progress()
    progress = {folder: _progress(folder, identity) for folder in folders}
    source = max(folders, key=lambda folder: progress[folder].step)
    _restore(source / CHECKPOINT, update)
    if source != run:
        _adopt(source, run, average_last)
    return progress[source]


def _progress(folder: Path, identity: Mapping[str, Any]) -> Progress:
    header = checkpoint.load_header(folder / CHECKPOINT)
    require_same_settings(folder, identity, header.get("identity", {}))
    seconds = float(header.get("seconds", 0))
    elapsed = float(header.get("elapsed", seconds))
    return Progress(int(header["step"]), seconds, elapsed, int(header.get("ended_plan", 0)))


def _restore(path: Path, update: Update) -> None:
    stored, groups = checkpoint.load_header(path)["groups"], update.stored_variables()
    for name, variables in groups.items():
        if name in stored or name in ("model", "optimizer"):
            checkpoint.restore(path, name, variables)
        elif name == "ema":  # newly switched on, so it starts from the weights as they are
            checkpoint.assign(variables, checkpoint.values(groups["model"]))


def _adopt(source: Path, run: Path, average_last: int) -> None:
    """The checkpoint comes last, so that a copy cut short is made again."""
    for stale in snapshots(run):
        stale.unlink()
    files = [source / LOG, source / VALIDATION, *(source / TENSORBOARD).glob("events.out.*")]
    files += [*snapshots(source)[::-1][:average_last], source / BEST, source / CHECKPOINT]
    for path in filter(Path.is_file, files):
        copy_file(path, run / path.relative_to(source))
