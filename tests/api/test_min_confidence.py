"""An unsure guess gets no InChI, whichever model made it and whichever way it is asked for."""

import csv
import gzip
import json
import re
from base64 import b64decode
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from rdkit import Chem
from typer.testing import CliRunner

import molxlate
from fake_model import DECLINED, R_GROUP, FakeModel, alkane, png, save
from molxlate.api import models
from molxlate.app import server
from molxlate.app.rows import read_predictions
from molxlate.app.triage import triage
from molxlate.app.uploads import UploadReader
from molxlate.cli.main import app
from molxlate.io.journal import Journal
from molxlate.parallel.cores import ONE_THREAD_ENVIRONMENT
from molxlate.reader.folder import open_reader
from molxlate.results.model import BatchModel, Draft
from molxlate.results.reading import Candidate, Reading


class Unsure(FakeModel):
    """Its confidence is a tenth for each carbon."""

    def read(self, ink, options):
        reading = super().read(ink, options)
        if not reading.inchi:
            return reading
        guess = Candidate(reading.inchi, reading.smiles, len(reading.smiles) / 10)
        return replace(reading, confidence=guess.confidence, candidates=(guess,))


class Drafter:
    def read(self, ink, options):
        return Draft(**vars(Unsure(None).read(ink, options)))


class Inverter(BatchModel):
    """A second opinion that is sure just where the first was not."""

    batch_size, fingerprint = 2, "contrarian"

    def drafter(self, options):
        return Drafter

    def finish(self, drafts, options):
        return [Reading(d.inchi, d.smiles, confidence=1 - d.confidence) for d in drafts]


@pytest.fixture(autouse=True)
def drawings(tmp_path, monkeypatch):
    monkeypatch.setattr(models, "open_reader", Unsure)
    monkeypatch.chdir(tmp_path)
    for carbons in (4, 5, 9):
        save(Path(f"in/{carbons}.png"), carbons)


def run(command):
    return CliRunner(env=ONE_THREAD_ENVIRONMENT).invoke(app, command.split())


def inchis(path):
    with open(path, newline="") as file:
        return [row["InChI"] for row in csv.DictReader(file)]


def test_a_withheld_guess_loses_its_inchi_and_nothing_else():
    for withheld in (molxlate.read(png(4)), *molxlate.read_many([png(4)])):
        assert (withheld.inchi, withheld.smiles, withheld.confidence) == ("", "CCCC", 0.4)
        assert withheld.withheld
        assert "confidence below 0.5" in withheld.error
        assert replace(withheld, inchi=alkane(4), error="") == molxlate.read(
            png(4), min_confidence=0
        )


def test_other_errors_stay_as_they_are():
    readings = molxlate.read_many([png(R_GROUP), png(DECLINED)], min_confidence=1)
    causes = [("has an R group", False), ("no molecule found", False)]
    assert [(reading.error, reading.withheld) for reading in readings] == causes


@pytest.mark.parametrize(
    ("option", "answered"),
    [("", [5, 9]), ("--min-confidence 0", [4, 5, 9]), ("--min-confidence 0.9", [9])],
)
def test_the_command_sets_the_threshold(option, answered):
    result = run(f"predict in -o out.csv --no-accelerator {option}")
    assert inchis("out.csv") == [alkane(n) * (n in answered) for n in (4, 5, 9)]
    withheld = 3 - len(answered)
    assert result.exit_code == bool(withheld)
    assert (f"{withheld} of them for low confidence" in result.stderr) == bool(withheld)


def test_the_files_keep_the_guess():
    molxlate.predict("in", "out.sdf")
    molecule = next(Chem.SDMolSupplier("out.sdf"))
    assert (Chem.MolToSmiles(molecule), molecule.GetProp("InChI")) == ("CCCC", "")
    molxlate.predict("in", "out.jsonl")
    row = json.loads(Path("out.jsonl").read_text().splitlines()[0])
    assert (row["InChI"], row["confidence"], row["candidates"][0]["InChI"]) == ("", 0.4, alkane(4))


def test_the_threshold_applies_after_reranking():
    pictures, model = [png(1), png(9)], Inverter()
    assert [molxlate.read(one, model=model).inchi for one in pictures] == [alkane(1), ""]
    assert [one.inchi for one in molxlate.read_many(pictures, model=model)] == [alkane(1), ""]


def test_the_competition_always_gets_an_answer():
    [reading] = molxlate.read_many([png(1)], competition=True, min_confidence=1)
    assert reading.inchi == alkane(1)
    save(Path("test/a/b/c/abc.png"), 1)
    Path("sample_submission.csv").write_text("image_id,InChI\nabc,InChI=1S/H2O/h1H2\n")
    molxlate.submit(".", "out.csv")
    assert inchis("out.csv") == [alkane(1)]


@pytest.mark.parametrize("threshold", [-0.1, 50, float("nan")])
def test_a_threshold_that_is_no_confidence_is_refused(threshold):
    for call in (
        lambda: molxlate.read(png(1), min_confidence=threshold),
        lambda: list(molxlate.read_many([], min_confidence=threshold)),
        lambda: molxlate.predict("in", "out.csv", min_confidence=threshold),
        lambda: UploadReader(min_confidence=threshold),
    ):
        with pytest.raises(ValueError, match="from 0 to 1"):
            call()
    assert run(f"predict in --min-confidence {threshold}").exit_code == 2


@pytest.mark.parametrize(("threshold", "resumed"), [(0.0, 3), (0.5, 0)])
def test_rows_are_reused_only_under_the_same_threshold(threshold, resumed):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Journal, "remove", lambda _: None)
        molxlate.predict("in", "out.csv", min_confidence=0)
    assert molxlate.predict("in", "out.csv", min_confidence=threshold).resumed == resumed
    assert inchis("out.csv")[0] == alkane(4) * (not threshold)


def test_rows_from_before_there_was_a_threshold_are_not_reused():
    job = {**models.identity(None), "table of groups": "4f53cda18c2baa0c"}  # no groups
    with Journal(Path("out.csv"), job, ["in/4.png"]) as journal:
        journal.add(0, 1, [f'4,"{alkane(4)}",CCCC,0.4,,,in/4.png,1\n', 1, 0, 0])
    molxlate.predict("in", "out.csv")
    assert inchis("out.csv")[0] == ""
    assert not journal.path.exists()


def test_the_app_shows_the_guess_and_its_confidence():
    uploads = UploadReader()
    assert [reading.inchi for reading in uploads.read(png(4))] == [""]
    card = uploads.cards(png(4), "a.png")
    for shown in ("confidence below 0.5", "Best guess", '"confidence">confidence 0.400', ".mol"):
        assert shown in card


def test_serve_sets_the_threshold(monkeypatch):
    answers = []

    def fake_server(uploads, *_):
        answers.extend(reading.inchi for reading in uploads.read(png(4)))
        return SimpleNamespace(wait=lambda: None, close=lambda: None)

    monkeypatch.setattr(server, "Server", fake_server)
    assert run("serve --min-confidence 0.3").exit_code == 0
    assert answers == [alkane(4)]


def test_withheld_guesses_get_pictures_before_any_answer_and_leave_failures_their_turns():
    for carbons in (2, 3, DECLINED):
        save(Path(f"in/{carbons}.png"), carbons)
    molxlate.predict("in", "out.csv")
    rows = list(read_predictions(Path("out.csv")))
    order = triage(rows, {})
    assert [int(rows[at].image_id) for at in order.by_confidence] == [2, 3, 4, DECLINED, 5, 9]
    assert [int(rows[at].image_id) for at in order.by_need] == [2, DECLINED, 3, 4, 5, 9]


@pytest.mark.parametrize("output", ["out.csv", "out.sdf"])
def test_the_report_draws_a_withheld_guess(output, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(models, "open_reader", open_reader)
        molxlate.predict(
            Path(__file__).parents[2] / "examples/caffeine.png", output, min_confidence=1
        )
        page = molxlate.report(output, workers=1).path.read_text(encoding="utf-8")
    columns = json.loads(gzip.decompress(b64decode(re.search(r'gzip">([^<]+)', page)[1])))
    assert "0 read, 1 withheld for low confidence, 0 failed" in page
    assert columns["group"] == ["withheld"]
    assert "Read as" in columns["pictures"][0]
    assert "No molecule" not in columns["pictures"][0]
    assert "no marks" not in columns["pictures"][0]


def test_no_library_is_searched_for_a_withheld_guess():
    from molxlate.studies.embed.neighbours import nearest_to_drawing

    with pytest.raises(ValueError, match=r"confidence below 0\.5.*CCCC"):
        nearest_to_drawing(None, png(4), ["CCO"])
