import numpy as np
import pytest

from molxlate.nn import checkpoint


@pytest.fixture
def path(tmp_path):
    checkpoint.save(tmp_path / "c.npz", {"step": 3}, model=[np.arange(500.0), np.eye(2)], empty=[])
    return tmp_path / "c.npz"


def test_round_trip(path):
    header, groups = checkpoint.load(path)
    assert (header["step"], groups["empty"]) == (3, [])
    np.testing.assert_array_equal(groups["model"][1], np.eye(2))
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b"text", lambda b: b[:-99], lambda b: b[:2000] + b"oops" + b[2004:]],
)
def test_a_damaged_file_is_named(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match=r"c\.npz is not a checkpoint"):
        checkpoint.load(path)


def test_a_newer_format_is_refused(path, monkeypatch):
    monkeypatch.setattr(checkpoint, "FORMAT", checkpoint.FORMAT - 1)
    with pytest.raises(ValueError, match="newer molxlate"):
        checkpoint.load(path)
