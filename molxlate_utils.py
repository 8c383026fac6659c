"""The one module that notebooks import.

Each name is imported on first use, so a notebook can choose its Keras backend after this import.
"""

from molxlate.lazy import lazy_exports

_HOMES = {
    "Drawing": "molxlate.synth.drawing",
    "Examples": "molxlate.reader.examples",
    "ImageError": "molxlate.images.picture",
    "Linker": "molxlate.reader.linker",
    "Networks": "molxlate.reader.network",
    "Plan": "molxlate.training.loop",
    "Reading": "molxlate.result",
    "Style": "molxlate.synth.styles",
    "UndrawableError": "molxlate.synth.molecules",
    "build_gauge": "molxlate.reader.network",
    "build_speller": "molxlate.reader.network",
    "build_spotter": "molxlate.reader.network",
    "draw": "molxlate.synth.styles",
    "evaluate": "molxlate.batch.evaluation",
    "export_reader": "molxlate.reader.export",
    "finetune_reader": "molxlate.finetuning.run",
    "image_path": "molxlate.competition",
    "load_ink": "molxlate.images.loading",
    "load_weights": "molxlate.reader.weights_file",
    "predict": "molxlate.batch.prediction",
    "read": "molxlate.batch.reading",
    "read_many": "molxlate.batch.reading",
    "score": "molxlate.chem.scoring",
    "submit": "molxlate.batch.submission",
    "synth": "molxlate.synth.dataset",
    "train_reader": "molxlate.reader.training",
    "usable_cores": "molxlate.cores",
    "wear": "molxlate.synth.styles",
}

__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
