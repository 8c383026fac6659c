import pytest

from molxlate.nn.config import check_names


@pytest.mark.parametrize(("typed", "meant"), [("step", "steps"), ("learning_rate", "rate")])
def test_a_wrong_name_suggests_the_right_one(typed, meant):
    with pytest.raises(ValueError, match=f"did you mean {meant}"):
        check_names([typed], ["steps", "rate", "width"])
