import os

import pytest

from fake_model import FakeModel
from molxlate.api import models

pytest_plugins = ["browsing"]


@pytest.fixture
def fake_model(monkeypatch):
    """Read with `FakeModel`, here and in the workers."""
    monkeypatch.setattr(models, "open_reader", FakeModel)


@pytest.fixture
def no_host(monkeypatch, tmp_path):
    """Start in an empty folder, with no sign of a platform, and leave the environment as it was."""
    monkeypatch.chdir(tmp_path)
    for name in ("KAGGLE_KERNEL_RUN_TYPE", "MOLXLATE_KAGGLE_ROOT", "COLAB_RELEASE_TAG"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def kaggle_root(no_host, monkeypatch, tmp_path):
    (tmp_path / "root" / "input").mkdir(parents=True)
    monkeypatch.setenv("MOLXLATE_KAGGLE_ROOT", os.fspath(tmp_path / "root"))
    return tmp_path / "root"
