"""Opening a model, a run or a config executes nothing, and training writes over no input."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import molxlate
from molxlate.cli.main import app
from molxlate.nn import checkpoint
from molxlate.parallel.cores import ONE_THREAD_ENVIRONMENT
from molxlate.reader.folder import SHIPPED
from molxlate.synth import stream

CAFFEINE = Path(__file__).parents[2] / "examples" / "caffeine.png"


class Trap:
    """Leaves a file when it is unpickled."""

    def __reduce__(self):
        return Path.touch, (Path("sprung").absolute(),)


@pytest.fixture(autouse=True)
def nothing_is_executed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pickle.loads(pickle.dumps(Trap()))
    Path("sprung").unlink()
    yield
    assert not Path("sprung").exists()


def run(command):
    runner = CliRunner(env=ONE_THREAD_ENVIRONMENT)
    return runner.invoke(app, command.split(), catch_exceptions=False)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("member", ["header", "model/0", "truths", None])
@pytest.mark.parametrize("load", [checkpoint.load, stream._load])
def test_arrays_are_never_unpickled(load, member):
    """Checkpoints, snapshots and both models' weights all open through `checkpoint.load`."""
    header = '{"format": 1, "groups": {"model": 1}}'
    if member:
        np.savez("file.npz", **{"header": header, member: np.array([Trap()])})
    else:
        Path("file.npz").write_bytes(pickle.dumps(Trap()))
    with pytest.raises((ValueError, KeyError)):
        load(Path("file.npz"))


def test_a_readers_networks_are_never_unpickled():
    shutil.copytree(SHIPPED, "run")
    Path("run/spotter.onnx").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(ValueError, match="not a model that can be opened"):
        molxlate.read(CAFFEINE, model="run")


def test_a_config_cannot_call_python():
    Path("config.yml").write_text("steps: !!python/object/apply:os.mkdir [sprung]")
    result = run("train records run --config config.yml")
    assert (result.exit_code, "python/object" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("command", "theirs", "cause"),
    [
        ("train-reader run/log.csv run", "run/log.csv", "is an input"),
        ("train run/log.csv run", "run/log.csv", "is an input"),
        ("finetune data run", "run/molecules.smi", "is not a run"),
        ("finetune data run", "run/checkpoint.npz", "a run of another kind"),
        ("finetune data data", "data/labels.csv", "is not a run"),
        ("export-reader run", "run/spotter.onnx", "holds no weights.npz"),
    ],
)
def test_training_replaces_no_input_and_no_other_run(command, theirs, cause):
    Path(theirs).parent.mkdir(parents=True)
    Path(theirs).write_text("SMILES\nCCO\n")
    before = contents()
    result = run(command)
    assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr
    assert contents() == before
