"""The one module that notebooks import.

Each name is imported on first use, so a notebook can choose its Keras backend after this import.
"""

from molxlate.lazy import lazy_exports

_HOMES = {
    "ImageError": "molxlate.images.picture",
    "Reading": "molxlate.result",
    "evaluate": "molxlate.batch.evaluation",
    "image_path": "molxlate.competition",
    "load_ink": "molxlate.images.loading",
    "predict": "molxlate.batch.prediction",
    "read": "molxlate.batch.reading",
    "read_many": "molxlate.batch.reading",
    "score": "molxlate.chem.scoring",
    "submit": "molxlate.batch.submission",
    "usable_cores": "molxlate.cores",
}

__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
