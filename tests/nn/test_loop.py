import json
import os
import subprocess
import sys

import numpy as np
import pytest
import tiny_runs
from tiny_runs import log

from molxlate.nn import checkpoint


def on_jax(*arguments):
    """JAX is not asked for: it has to be chosen, because TensorFlow cannot be imported."""
    environment = os.environ | {"JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}
    del environment["KERAS_BACKEND"]
    code = (
        "import runpy, sys; sys.modules['tensorflow'] = None; "
        f"runpy.run_path({tiny_runs.__file__!r}, run_name='__main__')"
    )
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def both_backends(tmp_path_factory):
    """TensorFlow runs in this process, which has paid for importing it already."""
    here, there = tmp_path_factory.mktemp("tensorflow"), tmp_path_factory.mktemp("jax")
    tensorflow, jax = tiny_runs.every_way(here), on_jax(there, here)
    tensorflow |= tiny_runs.adopt(here, there)
    return {"tensorflow": tensorflow | {"folder": here}, "jax": jax | {"folder": there}}


@pytest.fixture(params=["tensorflow", "jax"])
def runs(request, both_backends):
    return both_backends[request.param] | {"expected": request.param}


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
    assert "diverged by step 21" in runs["diverged"]
    assert np.isfinite(state(runs["folder"] / "diverged")).all()


@pytest.mark.parametrize("part", ["checkpoint", "after_save", "validate", "snapshot", "best"])
def test_steps_go_on_while_saving_and_change_nothing_that_is_saved(runs, part):
    expected = tiny_runs.stored(runs["folder"] / "five steps" / "checkpoint.npz")
    np.testing.assert_array_equal(runs["overtaken"][part], expected)


@pytest.mark.parametrize(("first", "second"), [("tensorflow", "jax"), ("jax", "tensorflow")])
def test_the_other_backend_goes_on_from_a_checkpoint(both_backends, first, second):
    first, second = both_backends[first], both_backends[second]
    assert second["adopted"] == 90
    adopted, whole = second["folder"] / "adopted", first["folder"] / "whole"
    np.testing.assert_allclose(state(adopted), state(whole), atol=1e-3)
