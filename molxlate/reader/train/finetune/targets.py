"""An aligned sketch as a `Drawing`, which is what the reader learns from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from rdkit import Chem

from molxlate.chem.sketch import TEXT, Atom, BondKind, Sketch
from molxlate.images.geometry import turn_points
from molxlate.reader import vocabulary as words
from molxlate.reader.train.examples import IGNORED
from molxlate.reader.train.finetune.alignment import Alignment
from molxlate.reader.view import View
from molxlate.synth.drawing import Drawing, Glyph

UNKNOWN = "?"  # not in the alphabet, so the columns under it are ignored


def upright_turns(views: Sequence[View]) -> int:
    """The quarter turns that set a picture upright.

    N, O, S and H look the same upside down, so a half turn is far more often a mistake than not.
    """
    turns, *others = {f.turns for view in views for f in (view.pose, view.measured)}
    return turns if turns % 2 and not others else 0


def trace(alignment: Alignment, turns: int) -> Drawing:
    """The drawing, over the picture as it is after these quarter turns."""
    view, sketch, _ = alignment
    ink, turns = view.crop.ink, (turns - view.pose.turns) % 4
    points, hydrogens = np.array([(atom.x, atom.y) for atom in sketch.atoms]), _hydrogens(sketch)
    lengths = [np.hypot(*(points[bond.begin] - points[bond.end])) for bond in sketch.bonds]
    return Drawing(
        ink=np.ascontiguousarray(np.rot90(ink, turns)),
        bond_length=float(np.median(lengths)) if lengths else view.crop.bond_length,
        points=turn_points(points, ink.shape, turns),
        symbols=[
            a.text if a.text in words.STACKED_GROUPS and _is_stacked(view, a) else a.symbol
            for a in sketch.atoms
        ],
        charges=[atom.charge for atom in sketch.atoms],
        hydrogens=hydrogens,
        bonds=[replace(bond, confidence=1.0) for bond in sketch.bonds],
        glyphs=[] if turns else _glyphs(view, sketch, hydrogens),
    )


def _is_stacked(view: View, atom: Atom) -> bool:
    """A sketch gives a group on two lines the same text as one on a single line."""
    return view.labels.text_at(atom.x, atom.y) != atom.text


def _hydrogens(sketch: Sketch) -> list[int]:
    """Those that are not drawn as atoms. They are unknown in a ring that holds a circle."""
    graph = Chem.RWMol()
    for atom in sketch.atoms:
        is_heavy = atom.symbol in words.ELEMENTS and atom.symbol not in ("H", "D", "T")
        added = graph.AddAtom(Chem.Atom(atom.symbol if is_heavy else 0))
        graph.GetAtomWithIdx(added).SetFormalCharge(atom.charge)
    for bond in sketch.bonds:
        graph.AddBond(bond.begin, bond.end, Chem.BondType.values[bond.kind.order])
    graph.UpdatePropertyCache(strict=False)
    circled = {end for b in sketch.bonds if b.kind is BondKind.AROMATIC for end in (b.begin, b.end)}
    return [IGNORED if a.GetIdx() in circled else a.GetTotalNumHs() for a in graph.GetAtoms()]


def _glyphs(view: View, sketch: Sketch, hydrogens: Sequence[int]) -> list[Glyph]:
    """The speller's own letters, put right where the atom shows what they must be."""
    unknown, known, reach = [], list[Glyph](), 0.8 * view.crop.bond_length
    for place, (atom, count) in enumerate(zip(sketch.atoms, hydrogens, strict=True)):
        letters = view.labels.line(atom.x, atom.y)
        if atom.label_id not in (None, place) or (atom.symbol == "C" and not letters):
            continue
        seen = [letter.options[0][1] for letter in letters]
        likeness = {
            text: sum(map(str.__eq__, text, seen))
            for text in _ways_to_write(atom, count)
            if len(text) == len(letters)
        }
        text = max(likeness, key=likeness.__getitem__, default="")
        # One letter alone has no order to get wrong, but a carbon is mostly not written at all.
        if text and (likeness[text] or (len(text) == 1 and atom.symbol != "C")):
            known += (
                Glyph(c, at.left, at.right, atom.y) for c, at in zip(text, letters, strict=True)
            )
        else:
            edges = [
                atom.x - reach,
                atom.x + reach,
                *(x for at in letters for x in (at.left, at.right)),
            ]
            unknown.append(Glyph(UNKNOWN, min(edges), max(edges), atom.y))
    return [*unknown, *known] if known else []  # a later glyph covers an earlier one


def _ways_to_write(atom: Atom, hydrogens: int) -> list[str]:
    if atom.symbol == TEXT:
        return [atom.text]
    if atom.charge or hydrogens == IGNORED or atom.symbol not in words.ELEMENTS:
        return []
    written = {0: "", 1: "H"}.get(hydrogens, f"H{hydrogens}")
    return [atom.symbol + written, written + atom.symbol, atom.symbol]  # the H may stand above
