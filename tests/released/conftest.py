import json
import tarfile
from pathlib import Path

import pytest


@pytest.fixture
def released(tmp_path, monkeypatch):
    """Unpacks an archive into the working folder, and gives what the release answered with it."""
    monkeypatch.chdir(tmp_path)

    def released(name):
        with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz")) as archive:
            archive.extractall(filter="data")
        return json.loads(Path(__file__).with_name(f"{name}.json").read_bytes())

    released("inputs")
    return released
