"""`builtin:translator`."""

import pytest
from typer.testing import CliRunner

import molxlate
from molxlate.cli.main import app
from molxlate.notebook.molecules import draw_png, example_drugs
from molxlate.translator.folder import SHIPPED


def test_it_reads_most_drawings_of_drug_sized_molecules():
    pngs, inchis = zip(*map(draw_png, example_drugs(8)), strict=True)
    readings = molxlate.read_many(pngs, model="builtin:translator", min_confidence=0)
    assert sum(reading.inchi == inchi for reading, inchi in zip(readings, inchis, strict=True)) >= 6


def test_it_is_within_ten_megabytes():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 10e6


def test_another_builtin_or_a_document_is_refused_by_name():
    result = CliRunner().invoke(app, ["predict", "--model", "builtin:reader", "a.png"])
    assert "there is no builtin:reader: give builtin:translator" in result.output
    with pytest.raises(ValueError, match="documents need a reader"):
        molxlate.extract("examples/paper.pdf", model="builtin:translator")
