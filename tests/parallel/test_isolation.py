import os

from molxlate.chem.scores import score
from molxlate.parallel.isolation import Isolated


def test_an_item_that_ends_its_worker_costs_only_itself():
    def double(number):
        return os._exit(1) if number == 2 else 2 * number

    workers = Isolated(2)
    assert workers.map(double, range(4)) == [0, 2, None, 6]
    assert workers.map(double, []) == []


def test_a_prediction_that_crashes_the_inchi_parser_is_scored_as_invalid(monkeypatch):
    monkeypatch.setattr(
        "molxlate.chem.scores.is_valid", lambda text: text == "sound" or os._exit(1)
    )
    assert (
        score([("sound", "InChI=1S/CH4/h1H4"), ("fatal", "InChI=1S/CH4/h1H4")]).valid.value == 0.5
    )
