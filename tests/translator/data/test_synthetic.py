import subprocess
import sys
from contextlib import closing
from itertools import islice

import cv2
import numpy as np
import pytest

from drawn_data import SMILES
from molxlate.reader.reader import Reader
from molxlate.results.options import COMPETITION
from molxlate.translator.data import synthetic
from molxlate.translator.data.sources import open_source
from molxlate.translator.data.synthetic import Synthetic
from molxlate.translator.tokens import END, VOCABULARY
from pictures import inchi

SIZE = (128, 192)


def listed(folder, molecules):
    folder.mkdir(exist_ok=True)
    (folder / "list.smi").write_text("\n".join(molecules))
    return folder / "list.smi"


@pytest.fixture
def in_this_process(monkeypatch):
    """BatchStream are made here, where the module's patched constants hold."""
    monkeypatch.setattr(
        synthetic, "prefetched", lambda make, first, _: (make(n) for n in range(first, first + 99))
    )


def take(source, count, first=0, batch_size=3, augment=True):
    with closing(source.batches(first, batch_size=batch_size, seed=0, augment=augment)) as batches:
        return list(islice(batches, count))


def labels_of(batch):
    return [VOCABULARY.decode(row) for row in batch["tokens"]]


def test_batches_from_workers_go_on_from_any_step_and_show_their_labels(tmp_path):
    source = Synthetic(listed(tmp_path, SMILES), SIZE, workers=1)
    batches = take(source, 4)
    np.testing.assert_equal(take(source, 2, first=2), batches[2:])
    assert {name: (array.shape, array.dtype) for name, array in batches[0].items()} == {
        "image": ((3, *SIZE), np.uint8),
        "tokens": ((3, source.longest), np.int32),
    }
    reader = Reader()
    read = [reader.read(image, COMPETITION).inchi for b in batches for image in b["image"]]
    labels = [label for batch in batches for label in labels_of(batch)]
    assert len(set(labels)) > 6
    assert sum(map(str.__eq__, read, labels)) >= 8


def test_validation_molecules_are_never_trained_on_however_they_are_written(
    tmp_path, monkeypatch, in_this_process
):
    monkeypatch.setattr(synthetic, "_HELD_OUT", 0.4)
    source = open_source(listed(tmp_path, [*SMILES[:10], *map(inchi, SMILES[:10])]))
    held_out = [one.inchi for one in source.examples("validation")]
    trained = {*labels_of(take(source, 1, batch_size=40)[0])}
    assert {one.inchi for one in source.examples("train", 25)} == trained
    assert held_out
    assert trained == {*map(inchi, SMILES[:10])} - {*held_out}
    counts = [source.count(split) for split in ("train", "validation", "test")]
    assert counts == [None, len(held_out), 0]
    assert sum(source.lengths) == 20 - len(held_out)


def test_a_long_or_broken_molecule_is_reported_and_never_cut(
    tmp_path, monkeypatch, in_this_process
):
    monkeypatch.setattr(synthetic, "_USUAL_SHARE", 0.5)
    path = listed(tmp_path, ["OCCN", "OCCO", "C" * 30, "C1CC", "NCCN"])
    with pytest.warns(UserWarning, match="line [34] is passed over"):
        (batch,) = take(source := Synthetic(path, SIZE), 1, batch_size=12)
    assert set(labels_of(batch)) == set(map(inchi, ["OCCN", "OCCO", "NCCN"]))
    assert (batch["tokens"] == END).sum() == 12
    assert f"the limit is {source.longest}" in source.passed_over[3]


def test_augmenting_shifts_a_drawing_without_cutting_it(tmp_path, in_this_process):
    source = Synthetic(listed(tmp_path, SMILES), (64, 96))
    still, shifted = (take(source, 1, batch_size=10, augment=a)[0]["image"] for a in (False, True))
    assert still.sum(axis=(1, 2)).tolist() == shifted.sum(axis=(1, 2)).tolist()
    assert list(map(cv2.boundingRect, still)) != list(map(cv2.boundingRect, shifted))


def test_identity_follows_the_molecules_and_not_the_path(tmp_path):
    lists = {"a": SMILES[:3], "b": SMILES[:3], "c": SMILES[:4]}
    a, b, c = (Synthetic(listed(tmp_path / name, lists[name]), SIZE) for name in lists)
    assert a.identity() == b.identity() != c.identity()
    np.testing.assert_equal(list(a.examples("train", 4)), list(b.examples("train", 4)))


def test_a_file_of_something_else_is_refused(tmp_path):
    with pytest.raises(ValueError, match="no molecule that can be read"):
        open_source(listed(tmp_path, ["hello", "world"]))


def test_it_needs_no_tensorflow(tmp_path):
    pytest.importorskip("jax")
    code = (
        "import os, sys; sys.modules['tensorflow'] = None; os.environ['KERAS_BACKEND'] = 'jax'\n"
        "from molxlate.translator.data.synthetic import Synthetic\n"
        "source = Synthetic(sys.argv[1], workers=1)\n"
        "batches = source.batches(0, batch_size=2, seed=0, augment=True)\n"
        "print(len(next(batches)['image'])); batches.close()"
    )
    command = [sys.executable, "-c", code, listed(tmp_path, ["OCCN"])]
    assert subprocess.check_output(command) == b"2\n"
