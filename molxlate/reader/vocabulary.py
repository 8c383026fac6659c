"""The classes that this release reads and trains with. A stored reader's are in its manifest."""

import string
from collections.abc import Sequence

from molxlate.chem.sketch import ANYWHERE, ATTACHMENT, BRACKET, TEXT, BondKind

BOND_LENGTH = 24  # pixels, for the spotter of a reader that is trained from nothing
# No manifest records these four, so to change one is to change its format.
STRIDE = 4  # pixels to a cell of the spotter's output
ALIGNMENT = 16  # the spotter's input is a multiple of this on each side
STRIP_HEIGHT = 40
STRIP_STRIDE = 2

NO_ATOM = "none"
ELEMENTS = ("C", "N", "O", "S", "F", "Cl", "Br", "I", "P", "B", "Si", "Se", "H", "D", "T")
STACKED_GROUPS = ("SO2", "CO", "CF2")  # written on two lines, which the speller cannot follow
SYMBOLS = (NO_ATOM, *ELEMENTS, *STACKED_GROUPS, TEXT, ATTACHMENT, ANYWHERE, BRACKET)
CHARGES = (0, 1, -1)
HYDROGENS = 5  # classes: 0 to 4
# Coarse sampling can erase a level or upright stroke whole. If it led to a methyl, no ink is left,
# so the atom that held it says which way the stroke went.
LOST_METHYLS = (None, (1, 0), (0, 1), (-1, 0), (0, -1))

# A link from one point to another is a kind of bond, and whether it begins at the other point.
TAPERED = (BondKind.WEDGE, BondKind.HASH)
LINKS = (None, *((kind, False) for kind in BondKind), *((kind, True) for kind in TAPERED))
LINK_ORDERS = tuple(link[0].order if link else 0 for link in LINKS)
OPPOSITE_LINKS = tuple(
    LINKS.index((link[0], not link[1]) if link and link[0] in TAPERED else link) for link in LINKS
)

BLANK, REPEAT = " ", "|"  # outside any label; between two characters that are the same
ALPHABET = BLANK + REPEAT + string.ascii_letters + string.digits + "()[]-=≡'*·,.+⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻±/&½"

# The classes of each output, by the names under which a manifest lists them.
CLASSES: dict[str, Sequence[str | int]] = {
    "symbols": SYMBOLS,
    "charges": CHARGES,
    "hydrogens": tuple(range(HYDROGENS)),
    "lost_methyls": ("none", "right", "down", "left", "up"),
    "links": tuple(f"{'reversed ' * link[1]}{link[0]}" if link else "none" for link in LINKS),
    "alphabet": ALPHABET,
}
