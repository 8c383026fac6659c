"""A real Dask cluster on loopback. Its workers run in a folder of their own."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count, islice
from pathlib import Path

import pytest
from test_submission import competition, rows_of

import molxlate
from fake_model import CRASHES, WAITS, alkane, picture, png, save, wait_for, waiting_worker
from fake_pages import save_pdf
from molxlate.api import jobs

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.usefixtures("fake_model")


@pytest.fixture(scope="module")
def remote(tmp_path_factory):
    return tmp_path_factory.mktemp("remote")


@pytest.fixture(scope="module")
def cluster(remote):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(remote)
        cluster = distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            local_directory=remote,
        )
    with cluster:
        yield cluster


@pytest.fixture
def address(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # so the workers find nothing under this process's relative paths
    return cluster.scheduler_address


def test_the_files_and_the_model_travel_and_the_rows_are_those_of_a_local_job(address):
    for number in range(70):
        save(Path(f"in/{number}.png"), 1 + number)
    picture(1).save("in/fax.tif", save_all=True, append_images=[picture(2)])
    Path("run").mkdir()
    Path("run/spotter.onnx").write_text("weights that travelled")
    paths = ["in", "absent.png"]
    molxlate.predict(paths, "local.jsonl", model="run", workers=1)
    assert molxlate.predict(paths, "far.jsonl", model="run", cluster=address).doubtful == 72
    assert Path("far.jsonl").read_text() == Path("local.jsonl").read_text()


def test_a_document_travels_once_and_its_rows_are_those_of_a_local_job(
    address, remote, fake_pages, monkeypatch
):
    sent, submit = [], distributed.Client.submit

    def counting(client, function, *arguments, **options):
        sent.extend(each for each in arguments if isinstance(each, bytes) and b"%PDF" in each)
        return submit(client, function, *arguments, **options)

    monkeypatch.setattr(distributed.Client, "submit", counting)
    paths = [save_pdf("a.pdf", *range(40)), save(Path("b.png"), 2), "absent.pdf"]
    molxlate.extract_files(paths, "local.jsonl", workers=1)
    assert molxlate.extract_files(paths, "far.jsonl", cluster=address).rows == 41
    assert Path("far.jsonl").read_text() == Path("local.jsonl").read_text()
    assert sent == [Path("a.pdf").read_bytes()]
    wait_for(lambda: not any("shared.pdf" in names for *_, names in os.walk(remote)))


def test_a_job_begun_on_the_cluster_goes_on_here(address):
    data = competition(Path(), {"aaa": 1, "bbb": 2})
    assert not molxlate.submit(data, "out.csv", cluster=address, minutes=0).finished
    assert molxlate.submit(data, "out.csv").read == 1
    assert rows_of(Path("out.csv"))[1:] == [["aaa", alkane(1)], ["bbb", alkane(2)]]


def test_an_endless_stream_is_read_only_a_little_ahead(address):
    numbers, drawing = count(), png(2)
    with closing(molxlate.read_many((drawing for _ in numbers), cluster=address)) as readings:
        assert {reading.smiles for reading in islice(readings, 100)} == {"CC"}
    assert next(numbers) < 500


@pytest.mark.skipif(os.name == "nt", reason="needs named pipes")
def test_a_file_that_would_never_open_does_not_stall_the_client(address):
    os.mkfifo("stuck.png")
    [reading] = molxlate.read_many(["stuck.png"], cluster=address)
    assert "a pipe" in reading.error


def test_another_version_is_refused(address, monkeypatch, request):
    monkeypatch.setattr(jobs, "__version__", "99")
    jobs._installed_version.cache_clear()
    request.addfinalizer(jobs._installed_version.cache_clear)
    with pytest.raises(ValueError, match=r"this machine molxlate 99 .*: install the same"):
        list(molxlate.read_many([png(1)], cluster=address))


def test_a_worker_killed_midway_costs_nothing_and_a_crash_only_its_picture(
    cluster, remote, monkeypatch
):
    monkeypatch.chdir(remote)  # Dask restarts the worker in this process's folder
    address = cluster.scheduler_address
    sizes = [*range(1, 51), WAITS, *range(1, 51), CRASHES, 1]
    with ThreadPoolExecutor() as threads:
        job = threads.submit(list, molxlate.read_many(map(png, sizes), cluster=address))
        reader = waiting_worker(remote)
        dask_worker = reader.parent()
        assert dask_worker.pid != os.getpid()
        dask_worker.kill()
        wait_for(lambda: next(remote.glob("*.waiting"), None))  # Dask has handed the chunk on
        (remote / "go").touch()
    assert [len(reading.smiles) for reading in job.result()] == [*sizes[:-2], 0, 1]
    assert "crashed" in job.result()[-2].error


def test_a_missing_extra_is_named(tmp_path):
    code = "import sys; sys.modules['distributed'] = None; from molxlate.cli.main import app; app()"
    command = ["predict", save(tmp_path / "a.png", 1), "--cluster", "never used"]
    done = subprocess.run([sys.executable, "-c", code, *command], capture_output=True, text=True)
    assert (done.returncode, '".[cluster]"' in done.stderr) == (2, True)


def test_the_minimum_confidence_travels_too(address):
    [reading] = molxlate.read_many([png(3)], cluster=address, min_confidence=0.99)
    assert (reading.inchi, reading.smiles, reading.withheld) == ("", "CCC", True)
