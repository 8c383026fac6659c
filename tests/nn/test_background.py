"""The host's work beside the steps. Events force each order: a loop that stalled would hang."""

import itertools
import threading
from contextlib import closing
from threading import Event
from unittest.mock import Mock

import pytest
import tiny_runs
from tiny_runs import PATIENCE, Tiny, batch, clock, log, plan

from molxlate.nn import checkpoint
from molxlate.nn.train import loop
from molxlate.nn.train.background import BATCHES_AHEAD, Background, ahead


def step_of(path):
    return checkpoint.load_header(path)["step"]


def train(run, plan, host_work, on_batch=lambda step: None):
    """`host_work` is given the number of its validation, and returns the distance."""

    def batches(first):
        for step in itertools.count(first):
            on_batch(step)
            yield batch(step)

    def validate():
        number = next(numbers)
        return lambda: {"distance": host_work(number)}

    numbers = itertools.count()
    return loop.train(Tiny(), batches, run, plan, {}, len, keep_best=True, validate=validate)


def test_a_few_batches_are_placed_unasked_and_the_source_is_closed():
    made, placed, closed = [], Event(), Event()

    def batches():
        try:
            for number in itertools.count():
                made.append(threading.current_thread())
                yield number
        finally:
            closed.set()

    def place(number):
        if number == BATCHES_AHEAD:
            placed.set()
        return -number

    source = batches()
    with closing(ahead(source, place)) as stream:
        assert next(stream) == 0
        assert placed.wait(PATIENCE)
    assert closed.is_set()
    here = [thread is threading.current_thread() for thread in made]
    assert here == [True] + [False] * BATCHES_AHEAD


def test_an_error_in_a_later_batch_waits_its_turn():
    stream = ahead([4, 2, 0, 1], lambda number: 4 // number)
    assert [next(stream), next(stream)] == [1, 2]
    with pytest.raises(ZeroDivisionError):
        next(stream)


def test_steps_go_on_during_the_hosts_validation_but_the_next_checkpoint_waits(tmp_path):
    asked, saved = {step: Event() for step in range(99)}, []

    def host_work(number):
        if number == 0:  # until the loop has taken the batch of its next checkpoint
            assert asked[19 + BATCHES_AHEAD].wait(PATIENCE)
            assert not asked[20 + BATCHES_AHEAD].wait(0.5)
        saved.append(step_of(tmp_path / loop.CHECKPOINT))
        return [1, 3, 2][number]

    assert train(tmp_path, plan(30, save_steps=10), host_work, lambda n: asked[n].set()) == 30
    assert saved == [10, 20, 30]
    assert [row["distance"] for row in log(tmp_path, "validation.csv")] == [1, 3, 2]
    assert step_of(tmp_path / loop.BEST) == 10


@pytest.mark.parametrize("steps", [10, 999])
def test_an_error_on_the_host_ends_the_run_and_the_next_call_validates_again(tmp_path, steps):
    with pytest.raises(ZeroDivisionError):
        train(tmp_path, plan(steps, save_steps=10), lambda number: 1 / number)
    assert step_of(tmp_path / loop.CHECKPOINT) == 10
    assert not (tmp_path / loop.BEST).exists()
    train(tmp_path, plan(10), lambda number: 7)
    assert [(r["step"], r["distance"]) for r in log(tmp_path, "validation.csv")] == [(10, 7)]


def test_nothing_is_written_after_a_checkpoint_that_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(loop.folder, "save", Mock(side_effect=OSError("the disk is full")))
    with pytest.raises(OSError, match="the disk is full"):
        train(tmp_path, plan(10, average_last=1), lambda number: 1)
    assert not list(tmp_path.glob("[!.]*"))


def test_ctrl_c_lets_the_checkpoint_in_hand_be_finished(tmp_path):
    pressed = Event()

    def on_batch(step):
        if step == 15:
            pressed.set()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, plan(save_steps=10), lambda number: pressed.wait(PATIENCE), on_batch)
    assert step_of(tmp_path / loop.BEST) == 10


def test_a_second_ctrl_c_drops_the_jobs_that_have_not_begun(monkeypatch):
    background, released = Background(), Event()
    background.submit(released.wait, PATIENCE)
    write = background.submit(print)
    monkeypatch.setattr(background, "wait", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        background.close()
    released.set()
    assert write.cancelled()


def test_the_hosts_validation_is_training_time_and_the_last_is_allowed_for(tmp_path):
    def host_work():
        clock.now += 6
        return {"distance": 1}

    timed = plan(999, save_steps=10, minutes=1)
    assert tiny_runs.train(tmp_path, timed, keep_best=True, validate=lambda: host_work) == 54
    assert log(tmp_path)[-1]["seconds"] == 54
