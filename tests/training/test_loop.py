import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from molxlate.training import checkpoint

BACKENDS = ("tensorflow", "jax")


def tiny_runs(backend, *arguments):
    """JAX is not asked for: it has to be chosen, because TensorFlow cannot be imported."""
    script = str(Path(__file__).with_name("tiny_runs.py"))
    environment = os.environ | {"KERAS_BACKEND": backend}
    code = f"import runpy; runpy.run_path({script!r})"
    if backend == "jax":
        del environment["KERAS_BACKEND"]
        code = f"import sys; sys.modules['tensorflow'] = None; {code}"
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module", params=BACKENDS)
def runs(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return tiny_runs(request.param, folder) | {"folder": folder, "expected": request.param}


def log(run):
    rows = csv.DictReader((run / "log.csv").read_text().splitlines())
    return [{name: float(value) for name, value in row.items()} for row in rows]


def state(run):
    _, groups = checkpoint.load(run / "checkpoint.npz")
    return np.concatenate([array.ravel() for group in groups.values() for array in group])


def test_the_backend_is_tensorflow_or_else_jax(runs):
    assert runs["backend"] == runs["expected"]


def test_it_learns(runs):
    rows = log(runs["folder"] / "whole")
    assert runs["whole"] == rows[-1]["step"] == 90
    assert rows[-1]["loss"] < 0.1 < rows[0]["loss"]  # the target's variance is 5


def test_resuming_equals_not_stopping(runs):
    assert (runs["interrupted"], runs["kept"], runs["resumed"]) == ("KeyboardInterrupt()", 40, 90)
    resumed, whole = runs["folder"] / "resumed", runs["folder"] / "whole"
    np.testing.assert_array_equal(state(resumed), state(whole))
    assert [row["step"] for row in log(resumed)] == list(range(10, 91, 10))


def test_a_time_budget_stops_each_call(runs):
    assert runs["budget"] == [15, 30]


def test_a_schedule_by_the_clock_spans_calls_and_stays_finished(runs):
    assert runs["timed"] == ["KeyboardInterrupt()", 60, 60]
    rates = [row["rate"] for row in log(runs["folder"] / "timed")]
    assert rates == pytest.approx([0.1 * (1 - second / 60) for second in range(9, 60, 10)])


def test_another_identity_or_model_is_refused(runs):
    assert "other settings (data)" in runs["identity"]
    assert "another shape" in runs["shape"]


def test_divergence_keeps_the_last_good_checkpoint(runs):
    assert "diverged by step 40" in runs["diverged"]
    assert np.isfinite(state(runs["folder"] / "diverged")).all()


def test_the_other_backend_goes_on_from_a_checkpoint(runs, tmp_path):
    (other,) = set(BACKENDS) - {runs["backend"]}
    assert tiny_runs(other, tmp_path, runs["folder"] / "budget") == 90
    np.testing.assert_allclose(
        state(tmp_path / "adopted"), state(runs["folder"] / "whole"), atol=1e-3
    )
