import pytest

from molxlate.chem.mixtures import count_structures

BASE, ACID, NEUTRAL = "CN1CCCC1c1cccnc1", "CC(C)Cc1ccc(C(C)C(=O)O)cc1", "COc1ccc2ccccc2c1"


@pytest.mark.parametrize(
    ("smiles", "count"),
    [
        (f"{BASE}.OC(=O)[C@H](O)[C@@H](O)C(=O)O.CCO.O", 1),
        (f"{ACID}.NC(CO)(CO)CO", 1),
        (f"{NEUTRAL}.CCOC(C)=O", 1),
        (f"{BASE}.{ACID}", 2),
        (f"{NEUTRAL}.OC(=O)C(=O)O", 2),
        (f"{NEUTRAL}.CCBr", 2),
        (f"{BASE}.{BASE}", 2),
        ("CCO.CC(C)=O", 2),
    ],
)
def test_only_solvents_and_salt_formers_belong_to_a_compound(smiles, count):
    assert count_structures(smiles) == count
