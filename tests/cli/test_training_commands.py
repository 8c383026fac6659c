import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from molxlate.cli.main import app
from molxlate.parallel.cores import ONE_THREAD_ENVIRONMENT


@pytest.fixture(autouse=True)
def in_a_folder_with_a_list(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("list.smi").write_text("CCO ethanol\nC1CC\nCCN\nCCCl\nCCBr\n")


def run(command):
    # The runner puts back the variables that it is given, which the commands set.
    runner = CliRunner(env=ONE_THREAD_ENVIRONMENT)
    return runner.invoke(app, command.split(), catch_exceptions=False)


def test_synth_reports_what_it_drew_and_skipped():
    result = run("synth list.smi data --test 0.25 --style pen --progress")
    assert result.exit_code == 0
    assert "5/5" in result.stderr
    assert "skipped line 2, 'C1CC': not a valid SMILES" in result.stderr
    assert "3 training and 1 test images, 4 of them drawn now" in result.stderr
    assert "0 of them drawn now" in run("synth list.smi data --test 0.25 --style pen").stderr


def test_what_synth_sets_aside_can_be_submitted_and_scored():
    run("synth list.smi data --test 0.5")
    assert run("submit data -o submission.csv").exit_code == 0
    assert '"count": 2' in run("evaluate submission.csv data/test_labels.csv --json").stdout


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("synth absent.smi data", "absent.smi: No such file"),
        ("synth . data", "is not a file"),
        ("synth list.smi list.smi", "Not a directory"),
        ("synth list.smi data --test 20", "fraction from 0 to 1"),
        ("synth list.smi data --style crayon", "style must be competition, "),
        ("synth list.smi data --font a.ttf", "has one font"),
        ("train-reader list.smi data --start x --from-scratch", "not both"),
    ],
)
def test_a_mistake_is_one_line(command, cause):
    result = run(command)
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert cause in result.stderr
    assert not Path("data").exists()


@pytest.mark.parametrize(
    ("command", "absent", "extra"),
    [
        ("synth list.smi data", "indigo", "synth"),
        ("synth list.smi data", "matplotlib", "synth"),
        ("train-reader list.smi run", "keras", "train"),
        ("export-reader run", "keras", "train"),
    ],
)
def test_a_missing_extra_is_named(command, absent, extra):
    code = f"import sys; sys.modules[{absent!r}] = None; from molxlate.cli.main import app; app()"
    done = subprocess.run(
        [sys.executable, "-c", code, *command.split()], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert f'{absent} is not installed: run `pip install ".[{extra}]"`' in done.stderr
