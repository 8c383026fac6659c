import hashlib
import json
import os
import shutil

import pytest
from test_submission import competition, rows_of
from typer.testing import CliRunner

import molxlate
from fake_model import R_GROUP, WAITS, alkane, png, save, start_command, wait_for
from molxlate.api import models
from molxlate.api.submit import check_submission
from molxlate.cli.main import app
from molxlate.core.competition import FALLBACK_INCHI, image_path

pytestmark = pytest.mark.usefixtures("fake_model")

IMAGES = {f"id{carbons}": carbons for carbons in range(1, 7)}
WHOLE = [["image_id", "InChI"], *([name, alkane(carbons)] for name, carbons in IMAGES.items())]


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    return competition(tmp_path / "data", IMAGES)


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out" / "submission.csv"


@pytest.fixture
def other_model(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "spotter.onnx").write_bytes(b"other weights")
    return tmp_path / "run"


def advance(data, output, rows, **options):
    """A call with no time gains one row."""
    return [molxlate.submit(data, output, minutes=0, **options) for _ in range(rows)][-1]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_partial_run_writes_no_submission_and_the_same_call_goes_on(data, output):
    summary = advance(data, output, 5)
    assert (summary.finished, summary.done, summary.read, summary.rows) == (False, 5, 1, 6)
    assert [path.suffix for path in output.parent.iterdir()] == [".journal"]
    summary = advance(data, output, 1)
    assert (summary.finished, summary.done, summary.read) == (True, 6, 1)
    assert rows_of(output) == WHOLE
    assert sorted(contents(output.parent)) == ["submission.csv", "submission.csv.journal"]


def test_a_kill_loses_no_row(tmp_path, output, monkeypatch):
    images = {f"id{number}": 1 + number for number in range(16)} | {"last": WAITS}
    competition(tmp_path, images)
    with start_command(tmp_path, "submit . -o out/submission.csv") as script:
        wait_for(lambda: any(b"C16H34" in p.read_bytes() for p in output.parent.glob("*.journal")))
        script.kill()
    assert not output.exists()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "go").touch()
    assert molxlate.submit(tmp_path, output).read == 1
    assert rows_of(output)[1:] == [[name, alkane(carbons)] for name, carbons in images.items()]
    assert sorted(contents(output.parent)) == ["submission.csv", "submission.csv.journal"]


def test_a_line_cut_short_costs_only_its_own_row(data, output):
    advance(data, output, 3)
    [journal] = output.parent.iterdir()
    journal.write_bytes(journal.read_bytes()[:-9])
    assert advance(data, output, 1).done == 3
    assert molxlate.submit(data, output).read == 3
    assert rows_of(output) == WHOLE


@pytest.mark.parametrize("rows", [2, 6])
def test_earlier_outputs_are_only_read_and_everything_may_move(data, output, tmp_path, rows):
    advance(data, tmp_path / "first" / "a.csv", 1)
    advance(data, tmp_path / "second" / "a.csv", rows)
    mounted = (tmp_path / "second").rename(tmp_path / "mounted")
    before = contents(mounted)
    moved = data.rename(tmp_path / "moved")
    summary = molxlate.submit(moved, output, resume_from=[tmp_path / "first", mounted])
    assert (summary.read, rows_of(output)) == (6 - rows, WHOLE)
    assert contents(mounted) == before
    shutil.rmtree(moved / "test")
    assert molxlate.submit(moved, output, resume_from=output.parent).read == 0


def test_a_finished_call_made_again_sees_changed_images(data, output):
    molxlate.submit(data, output)
    save(image_path(data, "test", "id1"), 9)
    molxlate.submit(data, output)
    assert rows_of(output)[1] == ["id1", alkane(9)]


@pytest.mark.parametrize("is_elsewhere", [False, True])
def test_an_image_that_changed_is_read_again_though_it_keeps_its_size_and_time(
    data, output, tmp_path, is_elsewhere
):
    image = image_path(data, "test", "id2")
    image.write_bytes(png(2).ljust(200))
    earlier = tmp_path / "earlier" / "a.csv" if is_elsewhere else output
    advance(data, earlier, 4)
    before = image.stat()
    image.write_bytes(png(9).ljust(200))
    os.utime(image, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert image.stat().st_size == before.st_size
    summary = advance(data, output, 3, resume_from=earlier.parent)
    assert (summary.finished, rows_of(output)[2]) == (True, ["id2", alkane(9)])


def test_a_copy_of_the_images_counts_as_the_same(data, output, tmp_path):
    advance(data, output, 4)
    copy = shutil.copytree(data, tmp_path / "copy", copy_function=shutil.copyfile)
    assert molxlate.submit(copy, output).read == 2


def test_rows_of_another_version_are_passed_over(data, output, monkeypatch, caplog):
    advance(data, output, 4)
    monkeypatch.setattr("molxlate.io.journal.__version__", "99")
    assert molxlate.submit(data, output).read == 6
    assert "another version of molxlate" in caplog.text


@pytest.mark.parametrize("is_elsewhere", [False, True])
def test_a_journal_of_the_first_release_is_resumed(data, output, tmp_path, is_elsewhere):
    """It is written here as that release wrote it, with none of today's helpers."""
    sample = hashlib.sha256((data / "sample_submission.csv").read_bytes()).digest()
    job = {
        **models.identity(None),
        "sample": hashlib.sha256(sample).hexdigest()[:16],
        "source of images": "files",
        "version of molxlate": molxlate.__version__,
    }
    key = hashlib.sha256(json.dumps(job, sort_keys=True).encode()).hexdigest()[:8]
    checksum = int.from_bytes(hashlib.sha256(png(1)).digest()[:8])
    lines = [{"molxlate journal format": 2, "job": job}, [0, checksum, alkane(1)], [1, 0, None]]
    folder = tmp_path / "earlier" if is_elsewhere else output.parent
    folder.mkdir()
    (folder / f"submission.csv.{key}.journal").write_text("\n".join(map(json.dumps, lines)))
    summary = molxlate.submit(data, output, resume_from=folder if is_elsewhere else None)
    assert (summary.read, rows_of(output)) == (5, WHOLE)


def test_another_model_neither_uses_nor_destroys_a_journal(data, output, other_model):
    advance(data, output, 4)
    assert molxlate.submit(data, output, model=other_model).read == 6
    assert molxlate.submit(data, output).read == 2


def test_rows_for_another_model_or_sample_are_passed_over(data, output, other_model, caplog):
    earlier = data.parent / "earlier"
    molxlate.submit(data, earlier / "a.csv")
    assert molxlate.submit(data, output, model=other_model, resume_from=earlier).read == 6
    assert "another model" in caplog.text
    competition(data, dict(reversed(IMAGES.items())))
    assert molxlate.submit(data, output, resume_from=earlier).read == 6
    assert "another sample" in caplog.text


def test_missing_images_are_tried_again_without_stalling_the_rest(data, output):
    for name in ("id1", "id2"):
        image_path(data, "test", name).unlink()
    save(image_path(data, "test", "id3"), R_GROUP)
    summary = advance(data, output, 4, allow_missing=True)
    assert (summary.done, summary.unreadable, summary.no_candidate) == (4, 2, 1)
    save(image_path(data, "test", "id1"), 1)
    with pytest.raises(ValueError, match="--allow-missing"):
        molxlate.submit(data, output)
    summary = molxlate.submit(data, output, allow_missing=True)
    assert (summary.read, summary.unreadable, summary.no_candidate) == (3, 1, 1)
    assert [row[1] for row in rows_of(output)[1:4]] == [alkane(1), FALLBACK_INCHI, FALLBACK_INCHI]


@pytest.mark.parametrize(
    ("text", "cause"),
    [(None, "no journal"), ("notes", "not a journal"), ('{"molxlate journal format": 3}', "newer")],
)
def test_a_folder_that_cannot_be_resumed_is_refused(data, output, tmp_path, text, cause):
    if text:
        (tmp_path / "a.csv.journal").write_text(text)
    with pytest.raises(ValueError, match=cause):
        molxlate.submit(data, output, resume_from=tmp_path)
    assert contents(output.parent) == {}


def test_the_command_tells_an_unfinished_run_by_its_status(data, output, tmp_path):
    def submit(*options):
        return CliRunner().invoke(app, ["submit", str(data), *map(str, options)])

    result = submit("-o", tmp_path / "a.csv", "--minutes", 0)
    assert (result.exit_code, "1 of 6 rows" in result.stderr) == (3, True)
    image_path(data, "test", "id1").unlink()
    assert submit("-o", output, "--resume-from", tmp_path).exit_code == 0
    assert check_submission(output, data / "sample_submission.csv") == 6


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "first line"),
        ("image_id;InChI\n", "first line"),
        ("{header}a,{water}\n", "ends before the id b"),
        ("{header}b,{water}\na,{water}\n", "line 2: the id is b"),
        ("{header}a,{water}\nb,{water}\nb,{water}\n", "line 4: more rows"),
        ("{header}a,{water}\nb,\n", "line 3: '' is not an InChI"),
        ("{header}a,CCO\nb,{water}\n", "not an InChI"),
        ("{header}a,InChI=1S/CH4O/c1-2/h2H,1H3\n", "needs quotes"),
        ('{header}a,{water}\nb,"{water}', "line 3"),
    ],
)
def test_a_faulty_submission_is_named(tmp_path, text, cause):
    competition(tmp_path, {"a": None, "b": None})
    text = text.format(header="image_id,InChI\n", water="InChI=1S/H2O/h1H2")
    (tmp_path / "out.csv").write_text(text)
    with pytest.raises(ValueError, match=cause):
        check_submission(tmp_path / "out.csv", tmp_path / "sample_submission.csv")
