"""Laws of the label grammar, on labels that nobody listed."""

from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem

from molxlate.chem.labels import expand

# As written to the right of a bond, to its left, and as SMILES.
LINKS = [("CH2", "CH2", "C"), ("CF2", "CF2", "C(F)(F)"), ("(CH2)3", "(CH2)3", "CCC")]
ENDS = [("OMe", "MeO", "OC"), ("NH2", "H2N", "N"), ("Ph", "Ph", "c1ccccc1"), ("Br", "Br", "Br")]


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from(LINKS), max_size=3), st.sampled_from(ENDS))
def test_a_chain_means_the_same_in_either_direction(links, end):
    rightwards, leftwards, smiles = zip(*links, end, strict=True)
    forth, back = "".join(rightwards), "".join(reversed(leftwards))
    for text, anchor in ((forth, 0), (back, len(back) - 1)):
        found = expand(text, [(anchor, 1)]).smiles
        assert Chem.CanonSmiles(found) == Chem.CanonSmiles("[1*]" + "".join(smiles)), text


def test_a_label_with_countless_readings_is_given_up_and_a_long_one_is_not():
    assert expand("C12S4S5S6", [(6, 1), (3, 1), (6, 2), (3, 1)]) is None  # the ticks of a chart
    assert expand("CH2CH2CONHCH2CH2NHCOCH2CH2SO2NH", [(0, 1), (29, 1)])
