import pytest

from fake_model import FakeModel
from molxlate import models

pytest_plugins = ["browsing"]


@pytest.fixture
def fake_model(monkeypatch):
    """Read with `FakeModel`, here and in the workers."""
    monkeypatch.setattr(models, "load_model", FakeModel)
