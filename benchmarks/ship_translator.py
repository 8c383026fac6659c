"""Put a run's best weights, at half precision, where `builtin:translator` is looked for.

python benchmarks/ship_translator.py RUN [FOLDER]

The reader's trunk takes any canvas and any number of points, so it ships with more of both than it
was trained on, and with the newest preparation that is compatible.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from molxlate.nn import checkpoint
from molxlate.nn.best import BEST
from molxlate.nn.names import named_variables
from molxlate.translator.folder import SHIPPED
from molxlate.translator.networks.build import load_network
from molxlate.translator.preparation import LATEST, require_same_preparation

CANVAS, POINTS = (256, 480), 56


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("folder", type=Path, nargs="?", default=SHIPPED)
    given = parser.parse_args()
    network, spec = load_network(given.run)
    require_same_preparation(given.run, LATEST, spec.preparation)
    header = checkpoint.load_header(given.run / BEST)
    weights = checkpoint.values(named_variables(network))
    halved = {name: w.astype(np.float16) if w.ndim > 1 else w for name, w in weights.items()}
    config = spec.config.but(points=POINTS, steps=header["step"], precision="auto")
    given.folder.mkdir(parents=True, exist_ok=True)
    replace(spec, config=config, image_size=CANVAS, preparation=LATEST).save(given.folder)
    kept = {name: header[name] for name in ("step", "seconds", "weights", "measures")}
    checkpoint.save(given.folder / BEST, kept, model=halved)


if __name__ == "__main__":
    main()
