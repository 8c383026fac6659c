"""Turn a drawing of a molecule into its InChI: `molxlate.read("caffeine.png").inchi`."""

from typing import TYPE_CHECKING

from molxlate.core.lazy import lazy_exports
from molxlate.core.telemetry import disable_telemetry
from molxlate.core.version import __version__ as __version__

# Here, because every worker and notebook imports the package before any library that it uses.
disable_telemetry()

__all__ = [
    "Document",
    "ImageError",
    "Reading",
    "evaluate",
    "extract",
    "extract_files",
    "predict",
    "read",
    "read_many",
    "report",
    "serve",
    "submit",
]

if TYPE_CHECKING:
    from molxlate.api.evaluate import evaluate
    from molxlate.api.extract import extract, extract_files
    from molxlate.api.predict import predict
    from molxlate.api.read import read, read_many
    from molxlate.api.submit import submit
    from molxlate.app.report import report
    from molxlate.app.server import serve
    from molxlate.core.errors import ImageError
    from molxlate.results.document import Document
    from molxlate.results.reading import Reading
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "Document": "molxlate.results.document",
            "ImageError": "molxlate.core.errors",
            "Reading": "molxlate.results.reading",
            "evaluate": "molxlate.api.evaluate",
            "extract": "molxlate.api.extract",
            "extract_files": "molxlate.api.extract",
            "predict": "molxlate.api.predict",
            "read": "molxlate.api.read",
            "read_many": "molxlate.api.read",
            "report": "molxlate.app.report",
            "serve": "molxlate.app.server",
            "submit": "molxlate.api.submit",
        },
    )


def __dir__() -> list[str]:
    return [*globals(), *__all__]
