from random import Random

import numpy as np
import pytest

from molxlate.chem.sketch import Bond, BondKind
from molxlate.reader import vocabulary as words
from molxlate.reader.train.examples import Examples, graph_example
from molxlate.synth.drawing import Drawing
from molxlate.synth.stream import DrawingStream


@pytest.fixture
def molecules(tmp_path):
    path = tmp_path / "list.smi"
    path.write_text("CC(=O)Oc1ccccc1C(=O)O\nnot-a-molecule\nCN1CCC[C@H]1c1cccnc1\n")
    return path


def same(one, other):
    return one.keys() == other.keys() and all(np.array_equal(one[k], other[k]) for k in one)


def test_the_seed_and_the_number_fix_a_batch(molecules):
    batch = Examples.of(molecules, 5, seed=1)(3)
    assert {len(array) for array in batch.values()} == {5}
    assert same(batch, Examples.of(molecules, 5, seed=1)(3))
    assert not same(batch, Examples.of(molecules, 5, seed=1)(4))
    assert not same(batch, Examples.of(molecules, 5, seed=2)(3))


def test_a_cache_changes_nothing_and_saves_the_drawing(molecules, tmp_path, monkeypatch):
    plain, cached = Examples.of(molecules, 24)(0), Examples.of(molecules, 24, cache=tmp_path / "c")
    assert same(cached(0), plain)
    monkeypatch.setattr(DrawingStream, "_draw", None)
    assert same(cached(0), plain)


def test_a_rewritten_list_is_read_again(molecules, tmp_path):
    examples = Examples.of(molecules, 3, cache=tmp_path / "c")
    before = examples(0)
    molecules.write_text("CCCCCCBr\n")
    assert not same(examples(0), before)
    molecules.write_text("nonsense\n")
    with pytest.raises(ValueError, match="hardly any molecules"):
        examples(0)


def test_targets_lie_on_the_ink(molecules):
    batch, hits = Examples.of(molecules, 48)(0), []
    for ink, points, atoms in zip(batch["ink"], batch["points"], batch["atoms"], strict=True):
        for x, y in points[atoms[:, 0] > 0].astype(int):
            hits.append(ink[max(y - 3, 0) : y + 4, max(x - 3, 0) : x + 4].max() > 30)
    assert len(hits) > 400
    assert np.mean(hits) > 0.95


def amine(*, stroke):
    """An N with a wedge to its left and a methyl below it, whose stroke may have vanished."""
    ink = np.zeros((100, 100), np.uint8)
    ink[38:43, 26:44] = 255
    ink[46:64, 50] = 255 * stroke
    points = np.array([(26.0, 40), (50, 40), (50.5, 64)])
    bonds = [Bond(1, 0, BondKind.WEDGE), Bond(1, 2)]
    return Drawing(ink, 24, points, ["C", "N", "C"], [0, 1, 0], [3, 2, 3], bonds)


def test_targets_name_the_atoms_and_the_way_a_wedge_points():
    example = graph_example(amine(stroke=True), Random(0))
    assert [words.SYMBOLS[i] for i in example["atoms"][:4, 0]] == ["C", "N", "C", words.NO_ATOM]
    assert example["atoms"][1, 1:].tolist() == [words.CHARGES.index(1), 2, 0]
    assert words.LINKS[example["links"][1, 0]] == (BondKind.WEDGE, False)
    assert words.LINKS[example["links"][0, 1]] == (BondKind.WEDGE, True)


def test_a_lost_methyl_is_told_by_its_holder_in_any_turn():
    ways = set()
    for seed in range(150):
        example = graph_example(amine(stroke=False), Random(seed))
        assert np.count_nonzero(example["atoms"][:, 0]) == 2
        ways.add((int(example["turns"]), words.LOST_METHYLS[example["atoms"][1, 3]]))
    assert ways == {(0, (0, 1)), (1, (1, 0)), (2, (0, -1)), (3, (-1, 0))}
