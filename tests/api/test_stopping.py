"""`predict` is stopped in every way, and the same call goes on."""

import os
import signal
from itertools import islice
from pathlib import Path

import pytest
from test_submission import competition

import molxlate
from fake_model import WAITS, picture, save, start_command, wait_for, waiting_worker
from molxlate.api import predict
from molxlate.io.journal import Journal

pytestmark = pytest.mark.usefixtures("fake_model")
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs signals or resource limits")


@pytest.fixture(autouse=True)
def drawings(tmp_path, monkeypatch):
    """Ten files. One has three frames, one is empty, and the last waits for the file "go"."""
    monkeypatch.chdir(tmp_path)
    for number in range(7):
        save(Path(f"in/{number}.png"), 1 + number)
    picture(1).save("in/1 fax.tif", save_all=True, append_images=[picture(2), picture(3)])
    Path("in/2 empty.png").touch()
    save(Path("in/last.png"), WAITS)


def interrupt(output, files=5, **options):
    """As Ctrl-C does, after so many files."""
    map_readings = predict.map_readings

    def cut_short(*arguments, **keywords):
        yield from islice(map_readings(*arguments, **keywords), files)
        raise KeyboardInterrupt

    Path("go").touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(predict, "map_readings", cut_short)
        with pytest.raises(KeyboardInterrupt):
            molxlate.predict("in", output, **options)


def resume(output, **options):
    """How many files it did not read again. The result must be that of a fresh job."""
    Path("go").touch()
    output = Path(output)
    summary = molxlate.predict("in", output, **options)
    assert os.listdir(output.parent) == [output.name]
    fresh = Path("fresh", output.name)
    assert molxlate.predict("in", fresh, **options) == summary
    assert output.read_bytes() == fresh.read_bytes()
    return summary.resumed


def start_until_the_last(**options):
    """Rows are kept a chunk at a time, so the waiting file must not be in the first."""
    chunks = "from molxlate.api import jobs\njobs._CHUNKS_OF_ROWS = 8, 32"
    script = start_command(Path.cwd(), "predict in -o out/a.csv", before=chunks, **options)
    wait_for(lambda: any(b"5.png" in path.read_bytes() for path in Path("out").glob("*.journal")))
    waiting_worker(Path.cwd())
    return script


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".sdf", ".jsonl"])
def test_every_format_goes_on_and_tries_unreadable_files_again(suffix):
    interrupt(f"out/a{suffix}")
    assert not Path(f"out/a{suffix}").exists()
    assert resume(f"out/a{suffix}") == 4


def test_a_second_process_is_refused_until_the_first_is_killed(tmp_path):
    with start_until_the_last() as script:
        try:
            with pytest.raises(ValueError, match="another process is writing"):
                molxlate.predict("in", tmp_path / "out" / "a.csv")
            with pytest.raises(ValueError, match="another process is writing"):
                molxlate.submit(competition(tmp_path, {"abc": 1}), "out/a.csv")
        finally:
            script.kill()
    assert resume("out/a.csv") == 7


@posix_only
def test_ctrl_c_leaves_no_traceback_and_only_the_journal():
    script = start_until_the_last(start_new_session=True)
    os.killpg(script.pid, signal.SIGINT)
    assert "Traceback" not in script.communicate(timeout=120)[1]
    assert script.returncode == 130
    assert [path.suffix for path in Path("out").iterdir()] == [".journal"]
    assert resume("out/a.csv") == 7


def test_a_kill_while_the_file_is_written_leaves_the_old_one_and_a_draft_that_is_cleared(tmp_path):
    Path("go").touch()
    Path("out").mkdir()
    Path("out/a.csv").write_text("old")
    kill = (
        "import psutil\nfrom molxlate.io import journal\n"
        "journal.Journal.rows = lambda _: iter(psutil.Process().kill, 0)"
    )
    start_command(tmp_path, "predict in -o out/a.csv", before=kill).communicate(timeout=120)
    assert Path("out/a.csv").read_text() == "old"
    assert list(Path("out").glob(".a.csv.*.part"))
    assert resume("out/a.csv") == 9


@posix_only
def test_a_full_disk_is_named_and_costs_only_the_row_that_did_not_fit(tmp_path):
    Path("go").touch()
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (800, 800))"
    script = start_command(tmp_path, "predict in -o out/a.csv", before=limit)
    errors = script.communicate(timeout=120)[1]
    assert (script.returncode, errors.count("\n")) == (2, 1)
    assert ".journal: File too large. Make room" in errors
    [journal] = Path("out").iterdir()
    whole_rows = [line for line in journal.read_text().splitlines() if line.endswith("]]")]
    assert journal.stat().st_size == 800
    assert resume("out/a.csv") == len(whole_rows) - 1  # the empty file is tried again


def test_files_that_come_go_or_change_cost_only_their_own_rows():
    interrupt("out/a.csv", files=9)
    save(Path("in/0 new.png"), 20)
    save(Path("in/3.png"), 30)
    Path("in/4.png").unlink()
    assert resume("out/a.csv") == 6


@pytest.mark.parametrize("change", ["model", "groups", "version"])
def test_rows_from_another_model_are_never_used(change, monkeypatch, caplog):
    Path("run").mkdir()
    Path("run/spotter.onnx").write_text("first")
    Path("groups.csv").write_text("name,SMILES\nFoo,*C\n")
    options = {"model": "run", "groups": "groups.csv"}
    interrupt("out/a.csv", **options)
    if change == "model":
        Path("run/spotter.onnx").write_text("second")
    elif change == "groups":
        Path("groups.csv").write_text("name,SMILES\nFoo,*N\n")
    else:
        monkeypatch.setattr("molxlate.io.journal.__version__", "99")
    assert resume("out/a.csv", **options) == 0
    assert change in caplog.text


def test_a_journal_holds_its_rows_by_key_and_the_last_counts(tmp_path):
    with Journal(tmp_path / "a.csv", {"model": "m"}, ["x", "y"]) as journal:
        assert [journal.add(1, 0, "failed"), journal.add(1, 0, "again")] == [True, False]
        journal.add(0, 5, "right")
    with Journal(tmp_path / "a.csv", {"model": "m"}, ["y", "z", "x"]) as journal:
        assert list(journal.rows()) == ["again", None, "right"]
        assert list(journal.pending()) == [0, 1]
