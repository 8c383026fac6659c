"""Training in a notebook: devices, a config that suits them, and earlier runs to go on from."""

from pathlib import Path
from typing import Any

from molxlate.io.locks import claimed_folder
from molxlate.io.outputs import copy_files
from molxlate.nn import checkpoint, devices
from molxlate.nn.train.folder import CHECKPOINT
from molxlate.notebook.records import training_data
from molxlate.notebook.workspace import Workspace
from molxlate.reader.train.finetune.run import finetune_reader
from molxlate.reader.train.run import is_exported
from molxlate.translator.config import Config, make_config
from molxlate.translator.train.run import train_translator
from molxlate.translator.translator import Translator

TRANSLATOR, TUNED_READER = "translator", "tuned-reader"  # folders in the output

_BRIEF = "brief-translator"
_ROWS_A_DEVICE = 32  # base's 256 over a TPU's eight; a T4 has the same 16 GB as each of those
_CPU_BATCH = 16
_EXPORTING = (
    "The run has no ONNX files, which only TensorFlow with tf2onnx can write, so it cannot read "
    "yet. Run this notebook again with this output at hand, on a GPU or with DEVICE = 'any' on a "
    "CPU: a finished run goes straight to the export. Or give its folder to "
    "`molxlate export-reader`."
)


def check_devices(work: Workspace, wanted: str = "auto") -> None:
    """Show the devices, and stop unless they are those wanted: "tpu", "gpu", "any" or "auto".

    "auto" wants a TPU or a GPU for a large job on Kaggle or Colab, and otherwise takes any.
    """
    needed = ["tpu", "gpu"] if work.is_large and work.is_hosted else []
    choices = {"auto": needed, "any": [], "tpu": ["tpu"], "gpu": ["gpu"]}
    if wanted not in choices:
        raise ValueError(f"DEVICE must be one of {', '.join(choices)}, not {wanted!r}")
    print(f"Devices: {devices.describe_devices()}")
    if choices[wanted] and devices.accelerator() not in choices[wanted]:
        raise ValueError(
            f"this job wants a {' or '.join(map(str.upper, choices[wanted]))}, but "
            f"started on {devices.describe_devices()}: choose the accelerator and run it again, "
            'or set DEVICE = "any" to go on with what there is'
        )


def suited_config(work: Workspace, preset: str | None = None, **changes: Any) -> Config:
    """By default `base` for large data on an accelerator, `small` on a CPU, else a short `tiny`."""
    if preset is None and not work.is_large:
        return make_config("tiny", **{"steps": 500, "save_steps": 100, **changes})
    preset = preset or ("small" if devices.accelerator() == "cpu" else "base")
    if preset in ("base", "big"):
        changes = {"batch_size": _ROWS_A_DEVICE * devices.device_count(), **changes}
    return make_config(preset, **changes)


def furthest_run(work: Workspace, name: str) -> Path | None:
    """The run of this name that has taken most steps, in the output or among the inputs."""
    runs = work.earlier(f"{name}/{CHECKPOINT}")
    return max(runs, key=lambda run: checkpoint.load_header(run / CHECKPOINT)["step"], default=None)


def train_or_tune(
    work: Workspace, model: str, preset: str | None = None, name: str = "", **changes: Any
) -> Path:
    """Train the "translator" or fine-tune the "reader" in the time left, and give the run."""
    if model == "reader":
        return _tune_reader(work, name or TUNED_READER, changes)
    if model != TRANSLATOR:
        raise ValueError(f'MODEL must be "translator" or "reader", not {model!r}')
    name = name or TRANSLATOR
    config = suited_config(work, preset, **changes)
    summary = train_translator(
        training_data(work),
        work.output / name,
        config,
        minutes=work.minutes_left,
        resume_from=_earlier_input(work, name),
        cache=work.scratch / "features",
    )
    print(summary)
    return summary.run


def load_translator(run: Path, beams: int | None = None) -> Translator:
    """With small batches on a CPU, where large ones gain nothing."""
    on_cpu = devices.accelerator() == "cpu"
    return Translator(run, beams=beams, batch_size=_CPU_BATCH if on_cpu else None)


def find_translator(work: Workspace, name: str = TRANSLATOR) -> Path:
    """The furthest run of this name. If there is none, a tiny one is trained for a moment."""
    if run := furthest_run(work, name):
        print(f"Using the translator in {run}.")
        return run
    print(f"No run called {name} was found, so a tiny one, briefly trained, stands in for it.")
    return train_translator(
        training_data(work, sample=True),
        work.output / _BRIEF,  # kept, or a submission could not go on with the same weights
        make_config("tiny", steps=300, validation_size=0),
        resume_from=_earlier_input(work, _BRIEF),
        cache=work.scratch / "features",
        report=lambda _: None,
    ).run


def find_tuned_reader(work: Workspace, name: str = TUNED_READER) -> Path | None:
    """The furthest fine-tuned reader, if there is one and it can read."""
    run = furthest_run(work, name)
    if run and not is_exported(run):
        print(f"{run} is left out: it has no ONNX files. The train notebook says how to add them.")
        return None
    return run


def _earlier_input(work: Workspace, name: str) -> Path | None:
    run = furthest_run(work, name)
    return None if run == work.output / name else run


def _tune_reader(work: Workspace, name: str, changes: dict[str, Any]) -> Path:
    run = work.output / name
    sizes = {} if work.is_large else {"limit": 64, "steps": 40}
    options: dict[str, Any] = {"progress": work.is_large, **sizes, **changes}
    with claimed_folder(run, "training"):
        if earlier := _earlier_input(work, name):
            copy_files(earlier, run)
        print(finetune_reader(work.data, run, minutes=work.minutes_left, **options))
    if not is_exported(run):
        print(_EXPORTING)
    return run
