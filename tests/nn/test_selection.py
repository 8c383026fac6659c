"""Validation, the best weights, and the logs of both."""

import shutil

import numpy as np
import pytest
import tiny_runs
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tiny_runs import Tiny, clock, flat, log, plan, stored

from molxlate.nn import checkpoint
from molxlate.nn.best import BEST, load_best
from molxlate.nn.train import loop
from molxlate.nn.train.folder import CHECKPOINT, snapshots

AVERAGED = plan(40, save_steps=10, ema=0.9, average_last=2)


def train(run, plan, distances, takes=0, **options):
    """Validation gives these distances in turn. Returns the result, and the weights it saw."""
    model, distances, seen = Tiny(), iter(distances), []

    def validate():
        clock.now += takes
        seen.append(flat(v.numpy() for v in model.variables))
        if (distance := next(distances)) is None:
            raise KeyboardInterrupt
        return {"distance": distance, "exact": 0.5}

    options |= {"model": model, "keep_best": True, "validate": validate}
    return tiny_runs.train(run, plan, **options), seen


def best(run):
    header = checkpoint.load_header(run / BEST)
    return header["step"], header["weights"]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    run = tmp_path_factory.mktemp("whole")
    return run, train(run, AVERAGED, [np.nan, 2, 2, 3, 4], takes=100)[1]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    run = tmp_path_factory.mktemp("plain")
    tiny_runs.train(run, plan(40, save_steps=10, average_last=2), keep_best=True)
    return run


def test_the_least_distance_wins_and_a_tie_goes_to_the_later(whole):
    (run, seen), model = whole, Tiny()
    header = load_best(model, run)
    assert (header["step"], header["weights"]) == (30, "ema")
    assert header["measures"] == {"distance": 2, "exact": 0.5}
    np.testing.assert_array_equal(flat(v.numpy() for v in model.variables), seen[2])


def test_validation_sees_the_moving_average_and_then_the_mean_of_the_last(whole):
    run, seen = whole
    trainable = flat(np.full(tuple(v.shape), v.trainable) for v in Tiny().variables)
    np.testing.assert_array_equal(seen[3][trainable], stored(run / CHECKPOINT, "ema"))
    assert [int(path.stem) for path in snapshots(run)] == [30, 40]
    np.testing.assert_allclose(seen[4], np.mean([*map(stored, snapshots(run))], 0), atol=1e-6)


def test_validating_leaves_the_training_weights_alone(whole, plain):
    np.testing.assert_array_equal(stored(whole[0] / CHECKPOINT), stored(plain / CHECKPOINT))


def test_without_validation_the_newest_candidate_is_the_best(plain):
    assert best(plain) == (40, "average")
    assert not (plain / "validation.csv").exists()


def test_validation_is_logged_and_is_not_training_time(whole):
    rows = [(r["step"], r["seconds"], r["weights"]) for r in log(whole[0], "validation.csv")]
    assert rows == [*((n, n, "ema") for n in (10, 20, 30, 40)), (40, 40, "average")]
    board = EventAccumulator(str(whole[0] / "tensorboard")).Reload()
    assert [event.value for event in board.Scalars("validation_ema/distance")][1:] == [2, 2, 3]
    losses = [row["loss"] for row in log(whole[0])]
    assert [event.value for event in board.Scalars("train/loss")] == pytest.approx(losses)


@pytest.mark.parametrize("finish_in_time", [False, True])
def test_the_time_budget_includes_validation(tmp_path, finish_in_time):
    timed, start = plan(999, save_steps=10, minutes=1, finish_in_time=finish_in_time), clock.now
    assert train(tmp_path, timed, [1] * 4, takes=6)[0] == 36
    assert clock.now - start == 60
    if finish_in_time:
        assert log(tmp_path)[-1]["rate"] == pytest.approx(0.1 / 60)
        assert train(tmp_path, timed, []) == (36, [])


def test_a_cut_before_the_best_is_written_heals_even_in_a_finished_run(whole, tmp_path):
    assert train(tmp_path, AVERAGED, [5, 2, 3, None])[0] == "KeyboardInterrupt()"
    assert best(tmp_path) == (20, "ema")
    assert train(tmp_path, AVERAGED, [4, None])[0] == "KeyboardInterrupt()"
    assert best(tmp_path) == (20, "ema")  # its score was remembered
    assert train(tmp_path, AVERAGED, [1])[0] == 40
    assert best(tmp_path) == (40, "average")
    np.testing.assert_array_equal(stored(tmp_path / BEST), whole[1][4])
    assert train(tmp_path, AVERAGED, []) == (40, [])


def test_a_non_finite_loss_stops_at_once_and_replaces_nothing(whole, tmp_path):
    run, start = shutil.copytree(whole[0], tmp_path / "run"), clock.now
    longer = plan(999, save_steps=100, ema=0.9)
    assert "diverged by step 43" in train(run, longer, [0], poison_at=42)[0]
    assert clock.now - start == 4
    for name in (CHECKPOINT, BEST):
        assert (run / name).read_bytes() == (whole[0] / name).read_bytes()


def test_the_moving_average_may_be_switched_on_or_off(whole, plain, tmp_path):
    on, off = shutil.copytree(plain, tmp_path / "on"), shutil.copytree(whole[0], tmp_path / "off")
    seen = train(on, plan(41, ema=0.9), [2, 1])[1]
    np.testing.assert_array_equal(seen[0], stored(plain / CHECKPOINT))
    assert best(on) == (41, "ema")
    train(off, plan(41), [2, 1])
    assert best(off) == (41, "latest")


def test_validation_without_a_distance_chooses_nothing(whole, tmp_path):
    run = shutil.copytree(whole[0], tmp_path / "run")
    tiny_runs.train(run, plan(41), keep_best=True, validate=lambda: {"pearson": 0.5})
    assert best(run) == (41, "latest")


def test_mistakes_are_named(whole, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"holds no best\.npz"):
        load_best(Tiny(), tmp_path)
    with pytest.raises(ValueError, match="another shape"):
        load_best(Tiny(3), whole[0])
    assert "keep_best=True" in tiny_runs.train(tmp_path, AVERAGED)
    run = shutil.copytree(whole[0], tmp_path / "run")
    (run / CHECKPOINT).unlink()
    assert "give a new folder" in train(run, AVERAGED, [])[0]


def test_any_iterator_of_batches_of_several_shapes_will_do(tmp_path):
    batches = [{"x": np.ones((n, 3), "float32"), "y": np.ones(n, "float32")} for n in (2, 4, 2)]
    with pytest.raises(ValueError, match="ran out at step 3"):
        loop.train(Tiny(), lambda step: iter(batches), tmp_path, plan(4), {})
