"""Run Imago on each path that arrives on standard input, and write a molfile for each.

Usage: python imago_worker.py FOLDER. After each image it prints a line, to ask for the next.
"""

import sys
from contextlib import suppress
from pathlib import Path

from imago import Imago
from imago.imago_exception import ImagoException


def main() -> None:
    imago = Imago()
    for line in sys.stdin:
        image = Path(line.rstrip("\n"))
        with suppress(ImagoException):
            imago.load_image_from_file(image)
            imago.recognize()
            imago.save_molecule_to_file(Path(sys.argv[1], f"{image.stem}.mol"))
        print("done", flush=True)


if __name__ == "__main__":
    main()
