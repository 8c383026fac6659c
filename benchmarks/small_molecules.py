"""Print the molecules of a list that have few heavy atoms, for experiments that fit a laptop.

python benchmarks/small_molecules.py molecules.smi.gz 10 > small.smi
"""

import re
import sys
from pathlib import Path

from rdkit import Chem, rdBase

from molxlate.synth.lists import read_entries

_ATOM = re.compile(r"\[[^\]]+\]|Br|Cl|[BCNOPSFIbcnops]")
_HYDROGENS = 6  # that a SMILES may write as atoms


def is_small(smiles: str, most: int) -> bool:
    if len(_ATOM.findall(smiles)) > most + _HYDROGENS:  # parsing a million would take minutes
        return False
    molecule = Chem.MolFromSmiles(smiles)
    return molecule is not None and bool(molecule.GetNumHeavyAtoms() <= most)


if __name__ == "__main__":
    with rdBase.BlockLogs():
        for entry in read_entries(Path(sys.argv[1])):
            if is_small(entry.text, int(sys.argv[2])):
                print(entry.text)
