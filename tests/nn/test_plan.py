from dataclasses import replace

import pytest

from molxlate.nn.train.plan import Leg, Plan


def test_the_inverse_square_root_follows_a_linear_warm_up():
    plan = Plan(10_000, 2.0, warmup_steps=100, decay="inverse_sqrt")
    rates = [plan.rate(step - 1, 0) for step in (1, 50, 100, 400, 10_000)]
    assert rates == pytest.approx([0.02, 1, 2, 1, 0.2])


HOT = Plan(1000, 1.0, warmup_steps=1, decay="inverse_sqrt")


def shares(plan, moments, *leg):
    return [plan.rate(*moment, *leg) / HOT.rate(*moment) for moment in moments]


@pytest.mark.parametrize(
    ("cooldown", "expected"), [(0, [1, 0.5, 0, 1, 0.25, 0]), (0.4, [0.5, 0.25, 0, 0.5, 0.125, 0])]
)
def test_finishing_in_time_ends_at_zero_by_steps_or_by_the_clock(cooldown, expected):
    plan = replace(HOT, cooldown=cooldown, minutes=1, finish_in_time=True)
    moments = [(800, 0), (900, 0), (1000, 0), (5, 48), (5, 57), (5, 70)]
    assert shares(plan, moments) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("before", "level", "expected"),
    [
        pytest.param(90, 1, [1, 1, 0.5, 0], id="a fifth of the whole run"),
        pytest.param(6000, 1, [1, 0.5, 0.25, 0], id="at most this leg"),
        pytest.param(90, 0.4, [0.4, 0.2, 0.1, 0], id="it was cooling already"),
    ],
)
def test_a_last_leg_cools_from_where_the_rate_stands(before, level, expected):
    plan, leg = replace(HOT, minutes=1, last_leg=True), Leg(100, before, level * HOT.rate(99, 0))
    moments = [(100 + second, before + second) for second in (0, 30, 45, 60)]
    assert shares(plan, moments, leg) == pytest.approx(expected)
    assert [plan.done(*moment, leg) >= 1 for moment in moments] == [False, False, False, True]


def test_a_last_leg_whose_steps_end_first_cools_by_them():
    plan, leg = replace(HOT, last_leg=True), Leg(900, 50, HOT.rate(899, 0))
    assert shares(plan, [(900, 50), (950, 51), (1000, 52)], leg) == pytest.approx([1, 0.5, 0])


def test_the_two_ways_to_end_in_time_exclude_each_other():
    with pytest.raises(ValueError, match="ask for one of them"):
        replace(HOT, minutes=1, finish_in_time=True, last_leg=True)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("decay", "cosine"),
        ("cooldown", 1.5),
        ("ema", 1),
        ("fgm", -1),
        ("awp", float("nan")),
        ("awp_start", 100),
        ("average_last", 2.5),
        ("save_steps", -1),
        ("accumulate", 0),
    ],
)
def test_a_bad_value_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name.replace('_', ' ')} must be"):
        Plan(10, 0.1, **{name: value})
