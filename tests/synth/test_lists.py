import gzip

import pytest

from molxlate.synth.lists import read_entries, read_molecules

ETHANOL = "InChI=1S/C2H6O/c1-2-3/h3H,2H2,1H3"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="list.smi"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "content",
    [
        "CCO\nC#N",
        "\ufeffCCO\r\nC#N\r\n",
        "CCO\rC#N\r",
        "```\nCCO\nC#N\n```\n",
        "# from the shelf, as SMILES\n\n  CCO ethyl alcohol\n\nC#N\tcyanide\n",
        b"CCO \xe9thanol\nC#N\n",
        'CCO,ethanol\n"C#N";cyanide\n,\n',
        "SMILES Name\nCCO ethyl alcohol\nC#N x\n",
        "List of SMILES\n\nsmiles\nCCO\nsmiles\nC#N\n",
        "id smiles\n1 CCO\n2 C#N\n",
        'My shelf\nname,Canonical SMILES\n"1,2\nx",CCO\n,\nname,Canonical SMILES\nb, C#N\n',
        'name,smiles\n# a,"b\n"x\n# y",CCO\n"z\n",C#N\n',
        "#;InChIKey;SMILES\n1;X;CCO\n2;Y;C#N\n",
        "name\tIsomericSMILES\nethyl alcohol\tCCO\nx\tC#N\n",
    ],
)
def test_a_list_as_people_save_it(saved, content):
    assert read_molecules(saved(content)) == ["CCO", "C#N"]


@pytest.mark.parametrize(
    "content",
    ["{} ethanol\n", "InChI\n{}\n", '"{}",ethanol\n', 'image_id,InChI\n0a,"{}"\n', "InChI;n\n{};1"],
)
def test_an_inchi_keeps_its_commas(saved, content):
    assert read_molecules(saved(content.format(ETHANOL))) == [ETHANOL]


def test_gzip_and_line_numbers(saved):
    path = saved(gzip.compress(b'# a\nname,smiles\n"x\ny",C\n\nz,N\nnone,\n'), "list.csv.gz")
    assert list(read_entries(path)) == [(3, "C"), (6, "N"), (7, "")]


def test_a_column_can_be_named(saved):
    assert list(read_entries(saved("smiles,Product\nC,N\n"), "product")) == [(2, "N")]
    with pytest.raises(ValueError, match="no column headed product"):
        list(read_entries(saved("C\n"), "product"))


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("# nothing\nsmiles\n", "a.smi", "lists no molecules"),
        ("SMILES,InChI\nC,x\n", "a.csv", "line 1: SMILES and InChI could each be"),
        (f"id,InChI\n1,{ETHANOL}\n", "a.csv", "line 2: more cells"),
        ('id,smiles\n"1,C\n2,N\n', "a.csv", "line 2: .* quote missing"),
        ("CCO\n".encode("utf-16"), "a.smi", "not UTF-8"),
        ("C\n\n\n  1  0  0  0  0  0  0  0  0  0999 V2000\n", "a.sdf", "holds molfiles"),
        ("CCO\n", "a.gz", "cannot be read"),
        (gzip.compress(b"CCO\n" * 99, mtime=0)[:-9], "a.gz", "cannot be read"),
    ],
)
def test_a_refusal_names_its_cause(saved, content, name, cause):
    with pytest.raises(ValueError, match=cause):
        read_molecules(saved(content, name))
