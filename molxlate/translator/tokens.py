"""An InChI or a SMILES to token ids and back, without loss."""

import re
import string
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, SupportsIndex

PAD, START, END = 0, 1, 2
PREFIX = "InChI=1S/"
Target = Literal["inchi", "smiles"]

_SPECIAL = ("<pad>", "<start>", "<end>")
# Written out, because RDKit's names for the newest elements depend on its version.
_ELEMENTS = """
    H D T He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se
    Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho
    Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm
    Md No Lr Rf Db Sg Bh Hs Mt Ds Rg Cn Nh Fl Mc Lv Ts Og
"""
_LAYERS = ("/c", "/h", "/q", "/p", "/b", "/t", "/m", "/s", "/i")
_MARKS = "(),-+.;*?m"  # m stands for "as in the main layer"
# Runs that most labels hold: each one saves a decoding step or two wherever it occurs.
_PHRASES = ("/c1-", "H,", "H2", "H2,", "H3", ",(H,", "/m0/s1", "/m1/s1")
_NUMBERS = range(200)  # any other run of digits is spelt with several of these
# Common atoms are one token each. Any other is spelt by the letter.
_ATOMS = """
    Cl Br [C@] [C@@] [C@H] [C@@H] [nH] [n+] [nH+] [N+] [NH+] [NH2+] [NH3+] [N-] [O-] [S+] [S@] [S@@]
    [Si] [Se] [se] [H] [2H]
"""


@dataclass(frozen=True)
class Vocabulary:
    """The text of each token, by id. The first three are PAD, START and END, and have no text."""

    tokens: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, inchi: str) -> list[int]:
        """The ids of a label, then END. Raises `ValueError` if the tokens cannot spell it."""
        try:
            return [*map(self._ids.__getitem__, self._pattern.findall(inchi)), END]
        except KeyError as error:
            raise ValueError(f"the label holds {error.args[0]!r} where no token fits") from None

    def decode(self, ids: Iterable[SupportsIndex]) -> str:
        """The text up to the first END. PAD and START add nothing."""
        pieces = []
        for token in map(int, ids):
            if token == END:
                break
            if token > END:
                pieces.append(self.tokens[token])
        return "".join(pieces)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {token: place for place, token in enumerate(self.tokens) if place > END}

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """Matches the longest token, or else one character. H2 is not the start of H21."""
        endings: dict[str, list[str]] = {}  # by first character, which is several times as fast
        for token in sorted(self._ids, key=len, reverse=True):
            could_split_number = token[-1].isdigit() and not token.isdigit()
            ending = re.escape(token[1:]) + r"(?!\d)" * could_split_number
            endings.setdefault(token[0], []).append(ending)
        choices = (f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in endings.items())
        return re.compile("|".join([*choices, "."]), re.DOTALL)


VOCABULARY = Vocabulary(
    (*_SPECIAL, PREFIX, *_LAYERS, *_MARKS, *_PHRASES, *_ELEMENTS.split(), *map(str, _NUMBERS))
)
SMILES_VOCABULARY = Vocabulary(
    (*_SPECIAL, *_ATOMS.split(), *string.ascii_letters, *string.digits, *"()[]=#$/\\@+-.%<>")
)
VOCABULARIES = {"inchi": VOCABULARY, "smiles": SMILES_VOCABULARY}
