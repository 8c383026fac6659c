import os
import sys
from types import SimpleNamespace

import pytest

from molxlate.core import hardware, platforms
from molxlate.core.platforms import (
    COMPETITION,
    choose_backend,
    find_competition,
    find_efficientnet,
    find_input,
    host,
    output_folder,
    scratch_folder,
)

pytestmark = pytest.mark.usefixtures("no_host")


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def competition(folder, header="image_id,InChI"):
    write(folder / "train_labels.csv", header)
    write(folder / "train/a/b/c/abc.png")
    return folder


def test_each_host_has_an_output_and_a_scratch_folder_outside_it(monkeypatch, tmp_path):
    def folders():
        output, scratch = output_folder(), scratch_folder()
        assert output.is_dir()
        assert scratch.is_dir()
        assert not scratch.is_relative_to(output)
        assert "drive" not in scratch.parts
        return host(), output.relative_to(tmp_path).as_posix()

    assert folders() == ("local", "molxlate-output")
    monkeypatch.setattr(platforms, "_COLAB", tmp_path / "content")
    monkeypatch.setenv("COLAB_RELEASE_TAG", "release")
    assert folders() == ("colab", "content/molxlate-output")
    (tmp_path / "content/drive/MyDrive").mkdir(parents=True)
    assert folders() == ("colab", "content/drive/MyDrive/molxlate-output")
    monkeypatch.setenv("MOLXLATE_KAGGLE_ROOT", "root")  # Kaggle's image keeps Colab's variables
    assert folders() == ("kaggle", "root/working")


@pytest.mark.parametrize("layout", ["", "competitions"])
def test_the_competition_is_found_among_other_inputs(kaggle_root, layout):
    competition(kaggle_root / "input/another-competition", "id,label")
    write(kaggle_root / "input/a-table-alone/sample_submission.csv", "image_id,InChI")
    assert find_competition() is None
    competition(kaggle_root / "input/a-small-copy")
    data = competition(kaggle_root / "input" / layout / COMPETITION)
    assert find_competition() == data


def test_a_named_folder_must_hold_the_competition(tmp_path):
    data = competition(tmp_path / "downloads/unpacked")
    assert find_competition() is None
    assert find_competition("downloads") == find_competition(data) == data
    with pytest.raises(ValueError, match="holds neither"):
        find_competition("mistyped")
    assert competition(tmp_path / COMPETITION) == find_competition()


def test_every_earlier_output_is_found_and_no_image_folder_is_opened(kaggle_root, monkeypatch):
    competition(kaggle_root / "input" / COMPETITION)
    outputs = ["working", "input/train", "input/notebooks/a/molxlate-train-2"]
    markers = [write(kaggle_root / output / "records/manifest.json") for output in outputs]
    opened, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: opened.append(str(path)) or scandir(path))
    assert find_input("records/manifest.json") == find_input("records/*.json") == markers
    assert any(COMPETITION in path for path in opened)
    assert not any(os.path.join("train", "a") in path for path in opened)


def test_an_earlier_output_is_found_on_a_laptop():
    assert find_input("*.journal") == []
    journal = write(output_folder() / "submission.csv.journal")
    assert find_input("*.journal") == [journal]


@pytest.mark.parametrize("layout", ["", "datasets/alice"])
def test_bundled_weights_are_preferred_to_the_hubs(kaggle_root, layout):
    write(kaggle_root / "input/another-model/model.safetensors")
    assert find_efficientnet() == "hf://timm/efficientnet_b0.ra_in1k"
    card = write(kaggle_root / "input" / layout / "molxlate-bundle" / platforms.EFFICIENTNET_CARD)
    assert find_efficientnet() == str(card.parent)


@pytest.mark.parametrize(
    ("device", "tensorflow", "preset", "backend"),
    [
        ("0x0063", True, "", "jax"),  # a v5e
        ("0x001f", True, "", "tensorflow"),  # by Google, but no TPU
        ("0x001f", None, "", "jax"),
        ("0x0063", True, "tensorflow", "tensorflow"),
    ],
)
def test_the_backend(monkeypatch, tmp_path, device, tensorflow, preset, backend):
    write(tmp_path / "pci/0/vendor", "0x1ae0\n")
    write(tmp_path / "pci/0/device", f"{device}\n")
    monkeypatch.setattr(hardware, "_PCI_DEVICES", tmp_path / "pci")
    monkeypatch.setattr(hardware, "find_spec", {"tensorflow": tensorflow}.get)
    monkeypatch.delitem(sys.modules, "keras", raising=False)
    monkeypatch.setenv("KERAS_BACKEND", preset)
    assert choose_backend() == os.environ["KERAS_BACKEND"] == backend


def test_choosing_too_late_is_an_error(monkeypatch):
    config = SimpleNamespace(backend=lambda: "tensorflow")
    monkeypatch.setitem(sys.modules, "keras", SimpleNamespace(config=config))
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    with pytest.raises(ValueError, match="restart"):
        choose_backend()
