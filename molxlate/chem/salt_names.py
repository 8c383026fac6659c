"""Reads a salt or solvate that is written out, such as `hemifumarate` or `·1/2 H2SO4`."""

import re
from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from rdkit import Chem, rdBase

from molxlate.chem.labels import expand
from molxlate.chem.mixtures import is_common_partner
from molxlate.chem.tokens import DIGIT_LOOKALIKES

# These mean a salt or solvate even after a drug's name.
_ALWAYS_SALTS = {
    "hydrochloride": "Cl",
    "hydrobromide": "Br",
    "hydroiodide hydriodide": "I",
    "hydrate": "O",
    "maleate": r"OC(=O)/C=C\C(=O)O",
    "fumarate": "OC(=O)/C=C/C(=O)O",
    "mesylate mesilate methanesulfonate": "CS(=O)(=O)O",
    "esylate esilate ethanesulfonate": "CCS(=O)(=O)O",
    "besylate besilate benzenesulfonate": "OS(=O)(=O)c1ccccc1",
    "tosylate tosilate toluenesulfonate": "Cc1ccc(cc1)S(=O)(=O)O",
    "citrate": "OC(=O)CC(O)(CC(=O)O)C(=O)O",
    "tartrate bitartrate": "OC(=O)C(O)C(O)C(=O)O",
    "malate": "OC(=O)CC(O)C(=O)O",
    "succinate": "OC(=O)CCC(=O)O",
    "oxalate": "OC(=O)C(=O)O",
    "pamoate embonate": "OC(=O)c1cc2ccccc2c(Cc2c(O)c(C(=O)O)cc3ccccc23)c1O",
    "sodium": "[Na+]",
    "potassium": "[K+]",
    "lithium": "[Li+]",
    "calcium": "[Ca+2]",
    "magnesium": "[Mg+2]",
}
# After a name, these are as likely to be an ester or a reagent: ethyl acetate, acetyl chloride.
_SOMETIMES_SALTS = {
    "acetate": "CC(=O)O",
    "trifluoroacetate": "OC(=O)C(F)(F)F",
    "formate": "OC=O",
    "lactate": "CC(O)C(=O)O",
    "benzoate": "OC(=O)c1ccccc1",
    "triflate": "OS(=O)(=O)C(F)(F)F",
    "sulfate sulphate bisulfate hydrogensulfate": "OS(=O)(=O)O",
    "phosphate": "OP(=O)(O)O",
    "nitrate": "O[N+](=O)[O-]",
    "chloride": "[Cl-]",
    "bromide": "[Br-]",
    "iodide": "[I-]",
    "ammonium": "[NH4+]",
    "zinc": "[Zn+2]",
}
_METALS = {"Na": "[Na+]", "K": "[K+]", "Li": "[Li+]", "Ca": "[Ca+2]", "Mg": "[Mg+2]"}
_COUNTS = "mono di tri tetra penta hexa hepta octa nona deca undeca dodeca".split()  # noqa: SIM905
_PREFIXES = {prefix: Fraction(count) for count, prefix in enumerate(_COUNTS, 1)} | {
    "hemi": Fraction(1, 2),
    "sesqui": Fraction(3, 2),
    "hemipenta": Fraction(5, 2),
    "bis": Fraction(2),
    "tris": Fraction(3),
}
_LETTER_LOOKALIKES = str.maketrans("l10", "iio")
_AMOUNT = r"[\dlI]/\d|[\dOlI]?[.,]\d\d?|[1-9]?½|[1-9]\d?"
_FORMULA = re.compile(rf"(?:({_AMOUNT})|({'|'.join(_PREFIXES)})-?)?([A-Z(].*|[pn]-.+)")
_SALT = re.compile(r"(?i)[\s-]*(?:sa[lI1]t|so[lI1]vate)")
_COMPOUND_NUMBER = re.compile(r"(?:.*-)?\d+[a-z]?")  # 3a or rac-3a
# A number may be an amount or a compound's; L-tartrate has a configuration, which is not built.
_UNCLEAR_NAME = re.compile(r"^[\d./½]+$|(?:[DL]|[RS+-]\))-$|(?i:carbo|^an|^de|poly)$")
_MOST_COPIES = 4  # of the structure: 0.3 H2O is an analysis, not a formula
_LARGEST_AMOUNT = 12


class Salt(NamedTuple):
    """An acid, ion or solvent, and how much of it goes with one drawn structure."""

    smiles: str
    amount: Fraction | None = None  # None if it is not stated
    may_be_ester: bool = False  # as in cortisone acetate


def read_salts(text: str, groups: Mapping[str, str] | None = None) -> list[Salt]:
    """What a text adds to a structure. Nothing, unless all of it is understood."""
    text, said_salt = _SALT.subn("·", "".join(text.split()).replace("•", "·"))
    if text.startswith("(") and text.count("(") == 1:
        text = text[1:].replace(")", "")
    pieces = text.removeprefix(".").split("·")
    is_announced = bool(said_salt) or len(pieces) > 1
    if len(pieces) > 1 and _COMPOUND_NUMBER.fullmatch(pieces[0]):
        pieces = pieces[1:]
    found = [
        _in_words(piece, bool(said_salt)) or _as_formula(piece, is_announced, groups)
        for piece in pieces
        if piece
    ]
    return [salt for salts in found for salt in salts] if all(found) else []


def _folded(text: str) -> str:
    """The same for every way to misread I, l and 1, or O and 0."""
    return text.lower().translate(_LETTER_LOOKALIKES)


@cache
def _words() -> tuple[re.Pattern[str], dict[str, str]]:
    """A pattern for the last word of a text, and what each word stands for."""
    names = _ALWAYS_SALTS | _SOMETIMES_SALTS
    words = {_folded(word): smiles for key, smiles in names.items() for word in key.split()}
    # The shortest prefix is tried first, so that bisulfate is not bis-ulfate.
    return re.compile(rf"(?:({'|'.join(_PREFIXES)})-?\(?)??({'|'.join(words)})[),]*$"), words


def _in_words(text: str, said_salt: bool) -> list[Salt]:
    """Reads `sertraline hydrochloride monohydrate` from its end, leaving the name."""
    (pattern, words), rest = _words(), _folded(text)
    salts: list[Salt] = []
    while match := pattern.search(rest):
        smiles, rest = words[match[2]], rest[: match.start()]
        salts.insert(0, Salt(smiles, _PREFIXES.get(match[1]), not said_salt))
    name = text[: len(rest)]
    if not salts or _UNCLEAR_NAME.search(name):
        return []
    if name.endswith(("hemi", "sesqui")) or (salts[0].smiles == "O" and name.endswith("ate")):
        return []  # an amount or a salt that is not known, so the rest would mislead
    is_plain = not name or said_salt or salts[0].smiles in _ALWAYS_SALTS.values()
    return salts if is_plain else []


def _as_formula(text: str, is_announced: bool, groups: Mapping[str, str] | None) -> list[Salt]:
    if not (match := _FORMULA.fullmatch(text)):
        return []
    amount = _number(match[1]) if match[1] else _PREFIXES.get(match[2])
    if amount is not None and not (
        0 < amount <= _LARGEST_AMOUNT and amount.denominator <= _MOST_COPIES
    ):
        return []
    if match[3] in _METALS:
        return [Salt(_METALS[match[3]], amount)] if is_announced else []
    if not (expansion := expand(match[3], (), groups)):
        return []
    with rdBase.BlockLogs():  # it remarks on every lone hydrogen
        smiles = Chem.CanonSmiles(expansion.smiles)
        is_listed = match[3] in (groups or ()) or is_common_partner(smiles)
    # With no dot or amount, DMSO or MeOH is more likely what the compound was measured in.
    is_partner = smiles in _listed() or (is_listed and (is_announced or amount is not None))
    is_atom = len(match[3]) == 1 or (match[3].isalpha() and match[3].istitle())  # 2O is a number
    return [Salt(smiles, amount)] if is_partner and not is_atom else []


@cache
def _listed() -> frozenset[str]:
    return frozenset(map(Chem.CanonSmiles, _words()[1].values()))


def _number(text: str) -> Fraction:
    if text.endswith("½"):
        return int(text[:-1] or 0) + Fraction(1, 2)
    text = text.translate(DIGIT_LOOKALIKES).replace(",", ".")
    return Fraction(0) if text.endswith("/0") else Fraction(text)
