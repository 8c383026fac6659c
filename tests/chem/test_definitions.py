"""The text that defines variables, and the spelling of its values."""

import pytest
from test_sketch_to_molecule import inchi_of
from test_substitution import labelled

from molxlate.chem.definitions import read_definitions
from molxlate.chem.molecule import InvalidMolecule
from molxlate.chem.values import make_compound


def spelt(line):
    """Each compound as "before|name=value/value ...|after"."""
    return [
        "|".join(
            [
                each.before.strip(":,"),
                " ".join(f"{name}={'/'.join(values)}" for name, values in each.values.items()),
                each.after.strip("), "),
            ]
        )
        for each in read_definitions(line)
    ]


@pytest.mark.parametrize(
    ("line", "compounds"),
    [
        ("R = CF₃", ["|R=CF3|"]),
        ("2m, X= NO₂, 10 h, 0% yield", ["2m|X=NO2|10 h, 0% yield"]),
        ("4: R₁ = OH; R² = R3 = H", ["4|R1=OH R2=H R3=H|"]),
        ("Rl = Me, R\u2032 ¼ Phᵃ", ["|R1=Me R'=Ph|"]),
        ("R¹=CH₂CH3R²=ᵗBu", ["|R1=CH2CH3 R2=tBu|"]),
        ("R1, R2 = Cl", ["|R1=Cl R2=Cl|"]),
        ("R1/R2 = H/Me", ["|R1=H R2=Me|"]),
        ("X = O, S or NH", ["|X=O/S/NH|"]),
        ("n = 1, 2", ["|n=1/2|"]),
        ("n = 1, 5, 85%", ["|n=1|5, 85%"]),
        ("Ar = 3,5-(CF3)2C6H3, dr = 3:1", ["|Ar=3,5-(CF3)2C6H3|dr = 3:1"]),
        ("R = CH2CH=CH2", ["|R=CH2CH=CH2|"]),
        ("R = ¹⁸F", ["|R=¹⁸F|"]),
        ("1 R = H emodin", ["1|R=H|emodin"]),
        ("R = C1-C4 alkyl", ["|R=C1-C4alkyl|"]),
        ("R = H (3a), Me(3b)", ["|R=H|(3a", "|R=Me|(3b"]),
        ("R = H, 3a; R = Me, 3b", ["|R=H|3a", "|R=Me|3b"]),
        ("3a: R = H, 3b: R = Me", ["3a|R=H|", "3b|R=Me|"]),
        ("SB1 (R=H), SB2 (R=Me)", ["SB1|R=H|", "SB2|R=Me|"]),
        ("IC50 = 3 nM", []),
    ],
)
def test_a_line_gives_each_compound_its_values(line, compounds):
    assert spelt(line) == compounds


@pytest.mark.parametrize(
    ("value", "group", "is_sure"),
    [
        ("CI", "Cl", True),
        ("0Me", "CO", True),
        ("N02", "O=[N+]([O-])", True),
        ("4-CIC6H4", "c1cc(Cl)ccc1", True),
        ("CH22CH3", "CC", True),
        ("C10H21", "C" * 10, True),
        ("3,4-dichlorophenyl", "c1cc(Cl)c(Cl)cc1", True),
        ("thiophen-2-yl", "s1cccc1", True),
        ("CF", "FC(F)(F)", False),
        ("NO", "O=N", False),
    ],
)
def test_words_and_misread_values_are_understood(value, group, is_sure):
    molecule, certainty = make_compound(labelled("Cc1ccccn1", _0="R"), {"R": value})
    assert (molecule.inchi, certainty == 1) == (inchi_of(group + "c1ccccn1"), is_sure)


@pytest.mark.parametrize("value", ["", "alkyl", "halogen", "O", "10", "N.D.", "CF", "NMe"])
def test_a_printed_value_is_not_mended(value):
    with pytest.raises(InvalidMolecule):
        make_compound(labelled("Cc1ccccn1", _0="R"), {"R": value}, is_recognised=False)
