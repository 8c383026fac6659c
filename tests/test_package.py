import os
import subprocess
import sys

import pytest

import molxlate
import molxlate_utils


def python(*arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("module", [molxlate, molxlate_utils])
def test_every_export_exists(module):
    assert all(getattr(module, name) is not None for name in module.__all__)
    assert set(module.__all__) <= set(dir(module))
    assert not hasattr(module, "no_such_name")


def test_the_process_that_only_hands_out_work_imports_nothing_heavy():
    modules = "molxlate_utils, molxlate.cli.main, molxlate.api.predict, molxlate.api.submit"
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
