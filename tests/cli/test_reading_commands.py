import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from fake_model import alkane, save, start_command
from molxlate.cli.main import app
from molxlate.core.competition import image_path
from molxlate.parallel.cores import ONE_THREAD_ENVIRONMENT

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


def test_help_lists_every_command_and_a_mistyped_one_is_refused():
    words = run("--help").stdout.split()
    assert {"predict", "train-reader", "kaggle", "embed", "match", "ask"} <= set(words)
    assert run("predit").exit_code == 2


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
        ("predict butane.png -o out.csv --timeout 0", "more than 0 seconds"),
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


def test_a_name_that_the_terminal_cannot_spell_is_printed(tmp_path):
    save(tmp_path / "咖啡.png", 1)
    script = start_command(tmp_path, "predict .", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "\\u5496" in script.communicate(timeout=120)[0]
    assert script.returncode == 0


def test_accented_names_survive_a_locale_that_is_not_utf_8(tmp_path):
    for number in range(40):
        save(tmp_path / "dépôt" / f"café {number}.png", 1)
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    script = start_command(
        tmp_path, "predict . -o out.csv --workers 2", env=os.environ | ascii_only
    )
    assert "41 of 41 read" in script.communicate(timeout=120)[1]
    row = (tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()[2]
    assert row.startswith("café 0,InChI")
    assert f"dépôt{os.sep}café 0.png" in row


@pytest.mark.skipif(os.name == "nt", reason="has no such file")
def test_the_real_command_reads_its_standard_input():
    command = [sys.executable, "-m", "molxlate", "predict", "/dev/stdin"]
    drawing = (Path(__file__).parents[2] / "examples" / "caffeine.png").read_bytes()
    done = subprocess.run(command, input=drawing, capture_output=True, check=True)
    assert (b"C8H10N4O2" in done.stdout, done.stderr) == (True, b"")
