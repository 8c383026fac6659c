"""Going on from a read-only folder, and from one whose process was killed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from tiny_runs import log, plan, stored, train

from molxlate.nn import checkpoint
from molxlate.nn.best import BEST
from molxlate.nn.train.folder import CHECKPOINT, snapshots
from molxlate.reader.train.run import check_run_folder

PLAN = plan(40, save_steps=10, ema=0.9, average_last=3)
STALLS_IN_THIRD_SAVE = """
import sys
sys.modules["tensorflow"] = None  # JAX starts sooner
from pathlib import Path
import numpy as np
from tiny_runs import plan, train

def savez(file, whole=np.savez, **arrays):
    whole(file, **arrays)
    if "optimizer/steps" in arrays and arrays["optimizer/steps"] == 30:
        file.truncate(file.tell() // 2)
        print("saving", flush=True)
        sys.stdin.read()

np.savez = savez
train(Path(sys.argv[1]), plan(40, save_steps=10, ema=0.9, average_last=3), keep_best=True)
"""


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    run = tmp_path_factory.mktemp("whole")
    train(run, PLAN, keep_best=True)
    return run


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    run = tmp_path_factory.mktemp("earlier")
    train(run, PLAN, keep_best=True, interrupt_at=35)
    (run / "submission.csv").write_text("not needed")
    for path in [run, *run.rglob("*")]:
        path.chmod(0o555 if path.is_dir() else 0o444)
    return run


def test_going_on_from_a_read_only_folder_equals_not_stopping(whole, earlier, tmp_path):
    before = contents(earlier)
    assert train(tmp_path, PLAN, keep_best=True, resume_from=earlier) == 40
    for name in (CHECKPOINT, BEST):  # the best is a mean, over two of the earlier snapshots
        np.testing.assert_array_equal(stored(tmp_path / name), stored(whole / name))
    assert [row["seconds"] for row in log(tmp_path)] == [10, 20, 30, 40]
    assert len(list((tmp_path / "tensorboard").iterdir())) == 2
    assert all(path.stat().st_mode & 0o200 for path in tmp_path.rglob("*"))
    assert not (tmp_path / "submission.csv").exists()
    assert contents(earlier) == before


def test_the_folder_that_got_further_is_the_one_to_go_on_from(whole, earlier, tmp_path):
    ahead = shutil.copytree(whole, tmp_path / "ahead")
    assert train(ahead, PLAN, keep_best=True, resume_from=earlier, interrupt_at=30) == 40
    assert contents(ahead) == contents(whole)
    behind = tmp_path / "behind"
    assert train(behind, plan(30, average_last=3), keep_best=True, resume_from=earlier) == 30
    assert train(behind, PLAN, keep_best=True, resume_from=whole, interrupt_at=30) == 40
    assert [int(path.stem) for path in snapshots(behind)] == [20, 30, 40]
    assert (behind / BEST).read_bytes() == (whole / BEST).read_bytes()


def test_a_folder_of_no_run_or_of_another_is_refused_and_nothing_is_copied(earlier, tmp_path):
    assert "holds no checkpoint.npz" in train(tmp_path, plan(), resume_from=tmp_path / "typo")
    assert "other settings (data)" in train(tmp_path, plan(), identity="b", resume_from=earlier)
    assert not list(tmp_path.glob("[!.]*"))


def test_a_run_cut_off_before_its_first_checkpoint_starts_again(tmp_path):
    seldom = plan(20, save_steps=20)
    train(tmp_path, seldom, interrupt_at=15)
    assert {path.name for path in tmp_path.glob("[!.]*")} == {"log.csv", "tensorboard"}
    check_run_folder(tmp_path, inputs=[])
    assert train(tmp_path, seldom) == 20
    assert [row["step"] for row in log(tmp_path)] == [10, 20]


def test_a_checkpoint_from_before_the_options_goes_on(whole, earlier, tmp_path):
    groups = checkpoint.load(earlier / CHECKPOINT)[1]
    header = {"step": 30, "seconds": 30.0, "identity": {"data": "a"}}
    del groups["ema"]
    checkpoint.save(tmp_path / CHECKPOINT, header, **groups)
    assert train(tmp_path, plan(40)) == 40
    np.testing.assert_array_equal(stored(tmp_path / CHECKPOINT), stored(whole / CHECKPOINT))


def test_a_live_run_keeps_others_out_and_one_killed_while_saving_goes_on(whole, tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", STALLS_IN_THIRD_SAVE, tmp_path],
        cwd=Path(__file__).parent,
        env=os.environ | {"KERAS_BACKEND": "jax", "JAX_DISABLE_MOST_OPTIMIZATIONS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            assert process.stdout.readline() == "saving\n"
            assert "another process is training" in train(tmp_path, PLAN, keep_best=True)
        finally:
            process.kill()
    assert list(tmp_path.glob(f".{CHECKPOINT}.*.part"))
    assert checkpoint.load_header(tmp_path / CHECKPOINT)["step"] == 20

    assert train(tmp_path, PLAN, keep_best=True) == 40
    np.testing.assert_allclose(stored(tmp_path / BEST), stored(whole / BEST), atol=1e-3)
    assert not list(tmp_path.glob(".*.part"))
    left = {path for path in contents(tmp_path) if not str(path).startswith(("tensorboard", "."))}
    averaged = [path.relative_to(whole) for path in snapshots(whole)]
    assert left == {*map(Path, (CHECKPOINT, BEST, "log.csv")), *averaged}
