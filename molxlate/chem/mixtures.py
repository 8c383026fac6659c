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
    CC1(C)C2CCC1(CS(=O)(=O)O)C(=O)C2
"""
_BASES = """
    CN CNC CN(C)C CCNCC CCN(CC)CC CC(C)N CC(C)NC(C)C CC(C)(C)N NCCN NCCO OCCNCCO OCCN(CCO)CCO
    NC(CO)(CO)CO CNCC(O)C(O)C(O)C(O)CO C1CNCCN1 C1COCCN1 C1CCNCC1 OCCN1CCCC1 c1ccncc1 NC(N)=N
    NC1CCCCC1 C1CCC(CC1)NC1CCCCC1 NCc1ccccc1 CC(N)c1ccccc1 c1ccc(cc1)CNCCNCc1ccccc1
    NCCCCC(N)C(=O)O NC(=N)NCCCC(N)C(=O)O
"""
_LARGEST_SOLVENT = 5  # heavy atoms: a molecule no larger is not taken to be solvated
_CARBON = Chem.MolFromSmarts("[#6]")
_ACID = Chem.MolFromSmarts("[$([OH][C,S,P]=O),$([NH]S(=O)=O),$([nH]1nnnc1),$([nH]1nncn1)]")
_BASE = Chem.MolFromSmarts("[$([NX3;!$(N[C,S,P]=O);!+]),$([nX2]),$([NX2]=C)]")


@lru_cache(maxsize=64)
def count_structures(smiles: str) -> int:
    """How many compounds a SMILES holds. Ions, solvents and the usual salt formers do not count."""
    parts = _neutral_parts(smiles)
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


def has_neutral_companion(smiles: str) -> bool:
    """Whether only chemistry, and no charge, suggests that two molecules belong together."""
    return len(_neutral_parts(smiles)) > 1


def _neutral_parts(smiles: str) -> list[Chem.Mol]:
    """The uncharged organic molecules of a mixture."""
    if "." not in smiles.split()[0]:
        return []
    with rdBase.BlockLogs():  # it remarks on every lone hydrogen
        mixture = Chem.MolFromSmiles(smiles)
    return [
        part
        for part in Chem.GetMolFrags(mixture, asMols=True)
        if part.HasSubstructMatch(_CARBON) and not Chem.GetFormalCharge(part)
    ]


def _name(molecule: Chem.Mol) -> str:
    """The same for every stereoisomer."""
    return str(Chem.MolToSmiles(molecule, isomericSmiles=False))


@cache
def _names(listed: str) -> frozenset[str]:
    return frozenset(_name(Chem.MolFromSmiles(smiles)) for smiles in listed.split())
