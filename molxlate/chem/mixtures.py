"""Tells a salt or a solvate, which is one compound, from several structures on one page."""

from functools import cache, lru_cache

from rdkit import Chem, rdBase

# What compounds are commonly crystallised with. Any other neighbour is a structure of its own.
_SOLVENTS = """
    CO CCO CCCO CC(C)O CCCCO CC(C)(C)O OCCO CC(O)CO CC(C)=O CCC(C)=O CC#N CS(C)=O CN(C)C=O
    CC(=O)N(C)C CN1CCCC1=O NC=O NC(N)=O C1CCOC1 C1COCCO1 CCOCC COC(C)(C)C COCCOC CCOC(C)=O
    CC(=O)OC(C)C ClCCl ClC(Cl)Cl OC=O CC(=O)O OC(=O)C(F)(F)F CSC
"""
_ACIDS = """
    CCC(=O)O OCC(=O)O CC(O)C(=O)O OC(=O)C(Cl)Cl OC(=O)C(Cl)(Cl)Cl OC(=O)O OC(=O)C(=O)O
    OC(=O)CC(=O)O OC(=O)CCC(=O)O OC(=O)CCCC(=O)O OC(=O)CCCCC(=O)O OC(=O)C=CC(=O)O
    OC(=O)CC(O)C(=O)O OC(=O)C(O)C(O)C(=O)O OC(=O)CC(O)(CC(=O)O)C(=O)O OCC(O)C(O)C(O)C(O)C(=O)O
    OC(=O)C(O)C(O)C(O)C(O)C(=O)O NC(CC(=O)O)C(=O)O NC(CCC(=O)O)C(=O)O OC(=O)c1ccccc1
    OC(=O)c1ccccc1O OC(=O)C(O)c1ccccc1 OC(=O)CNC(=O)c1ccccc1 OC(=O)c1ccc2ccccc2c1O
    OC(=O)c1cc2ccccc2c(Cc2c(O)c(C(=O)O)cc3ccccc23)c1O CCCCCCCCCCCCCCCCCC(=O)O
    OC(=O)C(OC(=O)c1ccccc1)C(OC(=O)c1ccccc1)C(=O)O Oc1c([N+](=O)[O-])cc([N+](=O)[O-])cc1[N+](=O)[O-]
    Cc1ccc(cc1)C(=O)OC(C(=O)O)C(OC(=O)c1ccc(C)cc1)C(=O)O CS(=O)(=O)O CCS(=O)(=O)O COS(=O)(=O)O
    OCCS(=O)(=O)O OS(=O)(=O)CCS(=O)(=O)O OS(=O)(=O)C(F)(F)F OS(=O)(=O)c1ccccc1
    Cc1ccc(cc1)S(=O)(=O)O OS(=O)(=O)c1ccc2ccccc2c1 OS(=O)(=O)c1cccc2c1cccc2S(=O)(=O)O
    CC1(C)C2CCC1(CS(=O)(=O)O)C(=O)C2 OS(=O)(=O)c1ccc(Cl)cc1 OS(=O)(=O)c1cccc2ccccc12
    OS(=O)(=O)NC1CCCCC1 CCOS(=O)(=O)O CCCCCCCCCCCCOS(=O)(=O)O O=C1NS(=O)(=O)c2ccccc12 SC#N N=C=S
    CCCC(=O)O CC(C)(C)C(=O)O CCCCCC(=O)O CCCCCCCC(=O)O CCCCCCCCCC(=O)O CCCCCCCCCCCC(=O)O
    CCCCCCCCCCCCCCCC(=O)O CCCCCCCCC=CCCCCCCCC(=O)O OC(=O)CCCCCCCCC(=O)O CC(=O)C(=O)O
    OC(=O)CCC(=O)C(=O)O CC(=O)NCC(=O)O OC(=O)C1CCC(=O)N1 OCC(O)C1OC(=O)C(O)=C1O
    OCC(O)C(O)C(O)C(O)C(O)C(=O)O OC(=O)C1OC(O)C(O)C(O)C1O O=CC(O)C(O)C(O)C(O)C(=O)O
    OCC(O)C(OC1OC(CO)C(O)C(O)C1O)C(O)C(O)C(=O)O OCC(O)COP(=O)(O)O CC1(C)C(C(=O)O)CCC1(C)C(=O)O
    OC(=O)c1cc(=O)[nH]c(=O)[nH]1 OC(=O)c1cccnc1 OC(=O)c1cc(O)ccc1O OC(=O)c1ccc(O)cc1
    OC(=O)c1ccccc1C(=O)O OC(=O)C=Cc1ccccc1 CC(=O)Nc1ccc(cc1)C(=O)O OC(=O)c1cc2ccccc2cc1O
    OC(=O)c1ccccc1C(=O)c1ccc(O)cc1 OC(=O)C(c1ccccc1)(c1ccccc1)c1ccccc1
    Cn1c(=O)c2[nH]c(Cl)nc2n(C)c1=O Cn1c(=O)c2nc(Cl)[nH]c2n(C)c1=O Cn1c(=O)c2[nH]c(Br)nc2n(C)c1=O
"""
_BASES = """
    CN CNC CN(C)C CCNCC CCN(CC)CC CC(C)N CC(C)NC(C)C CC(C)(C)N NCCN NCCO OCCNCCO OCCN(CCO)CCO
    NC(CO)(CO)CO CNCC(O)C(O)C(O)C(O)CO C1CNCCN1 C1COCCN1 C1CCNCC1 OCCN1CCCC1 c1ccncc1 NC(N)=N
    NC1CCCCC1 C1CCC(CC1)NC1CCCCC1 NCc1ccccc1 CC(N)c1ccccc1 c1ccc(cc1)CNCCNCc1ccccc1
    NCCCCC(N)C(=O)O NC(=N)NCCCC(N)C(=O)O NC(N)=NCCCC(N)C(=O)O NCCCC(N)C(=O)O CN(C)CCO
    CCN(CC)CCO CC(C)(N)CO OCCN1CCOCC1 c1c[nH]cn1 c1ccc(cc1)CCNCc1ccccc1
"""
_LARGEST_SOLVENT = 5  # heavy atoms: a molecule no larger is not taken to be solvated
_CARBON = Chem.MolFromSmarts("[#6]")
_ACID = Chem.MolFromSmarts(  # with tetrazoles, and xanthines such as theophylline
    "[$([OH][C,S,P]=O),$([NH]S(=O)=O),$([nH]1nnnc1),$([nH]1nncn1),"
    "$([nH]1cncc1c=O),$([nH]1cnc(c=O)c1)]"
)
_BASE = Chem.MolFromSmarts("[$([NX3;!$(N[C,S,P]=O);!+]),$([nX2]),$([NX2]=C)]")


@lru_cache(maxsize=64)
def count_structures(smiles: str) -> int:
    """How many compounds a SMILES holds. Counter-ions, solvents and salt formers do not count."""
    every = _parts(smiles)
    neutral = _neutral(every)
    salts, ions = _salts(every)
    if not ions:
        return _count_neutral(neutral)
    # A salt may hold more of its own acid, as divalproex does.
    others = [part for part in neutral if _name(part) not in ions | _companions()]
    return salts + len(others)


def _salts(parts: list[Chem.Mol]) -> tuple[int, set[str]]:
    """How many salts are drawn with charges, and their ions that are more than counter-ions."""
    cations = [part for part in parts if Chem.GetFormalCharge(part) > 0]
    anions = [part for part in parts if Chem.GetFormalCharge(part) < 0]
    if not (cations and anions):
        return 0, set()
    from rdkit.Chem.MolStandardize.rdMolStandardize import Uncharger  # few drawings need it

    with rdBase.BlockLogs():
        positive, negative = (
            {_name(Uncharger().uncharge(ion)) for ion in ions if ion.HasSubstructMatch(_CARBON)}
            - _companions()
            for ions in (cations, anions)
        )
    # Each salt needs an ion of either sign: two ligands of one metal ion are one compound.
    return min(len(cations), len(anions), max(len(positive), len(negative))), positive | negative


def _count_neutral(parts: list[Chem.Mol]) -> int:
    if len(parts) < 2:
        return 1
    solutes = [part for part in parts if _name(part) not in _names(_SOLVENTS)]
    for main in solutes:
        formers = _names(_ACIDS) if main.HasSubstructMatch(_BASE) else frozenset()
        formers |= _names(_BASES) if main.HasSubstructMatch(_ACID) else frozenset()
        others = [_name(part) for part in solutes if _name(part) != _name(main)]
        if others and formers.issuperset(others):
            return 1
    is_solvated = any(part.GetNumHeavyAtoms() > _LARGEST_SOLVENT for part in solutes)
    return len(solutes if is_solvated else parts)


def net_charge(smiles: str) -> int:
    if not {"+", "-"} & set(smiles):  # most have none, and parsing is slow
        return 0
    with rdBase.BlockLogs():
        return int(Chem.GetFormalCharge(Chem.MolFromSmiles(smiles, sanitize=False)))


def is_salt_of(one: str, other: str) -> bool:
    """Whether two SMILES are a cation and an anion, or a base and an acid for it."""
    if not (one and other):
        return False
    charges = net_charge(one), net_charge(other)
    if any(charges):
        return charges[0] * charges[1] < 0
    with rdBase.BlockLogs():
        parts = [Chem.MolFromSmiles(smiles) for smiles in (one, other)]
    if not all(parts):
        return False
    former, compound = sorted(parts, key=Chem.Mol.GetNumHeavyAtoms)
    is_acid = _name(former) in _names(_ACIDS + " OC(=O)C(F)(F)F")
    return is_acid and _name(compound) not in _companions() and has_base(compound)


def has_neutral_companion(smiles: str) -> bool:
    """Whether only chemistry, and no charge, suggests that two molecules belong together."""
    return len(_neutral(_parts(smiles))) > 1


def is_common_partner(smiles: str) -> bool:
    """Whether compounds are commonly crystallised with this solvent, acid or base."""
    return _name(Chem.MolFromSmiles(smiles)) in _companions()


def has_base(molecule: Chem.Mol) -> bool:
    """Whether a molecule has a nitrogen that an acid could protonate."""
    return bool(molecule.HasSubstructMatch(_BASE))


def _parts(smiles: str) -> list[Chem.Mol]:
    """Of a mixture; a single molecule has none."""
    if "." not in smiles.split()[0]:
        return []
    with rdBase.BlockLogs():  # it remarks on every lone hydrogen
        return list(Chem.GetMolFrags(Chem.MolFromSmiles(smiles), asMols=True))


def _neutral(parts: list[Chem.Mol]) -> list[Chem.Mol]:
    """The uncharged organic molecules. A hemihydrate holds its own twice, which counts as once."""
    neutral = [p for p in parts if p.HasSubstructMatch(_CARBON) and not Chem.GetFormalCharge(p)]
    if len(neutral) < 2 or len(set(map(_name, parts))) == 1:
        return neutral
    return list({Chem.MolToSmiles(part): part for part in neutral}.values())


def _companions() -> frozenset[str]:
    return _names(_SOLVENTS + _ACIDS + _BASES)


def _name(molecule: Chem.Mol) -> str:
    """The same for every stereoisomer."""
    return str(Chem.MolToSmiles(molecule, isomericSmiles=False))


@cache
def _names(listed: str) -> frozenset[str]:
    return frozenset(_name(Chem.MolFromSmiles(smiles)) for smiles in listed.split())
