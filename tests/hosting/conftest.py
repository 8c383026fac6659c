import os

import pytest


@pytest.fixture(autouse=True)
def _no_host(monkeypatch, tmp_path):
    """Start in an empty folder, with no sign of a platform, and leave the environment as it was."""
    monkeypatch.chdir(tmp_path)
    for name in ("KAGGLE_KERNEL_RUN_TYPE", "MOLXLATE_KAGGLE_ROOT", "COLAB_RELEASE_TAG"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def kaggle_root(monkeypatch, tmp_path):
    (tmp_path / "root" / "input").mkdir(parents=True)
    monkeypatch.setenv("MOLXLATE_KAGGLE_ROOT", os.fspath(tmp_path / "root"))
    return tmp_path / "root"
