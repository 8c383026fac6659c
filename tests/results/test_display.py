import re
from base64 import b64decode

from rdkit import Chem

from molxlate import Reading


def test_a_reading_draws_its_molecule():
    molfile = Chem.MolToMolBlock(Chem.MolFromSmiles("CCO"))
    html = Reading(smiles="CCO", molfile=molfile)._repr_html_()
    svg = b64decode(re.search(r'base64,([^"]+)', html)[1]).decode()
    assert set(re.findall(r"bond-\d+", svg)) == {"bond-0", "bond-1"}
    assert "CCO" in html


def test_names_and_messages_stay_text():
    html = Reading(path="<b>.png", error="unknown label <i>")._repr_html_()
    assert "&lt;b&gt;.png" in html
    assert "label &lt;i&gt;" in html
    assert "<img" not in html
