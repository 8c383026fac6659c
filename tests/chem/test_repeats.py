"""Brackets with a number of repeats."""

import pytest
from test_sketch_to_molecule import draw, inchi, inchi_of, write

from molxlate.chem.molecule import to_molecule
from molxlate.chem.sketch import BRACKET, Atom


def bracketed(smiles, *brackets):
    """Each bracket is the ends of the bond that it crosses, and its text."""
    sketch = draw(smiles)
    for begin, end, text in brackets:
        one, other = sketch.atoms[begin], sketch.atoms[end]
        sketch.atoms.append(Atom(BRACKET, (one.x + other.x) / 2, (one.y + other.y) / 2, text=text))
    return sketch


@pytest.mark.parametrize("count", [1, 2, 3, 12])
@pytest.mark.parametrize(
    ("head", "unit", "tail", "last"),
    [
        ("F[C@H](N)C", "C", "[C@H](C)/C=C/Cl", 4),
        ("F[C@H](N)C", "OCC", "O", 6),
        ("F[C@H](N)C", "C[C@H](C)O", "C[C@H](C)Cl", 7),
        ("F[C@H](N)C", r"C/C=C\C", "O", 7),
    ],
)
def test_a_unit_is_repeated_with_its_stereo(head, unit, tail, last, count):
    sketch = bracketed(head + unit + tail, (3, 4, ""), (last, last + 1, str(count)))
    assert inchi(sketch) == inchi_of(head + unit * count + tail)


def test_a_unit_may_hold_a_label_or_lie_in_a_ring():
    sketch = write(bracketed("FCN(C)CO", (1, 2, ""), (4, 5, "2")), 3, "Boc")
    assert inchi(sketch) == inchi_of("FC" + "N(C(=O)OC(C)(C)C)C" * 2 + "O")
    assert inchi(bracketed("O1CCCC1", (1, 2, ""), (2, 3, "3"))) == inchi_of("O1CCCCCC1")


def test_two_pairs_each_have_their_own_number():
    sketch = bracketed("FCCOCCN", (0, 1, ""), (1, 2, ""), (3, 4, ""), (5, 6, ""))
    by_place = sorted(sketch.atoms[7:], key=lambda atom: atom.x)
    by_place[1].text = by_place[3].text = "3"
    assert inchi(sketch) == inchi_of("FCCCCOCCCCCCN")


@pytest.mark.parametrize("text", ["n", "", "2-4", "0", "999"])
def test_without_a_usable_number_there_is_no_inchi(text):
    molecule = to_molecule(bracketed("FCCO", (0, 1, ""), (2, 3, text)))
    assert (molecule.inchi, molecule.error) == ("", "the drawing has repeat brackets")
