"""The sample paper, and the notebook that reads it."""

import csv
from pathlib import Path

import pypdfium2
from run import execute
from test_notebook_runs import printed

from molxlate.notebook.paper import FIGURE, TABLE, write_example_paper
from pictures import inchi


def test_the_checkout_s_paper_is_the_one_that_is_made(tmp_path):
    def words(path):
        return pypdfium2.PdfDocument(path)[0].get_textpage().get_text_bounded().split()

    stored = Path(__file__).parents[2] / "examples" / "paper.pdf"
    assert words(write_example_paper(tmp_path / "paper.pdf")) == words(stored)
    assert {*FIGURE, *TABLE} < set(words(stored))
    assert stored.stat().st_size < 60_000


def test_it_gives_each_compound_its_number(tmp_path):
    text = printed(execute("extract", tmp_path, OUTPUT="s.csv"))
    assert "7 of 7 rows, 7 with pictures" in text
    assert "4 reactions, 3 of them from a general one" in text
    with (tmp_path / "molxlate-output" / "s.csv").open(encoding="utf-8") as file:
        found = [(row["label"], row["InChI"]) for row in csv.DictReader(file)]
    drawn = FIGURE | {label: smiles for label, (_, smiles) in TABLE.items()}
    assert found == [(label, inchi(smiles)) for label, smiles in drawn.items()]
