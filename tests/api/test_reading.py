import multiprocessing

import numpy as np
import pytest
from PIL import Image

import molxlate
from fake_model import DECLINED, RAISES, FakeModel, alkane, picture, png, save, start_script
from molxlate.api import models
from molxlate.results.model import BatchModel, Draft
from molxlate.results.reading import Reading

pytestmark = pytest.mark.usefixtures("fake_model")


def test_read_takes_every_kind_of_picture(tmp_path):
    path = save(tmp_path / "007.png", 3)
    sources = [path, str(path), png(3), picture(3), np.asarray(picture(3))]
    for readings in ([molxlate.read(source) for source in sources], [*molxlate.read_many(sources)]):
        assert [reading.inchi for reading in readings] == [alkane(3)] * 5
        assert [reading.image_id for reading in readings] == ["007", "007", "", "", ""]


def test_read_raises_for_a_bad_file_but_not_for_a_declined_drawing():
    with pytest.raises(molxlate.ImageError, match="empty"):
        molxlate.read(b"")
    assert molxlate.read(png(DECLINED)).error == "no molecule found"


@pytest.mark.parametrize("workers", [1, 2])
def test_read_many_keeps_order_and_goes_on_after_failures(workers):
    sources = [png(carbons) for carbons in range(1, 41)]
    sources[4:7] = b"text", png(RAISES), np.zeros(3)
    readings = list(molxlate.read_many(sources, workers=workers))
    assert [len(reading.smiles) for reading in readings] == [1, 2, 3, 4, 0, 0, 0, *range(8, 41)]
    assert "not an image" in readings[4].error
    assert "a bug" in readings[5].error
    assert [reading.unreadable for reading in readings[3:7]] == [False, True, True, True]


@pytest.mark.parametrize("stranger", [None, float("nan"), [[0, 255]]])
def test_an_item_that_is_no_picture_costs_only_its_own_reading(stranger):
    first, bad, last = molxlate.read_many([png(1), stranger, png(2)])
    assert (first.smiles, bad.unreadable, last.smiles) == ("C", True, "CC")
    assert type(stranger).__name__ in bad.error


def test_a_stream_that_raises_first_gives_the_readings_before_that(tmp_path):
    paths = [save(tmp_path / "a.png", 1), save(tmp_path / "b.png", 2), tmp_path / "absent.png"]
    readings = molxlate.read_many(path.read_bytes() for path in paths)
    assert [next(readings).smiles, next(readings).smiles] == ["C", "CC"]
    with pytest.raises(FileNotFoundError):
        next(readings)


def test_pictures_may_be_closed_once_they_are_handed_over(tmp_path):
    def opened():
        for carbons in (1, 2, 3):
            with Image.open(save(tmp_path / "reused.png", carbons)) as image:
                yield image

    assert [reading.smiles for reading in molxlate.read_many(opened())] == ["C", "CC", "CCC"]


def test_frames_are_read_on_request_and_never_dropped(tmp_path):
    path = tmp_path / "fax.tif"
    picture(1).save(path, save_all=True, append_images=[picture(2)])
    [refused] = molxlate.read_many([path])
    assert "2 frames" in refused.error
    readings = molxlate.read_many([path], every_frame=True)
    assert [(reading.frame, reading.smiles) for reading in readings] == [(1, "C"), (2, "CC")]


def test_one_path_is_not_taken_for_its_letters():
    with pytest.raises(TypeError, match="several pictures"):
        list(molxlate.read_many("drawing.png"))


@pytest.mark.parametrize("workers", [1, 2])
def test_a_model_that_does_not_load_stops_the_stream(tmp_path, workers):
    with pytest.raises(FileNotFoundError, match="no run at"):
        next(molxlate.read_many([png(1)] * 40, model=tmp_path / "absent", workers=workers))


class Doubler(BatchModel):
    """Workers draft, and this process finishes each batch."""

    batch_size, fingerprint = 3, "doubler"

    def drafter(self, options):
        return Drafter

    def finish(self, drafts, options):
        return [Reading(smiles=2 * d.smiles, path=d.path, frame=d.frame) for d in drafts]


class Drafter:
    def read(self, ink, options):
        return Draft(smiles=FakeModel(None).read(ink, options).smiles)


def test_a_batch_model_finishes_files_of_any_number_of_frames(tmp_path):
    picture(1).save(tmp_path / "a.tif", save_all=True, append_images=[picture(2), picture(3)] * 2)
    (tmp_path / "b.png").touch()
    save(tmp_path / "c.png", 4)
    molxlate.predict(tmp_path, tmp_path / "out.tsv", model=Doubler())
    rows = [line.split("\t") for line in (tmp_path / "out.tsv").read_text().splitlines()[1:]]
    expected = [("a", 2), ("a", 4), ("a", 6), ("a", 4), ("a", 6), ("b", 0), ("c", 8)]
    assert [(row[0], len(row[2])) for row in rows] == expected


def test_a_process_that_was_itself_spawned_can_read():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(smiles_of, ([png(2)] * 32,)) == ["CC"] * 32


def smiles_of(pictures):
    models.open_reader = FakeModel
    return [reading.smiles for reading in molxlate.read_many(pictures, workers=2)]


def test_a_script_needs_no_main_guard_and_may_stop_early(tmp_path):
    body = (
        "print('once')\n"
        "readings = molxlate.read_many([fake_model.png(2)] * 400, workers=2)\n"
        "print(next(readings).smiles)\n"
    )
    script = start_script(tmp_path, body)
    assert script.communicate(timeout=120) == ("once\nCC\n", "")
    assert script.returncode == 0
