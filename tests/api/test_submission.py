import csv

import pytest

import molxlate
from fake_model import DECLINED, R_GROUP, RAISES, alkane, save
from molxlate.api.submit import SubmissionSummary
from molxlate.chem.scores import is_valid
from molxlate.core.competition import FALLBACK_INCHI, image_path

pytestmark = pytest.mark.usefixtures("fake_model")


def competition(data, images):
    """Lay out images given as {id: carbons}, with None for one that is missing."""
    rows = "".join(f"{image_id},InChI=1S/H2O/h1H2\n" for image_id in images)
    (data / "sample_submission.csv").write_text(f"image_id,InChI\n{rows}")
    for image_id, carbons in images.items():
        if carbons:
            save(image_path(data, "test", image_id), carbons)
    return data


def rows_of(path):
    return list(csv.reader(path.read_text().splitlines()))


def test_image_path_is_the_competitions(tmp_path):
    assert image_path(tmp_path, "train", "0a1b") == tmp_path / "train/0/a/1/0a1b.png"


def test_rows_are_the_samples_ids_in_its_order_and_never_empty(tmp_path):
    images = {"fff": 4, "000012e45678": 1, "=ab": 2, "abc": DECLINED, "abd": R_GROUP}
    save(image_path(tmp_path, "test", "unlisted"), 3)
    summary = molxlate.submit(competition(tmp_path, images), tmp_path / "out.csv")
    assert summary == SubmissionSummary(rows=5, unreadable=0, no_candidate=1)
    assert rows_of(tmp_path / "out.csv") == [
        ["image_id", "InChI"],
        ["fff", alkane(4)],
        ["000012e45678", alkane(1)],
        ["=ab", alkane(2)],
        ["abc", alkane(DECLINED)],
        ["abd", FALLBACK_INCHI],
    ]
    assert is_valid(FALLBACK_INCHI)


def test_one_image_in_a_hundred_may_be_lost_but_two_need_leave(tmp_path):
    data = competition(tmp_path, {f"{number:03}": 1 for number in range(99)} | {"lost": None})
    assert molxlate.submit(data, tmp_path / "one.csv", workers=1).unreadable == 1

    image_path(data, "test", "050").write_bytes(b"")
    with pytest.raises(ValueError, match="--allow-missing"):
        molxlate.submit(data, tmp_path / "two.csv", workers=2)
    assert not (tmp_path / "two.csv").exists()

    molxlate.submit(data, tmp_path / "two.csv", workers=2, allow_missing=True)
    fallbacks = [row[0] for row in rows_of(tmp_path / "two.csv") if row[1] == FALLBACK_INCHI]
    assert fallbacks == ["050", "lost"]


def test_the_sample_is_not_overwritten(tmp_path):
    with pytest.raises(ValueError, match="is an input"):
        molxlate.submit(competition(tmp_path, {"abc": 1}), tmp_path / "sample_submission.csv")


@pytest.mark.parametrize(("rows", "cause"), [("", "no images"), ("a,\na,\n", "line 3.*twice")])
def test_a_faulty_sample_is_refused(tmp_path, rows, cause):
    (tmp_path / "sample_submission.csv").write_text(f"image_id,InChI\n{rows}")
    with pytest.raises(ValueError, match=cause):
        molxlate.submit(tmp_path, tmp_path / "out.csv")


def test_a_model_that_breaks_is_an_error_and_not_a_file_of_fallbacks(tmp_path):
    with pytest.raises(ValueError, match="the model failed"):
        molxlate.submit(competition(tmp_path, {"abc": RAISES}), tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()


def test_labels_are_never_overwritten(tmp_path):
    labels = tmp_path / "test_labels.csv"
    labels.write_text("the answers")
    with pytest.raises(ValueError, match="is an input"):
        molxlate.submit(competition(tmp_path, {"abc": 2}), labels)
    assert labels.read_text() == "the answers"
