"""Answers that can be compared, for Markush structures and fragments as well as molecules."""

import re
from collections.abc import Iterator

from molxlate.chem.molecule import Molecule, to_molecule
from molxlate.chem.sketch import TEXT, Atom, Sketch
from molxlate.reader.vocabulary import STACKED_GROUPS
from molxlate.synth.drawing import Drawing, Glyph


def answer_of(molecule: Molecule) -> str:
    """Its InChI, or else its SMILES and its variables' names, which a SMILES does not order."""
    smiles, *names = re.split(r"[ |$;]+", molecule.smiles)
    return molecule.inchi or " ".join([smiles, *sorted(filter(None, names))])


def drawn_molecule(drawing: Drawing) -> Molecule:
    """What a perfect reading of a level drawing's atoms, bonds and letters would amount to.

    Raises `ValueError` if that is no molecule, or if the letters of a label are not known.
    """
    words, atoms, firsts = list(_words(drawing)), [], dict[int, int]()
    for place, (x, y) in enumerate(drawing.points.tolist()):
        symbol = drawing.symbols[place]
        if symbol in STACKED_GROUPS:
            atoms.append(Atom(TEXT, x, y, text=symbol, label_id=place))
        elif symbol == TEXT:
            under = (
                (number, anchor)
                for number, word in enumerate(words)
                for anchor, glyph in enumerate(word)
                if glyph.left <= x <= glyph.right and abs(glyph.middle - y) < 1
            )
            if (found := next(under, None)) is None:
                raise ValueError("the letters of a label are not known")
            text = "".join(glyph.character for glyph in words[found[0]])
            atoms.append(Atom(TEXT, x, y, 0, text, found[1], firsts.setdefault(found[0], place)))
        else:
            atoms.append(Atom(symbol, x, y, drawing.charges[place]))
    return to_molecule(Sketch(atoms, list(drawing.bonds)))


def _words(drawing: Drawing) -> Iterator[list[Glyph]]:
    """Glyphs come in the order of writing, and each of a word begins where the last one ended."""
    word: list[Glyph] = []
    for glyph in drawing.glyphs:
        if word and abs(complex(glyph.left - word[-1].right, glyph.middle - word[-1].middle)) > 1:
            yield word
            word = []
        word.append(glyph)
    yield word
