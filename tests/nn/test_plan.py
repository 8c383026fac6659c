import pytest

from molxlate.nn.train.plan import Plan


def test_the_inverse_square_root_follows_a_linear_warm_up():
    plan = Plan(10_000, 2.0, warmup_steps=100, decay="inverse_sqrt")
    rates = [plan.rate(step - 1, 0) for step in (1, 50, 100, 400, 10_000)]
    assert rates == pytest.approx([0.02, 1, 2, 1, 0.2])


def test_a_cooldown_ends_at_zero_by_steps_or_by_the_clock():
    options = {"warmup_steps": 1, "decay": "inverse_sqrt", "minutes": 1, "finish_in_time": True}
    hot, cooled = Plan(1000, 1.0, **options), Plan(1000, 1.0, cooldown=0.2, **options)
    moments = [(800, 0), (900, 0), (1000, 0), (5, 48), (5, 57), (5, 70)]
    shares = [cooled.rate(*moment) / hot.rate(*moment) for moment in moments]
    assert shares == pytest.approx([1, 0.5, 0, 1, 0.25, 0])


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
    ],
)
def test_a_bad_value_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name.replace('_', ' ')} must be"):
        Plan(10, 0.1, **{name: value})
