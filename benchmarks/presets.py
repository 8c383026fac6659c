"""The learning curves of `original` and `small`, each with the same minutes of training.

python benchmarks/presets.py RECORDS WORK [--minutes 5] > learning.csv

On a CPU, `original` gets a small batch and a short warm-up, or it would take only a few steps.
"""

import argparse
import sys
from pathlib import Path

import pandas as pd

from molxlate.translator.config import PRESETS
from molxlate.translator.train.run import train_translator

SMALL = PRESETS["small"].but(points=40, save_steps=100)
SIZE = "width", "heads", "encoder_layers", "decoder_layers", "dropout", "muon", "rate"
ORIGINAL = PRESETS["original"].but(
    batch_size=8, warmup_steps=30, length_buckets=1, average_last=0, rate=3e-4, save_steps=15
)
RUNS = {
    "original": ORIGINAL,
    "original at small's size": ORIGINAL.but(
        batch_size=16, save_steps=30, **{name: getattr(SMALL, name) for name in SIZE}
    ),
    "small": SMALL,
    "small, writing SMILES": SMALL.but(target="smiles", save_steps=150),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--precision", default="auto")
    given, tables = parser.parse_args(), []
    for number, (name, config) in enumerate(RUNS.items()):
        run = given.work / str(number)
        train_translator(
            given.records,
            run,
            config.but(validation_size=96, precision=given.precision),
            minutes=given.minutes,
            finish_in_time=True,
            cache=given.cache,
            report=lambda line: print(line, file=sys.stderr),
        )
        tables.append(pd.read_csv(run / "validation.csv").assign(run=name))
    columns = ["run", "step", "seconds", "distance", "exact"]
    pd.concat(tables)[columns].round(3).to_csv(sys.stdout, index=False)


if __name__ == "__main__":
    main()
