import os
import subprocess
import sys

import pytest

import molxlate
import molxlate_utils
from molxlate.parallel import cores


def python(*arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("module", [molxlate, molxlate_utils])
def test_every_export_exists(module):
    assert all(getattr(module, name) is not None for name in module.__all__)
    assert set(module.__all__) <= set(dir(module))
    assert not hasattr(module, "no_such_name")


def test_the_process_that_only_hands_out_work_imports_nothing_heavy():
    modules = "molxlate_utils, molxlate.cli.predict, molxlate.cli.submit, "
    modules += "molxlate.cli.main, molxlate.api.predict, molxlate.api.submit, "
    modules += "molxlate.cli.extract, molxlate.api.extract"
    loaded = python("-c", f"import sys, {modules}; print(*sys.modules)").split()
    heavy = {"PIL", "cv2", "jax", "keras", "numpy", "onnxruntime", "pandas", "rdkit", "tensorflow"}
    assert heavy.isdisjoint(loaded)


def test_python_dash_m():
    assert python("-m", "molxlate", "--version") == f"molxlate {molxlate.__version__}\n"


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_usable_cores_follows_affinity():
    code = (
        "import os; from molxlate.parallel.cores import usable_cores\n"
        "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); print(usable_cores())"
    )
    assert python("-c", code) == "1\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs CPU affinity")
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu.max": "1600000 100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
    ],
)
def test_usable_cores_follows_a_containers_quota(tmp_path, monkeypatch, files, expected):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(cores, "_CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8))
    assert cores.usable_cores() == expected


def test_a_command_imports_no_other():
    code = (
        "import sys; from molxlate.cli.main import app\n"
        "app(['evaluate', '--help'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = {name for name in python("-c", code).split() if name.startswith("molxlate.cli.")}
    assert loaded == {f"molxlate.cli.{name}" for name in ("main", "evaluate", "errors", "options")}
