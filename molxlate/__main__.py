"""The `molxlate` command, which is also `python -m molxlate`."""

import gc
import sys

from molxlate.core.streams import prepare_streams

_READER = "molxlate.images.loader molxlate.reader.reader"
_PRELOADS = {
    "predict": _READER,
    "submit": _READER,
    "extract": "molxlate.documents.files molxlate.documents.extraction",
}


def main() -> None:
    prepare_streams()
    if preload := _PRELOADS.get("".join(sys.argv[1:2])):
        from molxlate.parallel.supervisor import Worker, release_worker

        # It imports the reader on one core while the command starts on another.
        release_worker(Worker(preload))
    gc.disable()  # imports make much that stays, and no garbage
    from molxlate.cli.main import app

    gc.freeze()
    gc.enable()
    try:
        app(prog_name="molxlate")
    finally:
        gc.freeze()  # or Python would search all its modules for garbage as it exits


if __name__ == "__main__":
    main()
