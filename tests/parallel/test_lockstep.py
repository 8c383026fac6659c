import numpy as np
import pytest

from molxlate.images.ink import to_ink
from molxlate.parallel.lockstep import in_lockstep, pause


def test_calls_take_turns_and_results_keep_their_order():
    steps = []

    def run(name):
        for stage in range(len(name)):
            steps.append(f"{name[0]}{stage}")
            pause()
        return name.upper()

    assert in_lockstep(run, ["aaa", "b", "cc"]) == ["AAA", "B", "CC"]
    assert steps == ["a0", "b0", "c0", "a1", "c1", "a2"]
    assert run("dd") == "DD"


@pytest.mark.parametrize(("side", "most"), [(100, 16), (1500, 1)])
def test_few_pictures_are_held_at_once_and_a_large_one_alone(side, most):
    held, peaks = set(), []

    def load(number):
        held.add(number)
        peaks.append(len(held))
        to_ink(np.eye(side, dtype=np.uint8) * 255)
        held.remove(number)
        return number

    assert in_lockstep(load, range(20)) == list(range(20))
    assert max(peaks) == most


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        in_lockstep(lambda number: pause() or 1 / number, [1, 0, 2])
