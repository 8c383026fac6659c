"""Label text as chemists write it. It only has to look right: the speller learns its characters."""

# ruff: noqa: SIM905  (a list literal would take a line for each word)

import string
from random import Random

from molxlate.synth.lettering import raised


def _spellings(table: str) -> list[tuple[str, str]]:
    """`CF3/F3C` is written CF3 to the right of its bond and F3C to the left."""
    return [(entry.split("/")[0], entry.split("/")[-1]) for entry in table.split()]


_COMMON = _spellings(
    """Me Me Me OMe/MeO OMe/MeO OCH3/H3CO OCH3/CH3O CF3/F3C CF3/F3C OCF3/F3CO CN/NC CN/NC NO2/O2N
    NO2/O2N CO2H/HO2C COOH/HOOC Et OEt/EtO Ph OAc/AcO Boc CO2Et/EtO2C CO2Me/MeO2C CHO/OHC
    CF3/F3C CF3/F3C CF3 CF3 CD3/D3C CCl3/Cl3C CHF2/F2HC OCH2F/FH2CO CH2OH/HOCH2 ᵗBu ⁱPr
    Me Me Me Et Ph Ph NHBoc/BocHN NHTs/TsHN NHAc/AcHN OTf/TfO OTBS/TBSO OBn/BnO Bpin/pinB Ts Bn
    t-Bu tBu CO2tBu/tBuO2C SMe/MeS SO2Ph/PhO2S SO2Me/MeO2S NMe2/Me2N TMS N3 SCF3/F3CS O·/·O"""
)
_ARYLS = """{0}-{1}C6H4 {0}-{1}C6H4 {0}-{1}-C6H4 C6H4-{0}-{1} C6H4{1}-{0} C6H4({0}-{1})
    ({0}-{1})C6H4 {0}-{1}Ph {0}-Tol {0}-Py 2-Naph 1-Np 2-thienyl
    2-furyl 3,5-({1})2C6H3 2,4-{1}2C6H3""".split()
_ENDS = _spellings(
    """Me Me Me Et Et Ph Ph CH3/H3C CH3/H3C CH3/H3C CH3 CH3 H H CF3/F3C OH/HO OH/HO NH2/H2N NH2/H2N
    Pr iPr i-Pr n-Pr nPr ⁿPr ⁱPr Prⁱ Bu tBu t-Bu t-Bu ᵗBu Buᵗ ⁿBu n-Bu nBu i-Bu s-Bu tert-Bu
    Ac Bn Bz Bzl Boc BOC
    Cbz CBz Fmoc Ts Tos Ms Tf Tr Trt TMS TBS TBDMS TBDPS TIPS TES THP MOM MEM SEM PMB Piv Cy Bpin
    Alloc Troc DMT Ns Py PMP Mes Ad Dipp Tol Bs Nf Phth Bpin/pinB B(pin) BF3K/KF3B Cp Hex allyl
    ˢBu ᶜHex N2⁺/⁺N2 NPhth/PhthN P(O)Ph2/Ph2(O)P SeCN/NCSe SePh/PhSe ZnBr/BrZn Li
    F Cl Br I CN/NC NO2/O2N N3 NO/ON CHF2/F2HC CH2F/FH2C CCl3/Cl3C CBr3/Br3C
    SO3H/HO3S SO3Na/NaO3S SO3⁻/⁻O3S CO2⁻/⁻O2C COO⁻/⁻OOC ONa/NaO OK/KO OLi/LiO PO3H2/H2O3P SF5/F5S
    C2H5/H5C2 C2H5 C3H7 C4H9 n-C4H9 t-C4H9 i-C3H7 C4H9(t) C6H5 C6H11 C6F5 C2F5 CD3/D3C SH/HS
    NMe2/Me2N NEt2/Et2N NPh2/Ph2N PPh2/Ph2P SiMe3/Me3Si SnBu3/Bu3Sn N⁺Me3/Me3N⁺ NH3⁺/⁺H3N NCO/OCN
    NCS/SCN N(CH3)2/(H3C)2N N(CH3)2/(CH3)2N N(C2H5)2/(C2H5)2N N(CH2CH3)2/(CH3CH2)2N MgBr/BrMg
    C(CH3)3/(H3C)3C C(CH3)3/(CH3)3C CH(CH3)2/(H3C)2HC CH(CH3)2/(CH3)2CH Si(CH3)3/(H3C)3Si
    B(OH)2/(HO)2B P(O)(OEt)2/(EtO)2(O)P PO(OH)2/(HO)2OP Si(OEt)3/(EtO)3Si CH=CH2/H2C=HC C≡CH/HC≡C
    C≡N/N≡C OPO3²⁻/²⁻O3PO PO3²⁻/²⁻O3P OSO3⁻/⁻O3SO PPh3/Ph3P
    O·/·O O·/·O S·/·S CH2·/·CH2 Th Gly Ala Val Pro Phe Leu Lys Ser"""
)
_LINKS = _spellings(
    """O O O O NH/HN NH/HN NH CH2/H2C CH2 CH2 CH2 CO/OC CO CO2/O2C COO/OOC SO2/O2S SO2 S C(O)/(O)C
    CONH/HNOC NHCO/OCHN CF2/F2C (CH2)2 (CH2)3 (CH2)4 CH=CH CH(CH3) C(CH3)2 N(CH3) C6H4 C(=O)
    NMe/MeN NBoc/BocN NTs/TsN (OCH2CH2)4 (CH2CH2O)3 Gly-/-Gly Ala-/-Ala Val-/-Val Pro-/-Pro"""
)
_VARIABLES = "R R R R R R X X Y Z A B L M Q W G E Ar Het Alk Hal PG R' R'' Ra Rb Rf".split()
_MARKUSH = *["{}"] * 14, "({})ₙ", "({})ₘ", "({})ₐ", "O{}", "{}O", "CO2{}", "NH{}", "N{}R²"
_INDICES = 7, 10, 2, 1  # how often a variable is written as R1, R¹, Rᵃ and R¹ᵃ
_ELEMENTS = """Li Na K Cs Mg Ca Ba Al Ga In Ge Sn Pb As Sb Bi Te Ti V Cr Mn Fe Co Ni Cu Zn Zr Mo Ru
    Rh Pd Ag Cd W Re Os Ir Pt Au Hg Gd Eu Tc""".split()
_FREE_STANDING = """2HCl 3HCl 2HBr 2H2O TFA 2TFA CF3CO2H CF3COOH CH3SO3H H2SO4 AcOH MsOH BF4⁻ PF6⁻
    ClO4⁻ CF3SO3⁻ TfO⁻ Na⁺ K⁺ Li⁺ 2Na⁺ 2Cl⁻ Ca²⁺ Mg²⁺ Zn²⁺ SO4²⁻ CH3OH SbF6⁻ AsF6⁻ NO3⁻ HSO4⁻ TsOH
    TsO⁻ HNO3 H3PO4 HCO2H HCOOH NH4⁺ Na⁺ Na⁺ K⁺ K⁺ Li⁺ Li⁺ Li⁺ Cs⁺ Ag⁺ ·2HCl ·TFA ·2H2O 0.5H2O xHCl
    1/2H2O ·1/2H2SO4 ½H2O 3/2H2O""".split()


def common_group(rng: Random) -> tuple[str, str]:
    return rng.choice(_COMMON)


def group(rng: Random) -> tuple[str, str]:
    """A label at the end of a bond: its spelling to the bond's right, and to its left."""
    roll = rng.random()
    if roll < 0.3:
        return common_group(rng)
    if roll < 0.42:
        name = rng.choice(_MARKUSH).format(variable(rng))
        return name, name
    if roll < 0.47:
        substituent = rng.choice(("Me", "MeO", "OMe", "F", "Cl", "Br", "CF3", "NO2", "CN", "tBu"))
        return (name := rng.choice(_ARYLS).format(rng.choice("44423ppom"), substituent)), name
    if roll < 0.55:  # nonsense keeps the speller reading the ink, not guessing from habit
        letters = string.ascii_uppercase * 2 + string.ascii_lowercase * 2 + string.digits + "()[]"
        name = "".join(rng.choices(letters, k=rng.randint(2, 6)))
        return (name := rng.choice(string.ascii_uppercase) + name), name
    parts = rng.choices(_LINKS, k=rng.choice((0, 0, 1, 1, 1, 1, 2, 2, 3, 4)))
    if roll < 0.6:
        carbons = rng.randint(3, 20)
        parts.append((chain := f"C{carbons}{rng.choice('HHHF')}{2 * carbons + 1}", chain))
    else:
        # Alone, these would be plain atoms, which are classified without the speller.
        parts.append(rng.choice(_ENDS if parts else [end for end in _ENDS if end[0] not in _PLAIN]))
    return "".join(right for right, _ in parts), "".join(left for _, left in reversed(parts))


_PLAIN = {"CH3", "H", "OH", "NH2", "F", "Cl", "Br", "I", "SH", "NH3⁺"}


def link(rng: Random) -> str:
    """A label in a chain, with a bond at each end."""
    if rng.random() < 0.08:
        return f"(CH2){rng.choice('nmqₙₙₙₘₚₓ')}"
    text = "".join(right for right, _ in rng.choices(_LINKS, k=rng.choice((1, 2, 2, 2, 3))))
    if text in ("O", "S", "NH", "CH2"):
        return rng.choice(("CO", "CO", "OC", "SO2", "CF2", "OCH2", "CH2O", "CONH", "NHCO", "COO"))
    return text + ("CH" if rng.random() < 0.08 else "")


def variable(rng: Random) -> str:
    name = rng.choice(_VARIABLES)
    if name == "B" or (name[-1] != "'" and rng.random() < 0.6):  # B alone is boron
        number = rng.choice((1, 1, 2, 2, 3, 4, 5, rng.randint(1, 30)))
        letter = rng.choice("ᵃᵇᶜᵈᵉᶠᵖˣ")
        name += rng.choices(
            (str(number), raised(number), letter, raised(number) + letter), _INDICES
        )[0]
    return name


def element(rng: Random) -> str:
    """One that is too rare to have a class of its own."""
    return rng.choice(_ELEMENTS)


def free_standing(rng: Random) -> str:
    """A counter-ion or solvent written beside the structure."""
    return rng.choice(_FREE_STANDING)


def small_ion(rng: Random) -> tuple[str, int, str, int, int]:
    """A free-standing single atom: its text and anchor, and its symbol, charge and hydrogens."""
    symbol, dot = rng.choice(("Cl", "Cl", "Cl", "Br", "I", "O")), rng.choice(("", "", "·"))
    if symbol == "O":
        return (
            (f"{dot}H2O", len(dot) + 2, "O", 0, 2) if rng.random() < 0.8 else ("OH2", 0, "O", 0, 2)
        )
    forms = (f"{dot}H{symbol}", len(dot) + 1, 0), (f"{symbol}H", 0, 0), (f"{symbol}⁻", 0, -1)
    text, anchor, charge = rng.choice(forms)
    return text, anchor, symbol, charge, 1 + charge
