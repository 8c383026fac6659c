"""Calls that end a run early. Every step takes a second, and `steps` is out of reach."""

from dataclasses import replace

import numpy as np
import pytest
from tiny_runs import log, train

from molxlate.nn.train.plan import Plan

FAR = Plan(10**4, 0.1, warmup_steps=5, log_seconds=0, save_steps=10, minutes=0.5)


def rates(run):
    return np.array([row["rate"] for row in log(run)])


@pytest.mark.parametrize(("decay", "cooling"), [("linear", 30), ("inverse_sqrt", 12)])
def test_a_last_leg_cools_to_zero_in_its_minutes_and_ends_the_run(tmp_path, decay, cooling):
    plan = replace(FAR, decay=decay)
    last = replace(plan, last_leg=True)
    assert [train(tmp_path, call) for call in (plan, last, last)] == [30, 60, 60]
    shares = rates(tmp_path) / [plan.rate(step, 0) for step in range(60)]
    expected = np.minimum(1, np.arange(30, 0, -1) / cooling)
    np.testing.assert_allclose(shares[30:], expected, rtol=0.01)


def test_an_interrupted_last_leg_goes_on_cooling(tmp_path):
    last = replace(FAR, decay="inverse_sqrt", cooldown=0.5, last_leg=True)
    assert train(tmp_path, last, interrupt_at=25) == "KeyboardInterrupt()"
    assert train(tmp_path, last) == 50  # from the checkpoint at step 20
    shares = rates(tmp_path) / [replace(FAR, decay=last.decay).rate(n, 0) for n in range(50)]
    assert shares[19] == pytest.approx(11 / 15)
    np.testing.assert_allclose(shares[20:], np.arange(30, 0, -1) / 30 * shares[19], rtol=1e-5)


def test_a_run_that_ended_hot_takes_a_last_leg_and_one_that_ended_cold_trains_on_without(tmp_path):
    hot = replace(FAR, steps=10, decay="inverse_sqrt")
    calls = hot, replace(hot, steps=20, last_leg=True), replace(hot, steps=30)
    assert [train(tmp_path, call) for call in calls] == [10, 20, 30]


def test_a_run_that_ended_cold_takes_a_last_leg_at_its_full_rate_if_given_more_steps(tmp_path):
    cold = replace(FAR, steps=10, decay="inverse_sqrt", cooldown=0.5)
    more = replace(cold, steps=30, last_leg=True)
    assert [train(tmp_path, call) for call in (cold, more, more)] == [10, 30, 30]
    assert rates(tmp_path)[10] == pytest.approx(replace(cold, cooldown=0).rate(10, 0))
