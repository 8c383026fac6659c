import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from molxlate.chem.elements import ATOMIC_NUMBERS
from molxlate.translator.tokens import END, PAD, START, VOCABULARY, Vocabulary
from pictures import inchi


def pieces(label):
    return [VOCABULARY.tokens[token] for token in VOCABULARY.encode(label)[:-1]]


def test_elements_numbers_and_layers_are_single_tokens():
    assert pieces("InChI=1S/C12H21ClO/c10-2(13)14/h3H2,1H3") == [
        *("InChI=1S/", "C", "12", "H", "21", "Cl", "O", "/c", "10", "-", "2", "(", "13", ")"),
        *("14", "/h", "3", "H2,", "1", "H3"),
    ]


@pytest.mark.parametrize(
    "smiles",
    [
        "C/C=C/[C@H](N)C(=O)[O-].[Na+]",
        "[2H]C([3H])([13CH3])O[2H]",
        "C[C@H](O)C(N)[C@H](C)[2H]",
        "CC[N+](C)(C)C.CC[N+](C)(C)C.[O-]S([O-])(=O)=O",
        "[H][H]",
        "C" * 250,
    ],
)
def test_real_labels_come_back(smiles):
    ids = VOCABULARY.encode(inchi(smiles))
    assert ids[-1] == END
    assert min(ids[:-1]) > END
    assert VOCABULARY.decode(ids) == inchi(smiles)


def test_every_element_has_a_token():
    assert set(ATOMIC_NUMBERS) <= set(VOCABULARY.tokens)
    assert len(set(VOCABULARY.tokens)) == len(VOCABULARY)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(VOCABULARY.tokens[END + 1 :]) | st.text("0123456789", max_size=5)))
def test_any_run_of_tokens_and_digits_comes_back(parts):
    assert VOCABULARY.decode(VOCABULARY.encode("".join(parts))) == "".join(parts)


@pytest.mark.parametrize("label", ["InChI=1/CH4", "InChI=1S/C H4", "InChI=1S/C\n", "<end>", "C٣"])
def test_what_cannot_be_spelt_is_refused(label):
    with pytest.raises(ValueError, match="the label holds"):
        VOCABULARY.encode(label)


def test_decoding_stops_at_the_end_and_passes_over_start_and_padding():
    vocabulary = Vocabulary((*VOCABULARY.tokens[:3], "a", "ab"))
    assert vocabulary.encode("aab") == [3, 4, END]
    assert vocabulary.decode([START, 3, PAD, 4, END, 3]) == "aab"
