"""Standard streams that are closed, or that cannot spell a file's name."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from fake_model import alkane, save, start_script

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the tests close descriptors")

CAFFEINE = Path(__file__).parents[2] / "examples" / "caffeine.png"


def command(redirection, *arguments):
    line = ["sh", "-c", f'exec "$@" {redirection}', "sh", sys.executable, "-m", "molxlate"]
    return subprocess.run([*line, *map(str, arguments)], capture_output=True, text=True)


@pytest.mark.parametrize("redirection", ["2>&-", "<&- >&- 2>&-"])
@pytest.mark.parametrize("options", [(), ("--progress",)])
def test_the_command_writes_its_output_with_its_streams_closed(tmp_path, redirection, options):
    done = command(redirection, "predict", CAFFEINE, "-o", tmp_path / "out.csv", *options)
    assert done.returncode == 0
    assert "InChI=1S/C8H10N4O2" in (tmp_path / "out.csv").read_text()


def test_rows_are_not_printed_to_nowhere():
    done = command(">&-", "predict", CAFFEINE)
    assert (done.returncode, "standard output is closed" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    "call",
    [
        "molxlate.predict('test', 'out.csv', progress=True)",
        "molxlate.submit('.', 'out.csv', progress=True)",
        "open('out.csv', 'w').write(next(molxlate.read_many(['test/a/b/c/abc.png'])).inchi)",
    ],
)
def test_python_needs_no_standard_error(tmp_path, call):
    save(tmp_path / "test/a/b/c/abc.png", 3)
    (tmp_path / "sample_submission.csv").write_text("image_id,InChI\nabc,InChI=1S/H2O/h1H2\n")
    script = start_script(tmp_path, call, preexec_fn=lambda: os.close(2))
    script.communicate()
    assert script.returncode == 0
    assert alkane(3) in (tmp_path / "out.csv").read_text()


def test_python_escapes_the_names_that_a_pipe_cannot_spell(tmp_path):
    save(tmp_path / "in" / "é 分子.png", 3)
    body = "molxlate.predict('in')\nprint(sys.stdout.errors)"
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "1"}
    script = start_script(tmp_path, body, env=environment, encoding="cp1252")
    printed, errors = script.communicate()
    assert (script.returncode, errors) == (0, "")
    assert f"é \\u5206\\u5b50\t{alkane(3)}" in printed
    assert printed.endswith("strict\n")  # the caller's stream is as it was
