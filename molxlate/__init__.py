"""Turn a drawing of a molecule into its InChI: `molxlate.read("caffeine.png").inchi`."""

from typing import TYPE_CHECKING

from molxlate.lazy import lazy_exports
from molxlate.telemetry import disable_telemetry

# Here, because every worker and notebook imports the package before any library that it uses.
disable_telemetry()

__version__ = "0.1.0"
__all__ = [
    "ImageError",
    "Reading",
    "evaluate",
    "predict",
    "read",
    "read_many",
    "report",
    "serve",
    "submit",
]

if TYPE_CHECKING:
    from molxlate.batch.evaluation import evaluate
    from molxlate.batch.prediction import predict
    from molxlate.batch.reading import read, read_many
    from molxlate.batch.submission import submit
    from molxlate.checking.reporting import report
    from molxlate.checking.serving import serve
    from molxlate.images.picture import ImageError
    from molxlate.result import Reading
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "ImageError": "molxlate.images.picture",
            "Reading": "molxlate.result",
            "evaluate": "molxlate.batch.evaluation",
            "predict": "molxlate.batch.prediction",
            "read": "molxlate.batch.reading",
            "read_many": "molxlate.batch.reading",
            "report": "molxlate.checking.reporting",
            "serve": "molxlate.checking.serving",
            "submit": "molxlate.batch.submission",
        },
    )


def __dir__() -> list[str]:
    return [*globals(), *__all__]
