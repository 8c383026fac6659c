"""Time every feature through every interface, each beside a peer or a floor from the same run.

python benchmarks/speed.py DRAWINGS MOLECULES [--run RUN] [--only PART...] [--quick]

It prints a Markdown table. The ratio is our time over that of the peer or floor: lower is better.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from features import data, evaluate, notebook, read, search, train, web
from features.inputs import Inputs
from features.rows import Row
from molxlate.parallel.cores import usable_cores

# Those that bring TensorFlow into this process come last.
PARTS = {
    "read": read.read,
    "read_many": read.read_many,
    "predict": read.predict,
    "submit": read.submit,
    "notebook": notebook.notebook,
    "app": web.app,
    "workbench": web.workbench,
    "report": web.report,
    "evaluate": evaluate.evaluate,
    "synth": data.synth,
    "preprocess": data.preprocess,
    "translate": read.translate,
    "train-reader": train.reader,
    "train": train.translator,
    "decode": search.decode,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("drawings", type=Path, metavar="DRAWINGS", help="a folder of upright PNGs")
    parser.add_argument("molecules", type=Path, metavar="MOLECULES", help="a list of SMILES")
    parser.add_argument("--run", type=Path, help="a trained translator, for the part `translate`")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART")
    parser.add_argument("--quick", action="store_true", help="small sizes, to try the script")
    options = parser.parse_args()

    began = time.monotonic()
    print(f"{usable_cores()} cores\n\n{Row.header()}", flush=True)
    with TemporaryDirectory() as scratch:
        inputs = Inputs(
            options.drawings, options.molecules, options.run, Path(scratch), options.quick
        )
        for name in filter(options.only.__contains__, PARTS):
            for row in PARTS[name](inputs):
                print(row, flush=True)
    print(f"\n{(time.monotonic() - began) / 60:.1f} minutes in all")


if __name__ == "__main__":
    main()
