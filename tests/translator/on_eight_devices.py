"""A process has one backend, so test_translating.py runs this as a script: `ROOT NEW_RUN`."""

import sys
from pathlib import Path

import pytest

import molxlate
from molxlate.nn.devices import describe_devices
from molxlate.translator.spec import ModelSpec
from molxlate.translator.train.run import train_translator

if __name__ == "__main__":
    root, run = map(Path, sys.argv[1:])
    assert describe_devices() == "8 x CPU (JAX)"
    config = ModelSpec.load(root / "run").config.but(steps=260, refiner_steps=0, rate=1e-4)
    assert train_translator(root / "records", run, config, resume_from=root / "run").step == 260
    molxlate.submit(root / "data", run / "submission.csv", model=run)
    sys.exit(pytest.main([str(Path(__file__).with_name("test_decoding.py")), "-q", "-n0"]))
