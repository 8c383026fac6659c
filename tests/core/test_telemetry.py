"""No library reports on what is read. These tests stop short of sending, even when they fail."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

CAFFEINE = Path(__file__).parents[2] / "examples" / "caffeine.png"
# Runs first in every process, the workers included.
WATCH = """
import os, sys

def watch(event, arguments):
    if event == "import" and arguments[0].startswith("onnxruntime"):
        if os.environ.get("ORT_DISABLE_TELEMETRY") != "1":
            os.write(2, b"ONNX Runtime would start with its telemetry on")
            os._exit(1)

sys.addaudithook(watch)
"""


@pytest.fixture
def python(tmp_path):
    """Runs code as a new user would, and checks that it left nothing in their home folder."""
    (tmp_path / "sitecustomize.py").write_text(WATCH)
    (home := tmp_path / "home").mkdir()
    settings = ("ORT_", "HF_", "XDG_", "DO_NOT_TRACK", "DISABLE_TELEMETRY")
    environment = {name: v for name, v in os.environ.items() if not name.startswith(settings)}
    paths = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    environment |= {"HOME": str(home), "USERPROFILE": str(home), "PYTHONPATH": paths}

    def python(code):
        command = [sys.executable, "-c", code, CAFFEINE]
        options = {"env": environment, "cwd": tmp_path, "timeout": 120}
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr
        assert not [path for path in home.rglob("*") if path.is_file()]
        return done.stdout

    return python


@pytest.mark.parametrize(
    "code",
    [
        "import molxlate; print(molxlate.read(sys.argv[1]).inchi)",
        "import molxlate_utils as mx; print(*mx.read_many([sys.argv[1]] * 40, workers=2))",
        "from molxlate.__main__ import main; sys.argv.insert(1, 'predict'); main()",
    ],
    ids=["read", "notebook and workers", "command"],
)
def test_reading_stores_nothing_about_the_user(python, code):
    assert "InChI=1S/C8H10N4O2" in python(f"import sys; {code}")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_after_reading_can_exit(python):
    python(
        "import os, signal, sys, molxlate\n"
        "molxlate.read(sys.argv[1])\n"
        "if os.fork(): sys.exit(os.wait()[1] != 0)\n"
        "signal.alarm(30)"
    )


def test_an_onnx_runtime_that_was_imported_first_is_told_to_stop(python):
    code = (
        "import sys, types\n"
        "stop = lambda: print('stopped')\n"
        "sys.modules['onnxruntime'] = types.SimpleNamespace(disable_telemetry_events=stop)\n"
        "import molxlate"
    )
    assert python(code) == "stopped\n"


@pytest.mark.parametrize("order", ["molxlate, {}", "{}, molxlate"])
def test_the_hub_reports_nothing_whichever_is_imported_first(python, order):
    imports = order.format("huggingface_hub.constants as hub")
    assert python(f"import {imports}; print(hub.HF_HUB_DISABLE_TELEMETRY)") == "True\n"
