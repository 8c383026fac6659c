"""The studies' notebooks, executed from the top with the least of settings."""

import pytest
from run import execute
from test_notebook_runs import printed

from molxlate.studies.match.config import MINILM

LEAST = {
    "embed": {"CHANGES": {"width": 8, "tokens": 300, "epochs": 1, "max_tokens": 16}},
    "match": {"CHANGES": {"epochs": 1, "orders": 1}, "ENCODER": MINILM, "DRAWINGS": 60},
    "ask": {"CHANGES": {"width": 8, "episodes": 1, "epochs": 1}, "DRAWINGS": 8},
}


@pytest.mark.parametrize(
    ("name", "last_words"),
    [("embed", "by Morgan fingerprint"), ("match", "which is right"), ("ask", "How many rings")],
)
def test_it_runs_to_its_end(name, last_words, tmp_path):
    assert last_words in printed(execute(name, tmp_path, **LEAST[name]))
