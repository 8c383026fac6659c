"""Amino acids by their three letters, as groups that run from N on the left to C on the right."""

_SIDE_CHAINS = {
    "Ala": "C",
    "Arg": "CCCNC(=N)N",
    "Asn": "CC(N)=O",
    "Asp": "CC(=O)O",
    "Cys": "CS",
    "Gln": "CCC(N)=O",
    "Glu": "CCC(=O)O",
    "His": "Cc1c[nH]cn1",
    "Ile": "[C@@H](C)CC",
    "Leu": "CC(C)C",
    "Lys": "CCCCN",
    "Met": "CCSC",
    "Phe": "Cc1ccccc1",
    "Ser": "CO",
    "Thr": "[C@H](O)C",
    "Trp": "Cc1c[nH]c2ccccc12",
    "Tyr": "Cc1ccc(O)cc1",
    "Val": "C(C)C",
    "Abu": "CC",
    "Cit": "CCCNC(N)=O",
    "Nle": "CCCC",
    "Nva": "CCC",
    "Orn": "CCCN",
    "Asp(OtBu)": "CC(=O)OC(C)(C)C",
    "Glu(OtBu)": "CCC(=O)OC(C)(C)C",
    "Cys(Trt)": "CSC(c1ccccc1)(c1ccccc1)c1ccccc1",
    "Lys(Ac)": "CCCCNC(C)=O",
    "Lys(Boc)": "CCCCNC(=O)OC(C)(C)C",
    "Ser(tBu)": "COC(C)(C)C",
    "Thr(tBu)": "[C@H](OC(C)(C)C)C",
    "Tyr(tBu)": "Cc1ccc(OC(C)(C)C)cc1",
}
_L = {name: f"*N[C@@H]({side})C(=O)*" for name, side in _SIDE_CHAINS.items()}
_L["Pro"] = "*N1CCC[C@H]1C(=O)*"


def _mirrored(smiles: str) -> str:
    return smiles.replace("@", "@@").replace("@@@@", "@")


RESIDUES = {
    "Gly": "*NCC(=O)*",
    "Sar": "*N(C)CC(=O)*",
    "Aib": "*NC(C)(C)C(=O)*",
    **{prefix + name: smiles for name, smiles in _L.items() for prefix in ("", "L-", "(L)-")},
    **{
        prefix + name: _mirrored(smiles)
        for name, smiles in _L.items()
        for prefix in ("D-", "D", "(D)", "(D)-", "d-")
    },
}
