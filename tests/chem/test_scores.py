from dataclasses import replace

import pytest
from rdkit import Chem

from molxlate.chem.scores import first_wrong_layer, is_valid, score, without_stereo


def inchi(smiles):
    return Chem.MolToInchi(Chem.MolFromSmiles(smiles))


@pytest.mark.parametrize(
    ("one", "other", "layer"),
    [
        ("CCO", "CCN", "formula"),
        ("CCO", "COC", "connections"),
        ("C=CCC", "CC=CC", "hydrogens"),
        ("CC(=O)O", "CC(=O)[O-]", "charge"),
        ("C/C=C/C", "C/C=C\\C", "double-bond stereo"),
        ("C[C@H](N)O", "C[C@@H](N)O", "tetrahedral stereo"),
        ("C[C@H](N)O", "CC(N)O", "tetrahedral stereo"),
        ("CO", "[13CH3]O", "isotopes"),
        ("O", "[2H]O[2H]", "isotopes"),
    ],
)
def test_first_wrong_layer(one, other, layer):
    assert first_wrong_layer(inchi(one), inchi(other)) == layer


def test_stripping_stereo_gives_the_flat_molecules_inchi():
    assert without_stereo(inchi("[13CH3]/C=C/[C@H](N)O")) == inchi("[13CH3]C=CC(N)O")


@pytest.mark.parametrize("text", ["", "CCO", "InChI=1S/", "InChI=1S/C2H6O/c1-2-9/h3H,2H2,1H3"])
def test_invalid_inchis_are_told_quietly(text, capfd):
    assert not is_valid(text)
    assert capfd.readouterr().err == ""


def test_scores_of_a_mixed_set():
    true = inchi("C[C@H](N)O")
    mirrored = inchi("C[C@@H](N)O")
    scores = score([(true, true), (mirrored, true), (mirrored, true), (true[3:], true), ("", true)])
    assert scores.mean_distance.value == (0 + 1 + 1 + 3 + len(true)) / 5
    assert scores.exact.value == 0.2
    assert scores.exact_without_stereo.value == 0.6
    assert scores.valid.value == 0.6
    assert scores.errors == {"no prediction": 1, "prefix": 1, "tetrahedral stereo": 2}


def test_the_interval_is_the_binomials():
    water = inchi("O")
    exact = score([(water, water)] * 8000 + [("", water)] * 2000).exact
    margin = 1.96 * (0.8 * 0.2 / 10_000) ** 0.5
    assert (exact.low, exact.high) == pytest.approx((0.8 - margin, 0.8 + margin), abs=0.001)


def test_a_fair_sample_stands_for_too_many_wrong_answers(monkeypatch):
    monkeypatch.setattr("molxlate.chem.scores.MOST_CHECKED", 1000)
    checked = []

    def mapper(_, texts):
        checked.append(len(texts))
        return [int(text) >= 6000 for text in texts]  # only the last quarter, so order would show

    pairs = [(str(n), "x") for n in range(8000)] + [("x", "x"), ("", "x")] * 1000
    sampled, whole = score(pairs, mapper=mapper), score(pairs, mapper=mapper, check_all=True)
    assert checked == [1000, 8000]
    assert (whole.valid.value, whole.unchecked, sampled.unchecked) == (0.3, 0, 7000)
    assert sampled.valid.low < 0.3 < sampled.valid.high
    margin = 1.96 * 0.8 * (0.25 * 0.75 / 1000) ** 0.5
    assert sampled.valid.high - sampled.valid.low == pytest.approx(2 * margin, rel=0.15)
    assert replace(sampled, valid=whole.valid, unchecked=0) == whole
    assert "1,000 of the 8,000 wrong answers" in str(sampled)
    assert "estimated" not in str(whole)
