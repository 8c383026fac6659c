import json
import os
import signal

import pytest
from typer.testing import CliRunner

from fake_model import alkane, save, start_script
from molxlate.cli.app import app
from molxlate.competition import image_path
from molxlate.cores import ONE_THREAD_ENVIRONMENT

pytestmark = pytest.mark.usefixtures("fake_model")


@pytest.fixture(autouse=True)
def in_a_folder_with_a_drawing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "butane.png", 4)


def run(command):
    # The runner puts back the variables that it is given, which the commands set.
    runner = CliRunner(env=ONE_THREAD_ENVIRONMENT)
    return runner.invoke(app, command.split(), catch_exceptions=False)


def test_predict_prints_an_inchi_that_can_be_copied():
    result = run("predict butane.png")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.splitlines()[1].split("\t")[:3] == ["butane", alkane(4), "CCCC"]


def test_a_bad_file_gets_a_row_and_status_1():
    result = run("predict absent.png butane.png --progress")
    assert result.exit_code == 1
    assert "No such file" in result.stdout
    assert alkane(4) in result.stdout
    assert "2/2" in result.stderr
    assert "1 failed" in result.stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("predict butane.png -o butane.png", "must end in"),
        ("predict butane.png -o out.csv --model absent", "no run at"),
        ("predict empty", "no images found"),
        ("submit empty", "sample_submission.csv: No such file"),
        ("evaluate butane.png butane.png", "not UTF-8"),
    ],
)
def test_a_job_that_cannot_run_says_why_and_writes_nothing(tmp_path, command, cause):
    (tmp_path / "empty").mkdir()
    result = run(command)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
    assert sorted(os.listdir()) == ["butane.png", "empty"]


def test_submit_then_evaluate(tmp_path):
    save(image_path(tmp_path, "test", "abc"), 4)
    labels = f'image_id,InChI\nabc,"{alkane(4)}"\nabd,{alkane(1)}\n'
    (tmp_path / "sample_submission.csv").write_text(labels)
    assert run("submit . -o out.csv").exit_code == 2
    result = run("submit . -o out.csv --allow-missing")
    assert result.exit_code == 0
    assert "1 missing or unreadable" in result.stderr
    assert "50.0%" in run("evaluate out.csv sample_submission.csv").stdout
    scores = json.loads(run("evaluate out.csv sample_submission.csv --json").stdout)
    assert (scores["exact"]["value"], scores["errors"]) == (0.5, {"formula": 1})


def start_command(folder, command, **options):
    return start_script(
        folder, f"from molxlate.cli.app import app\napp({command.split()!r})", **options
    )


def test_a_name_that_the_terminal_cannot_spell_is_printed(tmp_path):
    save(tmp_path / "咖啡.png", 1)
    script = start_command(tmp_path, "predict .", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "\\u5496" in script.communicate(timeout=120)[0]
    assert script.returncode == 0


@pytest.mark.skipif(os.name == "nt", reason="needs process groups and named pipes")
def test_ctrl_c_leaves_no_traceback_and_no_file(tmp_path):
    for number in range(40):
        save(tmp_path / f"{number}.png", 1)
    os.mkfifo(tmp_path / "slow.png")
    script = start_command(tmp_path, "predict . -o out.csv --workers 2", start_new_session=True)
    with open(tmp_path / "slow.png", "wb"):  # returns once a worker is waiting to read it
        os.killpg(script.pid, signal.SIGINT)
        _, errors = script.communicate(timeout=120)
    assert script.returncode == 130
    assert "Traceback" not in errors
    assert {path.suffix for path in tmp_path.glob("*out.csv*")} <= {".journal"}
