"""Workers that crash, hang, are killed or are paused."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from test_submission import competition, rows_of

import molxlate
from fake_model import (
    CRASHES,
    HANGS,
    WAITS,
    FakeModel,
    alkane,
    picture,
    png,
    save,
    start_command,
    waiting_worker,
)
from molxlate.api.tasks import ReadTask, Step, TaskReader, skip_failed_step
from molxlate.core.errors import WorkerError
from molxlate.results.options import Options

pytestmark = pytest.mark.usefixtures("fake_model")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_native_crash_costs_only_its_own_picture():
    sources = [png(carbons) for carbons in range(1, 41)]
    sources[10] = png(CRASHES)
    readings = list(molxlate.read_many(sources, workers=2))
    assert [len(reading.smiles) for reading in readings] == [*range(1, 11), 0, *range(12, 41)]
    assert "crashed" in readings[10].error
    assert readings[10].unreadable


def test_a_native_crash_costs_only_its_own_frame():
    picture(1).save("fax.tif", save_all=True, append_images=[picture(CRASHES), picture(3)])
    readings = list(molxlate.read_many(["fax.tif"], every_frame=True))
    assert [(r.frame, r.smiles, r.image_id, "crashed" in r.error) for r in readings] == [
        (1, "C", "fax", False),
        (2, "", "fax", True),
        (3, "CCC", "fax", False),
    ]


def test_a_crash_in_decoding_ends_the_file_and_says_so():
    picture(1).save("fax.tif", save_all=True, append_images=[picture(2), picture(3)])
    task = skip_failed_step(ReadTask("fax.tif"), "crashed", Step(2, is_decoding=True))
    _, readings = TaskReader(lambda: FakeModel(None), list, Options(every_frame=True))(task)
    assert [r.smiles or r.error for r in readings] == ["C", "crashed. No later frame was read"]


def test_a_worker_killed_from_outside_costs_nothing(tmp_path):
    with ThreadPoolExecutor() as threads:
        job = threads.submit(list, molxlate.read_many([png(1), png(WAITS), png(3)]))
        waiting_worker(tmp_path).kill()
        Path("go").touch()
    assert [len(reading.smiles) for reading in job.result()] == [1, WAITS, 3]


def test_a_machine_on_which_every_worker_dies_stops_the_job():
    Path("broken machine").touch()
    with pytest.raises(WorkerError, match="every worker fails"):
        molxlate.predict(save(Path("a.png"), 1), "out.csv")
    assert not list(Path().glob("*out.csv*"))


def test_a_hang_in_native_code_times_out_and_is_tried_again_on_resuming(tmp_path):
    data = competition(tmp_path, {"aaa": HANGS, "bbb": 2})
    with pytest.raises(ValueError, match=r"aaa.png \(timed out after 0.3 seconds"):
        molxlate.submit(data, "out.csv", workers=1, timeout=0.3)
    Path("go").touch()
    molxlate.submit(data, "out.csv")
    assert rows_of(Path("out.csv"))[1:] == [["aaa", alkane(HANGS)], ["bbb", alkane(2)]]


@pytest.mark.skipif(os.name == "nt", reason="needs named pipes")
def test_a_file_that_never_opens_gets_a_row_and_the_rest_are_read():
    os.mkfifo("stuck.png")
    stuck, sound = molxlate.read_many(["stuck.png", png(2)], timeout=0.5)
    assert ("timed out" in stuck.error, stuck.path, sound.smiles) == (True, "stuck.png", "CC")


def test_time_in_which_the_job_is_paused_does_not_count(tmp_path):
    save(Path("a.png"), WAITS)
    script = start_command(tmp_path, "predict a.png --timeout 2")
    first = waiting_worker(tmp_path)
    processes = [psutil.Process(script.pid), first]
    for process in processes:
        process.suspend()
    time.sleep(2.2)
    for process in processes:
        process.resume()
    time.sleep(0.2)  # for a clock to be looked at, if any were
    Path("go").touch()
    assert alkane(WAITS) in script.communicate(timeout=120)[0]
    assert not list(tmp_path.glob("*.waiting"))  # no other worker had to take over


def test_a_model_that_changes_under_a_job_stops_it(tmp_path):
    Path("run").mkdir()
    Path("run/spotter.onnx").write_text("first")
    with ThreadPoolExecutor() as threads:
        job = threads.submit(list, molxlate.read_many([png(WAITS)], model="run"))
        worker = waiting_worker(tmp_path)
        Path("run/spotter.onnx").write_text("second")
        worker.kill()
        Path("go").touch()
    with pytest.raises(ValueError, match="changed during the job"):
        job.result()
