import os
from pathlib import Path

import pytest

from fake_model import FakeModel
from fake_pages import open_extractor
from molxlate.api import models

pytest_plugins = ["browsing"]

TESTS = Path(__file__).parent
QUICK = [  # they need only the test extra, and take under a minute together
    TESTS / name
    for name in """chem images results api/test_evaluation.py api/test_prediction.py
    api/test_submission.py cli/test_reading_commands.py io/test_tables.py parallel/test_lockstep.py
    reader/test_decisions.py reader/test_search.py reader/test_shipped_reader.py""".split()  # noqa: SIM905
]


def is_quick(path):
    return any(map(path.is_relative_to, QUICK))


def pytest_ignore_collect(collection_path, config):
    """The others are not even imported, as their extras may be missing."""
    holds_quick = any(path.is_relative_to(collection_path) for path in QUICK)
    if config.option.markexpr == "quick" and not (holds_quick or is_quick(collection_path)):
        return True
    return None


def pytest_itemcollected(item):
    if is_quick(item.path):
        item.add_marker("quick")


@pytest.fixture
def fake_model(monkeypatch):
    """Read with `FakeModel`, here and in the workers."""
    monkeypatch.setattr(models, "open_reader", FakeModel)


@pytest.fixture
def fake_pages(fake_model, monkeypatch):
    """Read pages with `FakeModel` too."""
    monkeypatch.setattr(models, "open_extractor", open_extractor)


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
