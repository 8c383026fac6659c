"""Training in a notebook: devices, a config that suits them, and earlier runs to go on from."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from molxlate.core.paths import StrPath
from molxlate.io.locks import claimed_folder
from molxlate.io.outputs import copy_files
from molxlate.nn import checkpoint, devices
from molxlate.nn.train.folder import CHECKPOINT
from molxlate.notebook.records import training_data
from molxlate.notebook.workspace import Workspace
from molxlate.reader.train.finetune.run import finetune_reader
from molxlate.reader.train.run import is_exported
from molxlate.translator.config import OF_THE_WEIGHTS, PRESETS, Config, make_config
from molxlate.translator.folder import BUILTIN, SHIPPED, is_translator, stored_settings
from molxlate.translator.networks.network import TranslatorNetwork
from molxlate.translator.train.run import train_translator
from molxlate.translator.translator import Translator

TRANSLATOR, TUNED_READER = "translator", "tuned-reader"  # folders in the output

_ROWS_A_DEVICE = 32  # base's 256 over a TPU's eight; a T4 has the same 16 GB as each of those
_CPU_BATCH = 16
# For the shipped translator to go on learning: from thousands of images, or from a few hundred.
_WARM = {"steps": 7000, "batch_size": 32, "warmup_steps": 200, "precision": "auto"}
_BRIEF = {
    "steps": 60,
    "batch_size": 16,
    "warmup_steps": 10,
    "rate": 2e-4,
    "save_steps": 20,
    "length_buckets": 1,
}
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


def suited_config(
    work: Workspace, preset: str | None = None, name: str = "", **changes: Any
) -> Config:
    """By default, the settings of the furthest run of this name, if there is one.

    Else it is `base` for large data on an accelerator, and otherwise a start from the shipped
    translator, unless a change rules that out. A batch stays the same on any devices: fewer of
    them take it in more parts.
    """
    run = furthest_run(work, name or TRANSLATOR)
    begun = stored_settings(run) if run and is_translator(run) else {}
    if preset or (changes.get("start_from") and not begun):
        kept = {"batch_size": begun["batch_size"]} if begun else {}
        config = make_config(preset, **kept | changes)
    elif begun:
        config = Config().but(**begun | {"accumulate": 1} | changes)
    elif cold_preset(work) == "base" or not changes.keys().isdisjoint(OF_THE_WEIGHTS):
        config = make_config(cold_preset(work), **changes)
    else:
        config = warm_config(work, **changes)
    return for_devices(config)


def cold_preset(work: Workspace) -> str:
    """The preset that suits the data and the devices, for a run that starts from nothing."""
    if not work.is_large:
        return "tiny"
    return "small" if devices.accelerator() == "cpu" else "base"


def warm_config(work: Workspace, **changes: Any) -> Config:
    """For a run that starts from the shipped translator."""
    settings: dict[str, Any] = {"start_from": BUILTIN, **_WARM, **({} if work.is_large else _BRIEF)}
    return make_config(**settings | changes)


def for_devices(config: Config) -> Config:
    """A large model's batch in as many parts as these devices need, unless it has parts already."""
    if config.accumulate > 1 or config.width < PRESETS["base"].width:
        return config
    rows = config.batch_size // devices.device_count()
    fitting = (n for n in range(1, rows + 1) if not rows % n and rows // n <= _ROWS_A_DEVICE)
    return config.but(accumulate=next(fitting, 1))


def furthest_run(work: Workspace, name: str) -> Path | None:
    """The run of this name that has taken most steps, in the output or among the inputs."""
    runs = work.earlier(f"{name}/{CHECKPOINT}")
    return max(runs, key=lambda run: checkpoint.load_header(run / CHECKPOINT)["step"], default=None)


def train_or_tune(
    work: Workspace,
    model: str,
    preset: str | None = None,
    name: str = "",
    *,
    network: TranslatorNetwork | None = None,
    mix: Mapping[StrPath, float] | None = None,
    last_leg: bool = False,
    **changes: Any,
) -> Path:
    """Train the "translator" or fine-tune the "reader" in the time left, and give the run.

    The translator is `network`, or else that of `suited_config`.
    """
    if model == "reader":
        return _tune_reader(work, name or TUNED_READER, changes)
    if model != TRANSLATOR:
        raise ValueError(f'MODEL must be "translator" or "reader", not {model!r}')
    if network and (preset or changes):
        raise ValueError("a network has its own settings: give those to `suited_config`")
    name = name or TRANSLATOR
    summary = train_translator(
        training_data(work),
        work.output / name,
        network or suited_config(work, preset, name, **changes),
        mix=mix,
        last_leg=last_leg,
        minutes=work.minutes_left,
        resume_from=_earlier_input(work, name),
        cache=work.scratch / "features",
    )
    print(summary)
    return summary.run


def load_translator(run: StrPath, beams: int | None = None) -> Translator:
    """With small batches on a CPU, where large ones gain nothing."""
    on_cpu = devices.accelerator() == "cpu"
    return Translator(run, beams=beams, batch_size=_CPU_BATCH if on_cpu else None)


def find_translator(work: Workspace, name: str = TRANSLATOR) -> Path:
    """The furthest run of this name, or else the shipped translator."""
    if name != BUILTIN and (run := furthest_run(work, name)):
        print(f"Using the translator in {run}.")
        return run
    print(
        "Using the shipped translator" + f", as no run is called {name}" * (name != BUILTIN) + "."
    )
    return SHIPPED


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
