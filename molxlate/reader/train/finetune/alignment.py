"""Finding where a known molecule's atoms and bonds lie in its picture."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from rdkit import Chem

from molxlate.chem.molecule import InvalidMolecule, to_molecule
from molxlate.chem.scores import without_stereo
from molxlate.chem.sketch import TEXT, Bond, BondKind, Sketch
from molxlate.chem.stereo import MARKS
from molxlate.reader import vocabulary as words
from molxlate.reader.evidence import Evidence
from molxlate.reader.search import Search
from molxlate.reader.train.finetune.graph_match import matches
from molxlate.reader.view import View

_MOST_GRAPHS = 6  # that are tried for each match
_MOST_MARKS, _MAX_MARK_COST = 12, 7.0  # other stereo marks that are tried, and their highest cost
_OVERRULED_SHARE = 0.3  # of the atoms: past this, the label is more likely wrong than the reader
_FEWEST_OVERRULED = 2
_SURE_MARK = 0.95


class Alignment(NamedTuple):
    view: View
    sketch: Sketch  # in the pixels of the view's ink
    smiles: str  # of the tautomer that is drawn


def align(views: Sequence[View], molecule: Chem.Mol, inchi: str) -> Alignment | None:
    """A sketch that has exactly this InChI, if one is near to the networks' outputs."""
    views = sorted(views, key=lambda view: (view.pose.turns != 0, -view.guesses[0].probability))
    for view in views:
        for guess in view.guesses:
            if guess.molecule.inchi == inchi:
                return Alignment(view, _plainer(guess.sketch, inchi), guess.molecule.smiles)
    for view in views:
        if alignment := correct(view, view.evidence, molecule, inchi):
            return alignment
    return None


def correct(view: View, evidence: Evidence, molecule: Chem.Mol, inchi: str) -> Alignment | None:
    """Impose the molecule on the evidence, and search what is left open."""
    allowed = max(_FEWEST_OVERRULED, _OVERRULED_SHARE * molecule.GetNumAtoms())
    for match in matches(molecule, evidence, _labels(view, evidence)):
        if match.overruled > allowed:
            continue
        for graph in itertools.islice(Search(match.evidence).graphs(), _MOST_GRAPHS):
            view.labels.spell(graph.sketch)
            if without_stereo(_notations(graph.sketch)[0]) != without_stereo(inchi):
                continue
            for sketch in itertools.chain([graph.sketch], _other_marks(graph.sketch, evidence)):
                found, smiles = _notations(sketch)
                if found == inchi:
                    return Alignment(view, _plainer(sketch, inchi), smiles)
    return None


def _labels(view: View, evidence: Evidence) -> dict[int, str]:
    """The text at each point that may well be a label."""
    likely = np.flatnonzero(evidence.symbol_costs[:, words.SYMBOLS.index(TEXT)] < 4).tolist()
    texts = {point: view.labels.text_at(*evidence.points[point].tolist()) for point in likely}
    return {point: text for point, text in texts.items() if text}


def _notations(sketch: Sketch) -> tuple[str, str]:
    try:
        molecule = to_molecule(sketch)
    except InvalidMolecule:
        return "", ""
    return molecule.inchi, molecule.smiles


def _other_marks(sketch: Sketch, evidence: Evidence) -> Iterator[Sketch]:
    """The sketch with one bond drawn in another way of the same order, the likeliest first."""
    points = [(x, y) for x, y in evidence.points.tolist()]
    costs_by_pair = {}  # for each ordered pair of positions, the cost of each link
    for (one, other), row in zip(evidence.pairs.tolist(), evidence.link_costs, strict=True):
        costs_by_pair[points[one], points[other]] = row
        costs_by_pair[points[other], points[one]] = row[list(words.OPPOSITE_LINKS)]

    changes = []
    for place, bond in enumerate(sketch.bonds):
        begin, end = ((sketch.atoms[at].x, sketch.atoms[at].y) for at in (bond.begin, bond.end))
        for link, cost in zip(words.LINKS, costs_by_pair.get((begin, end), ()), strict=False):
            if link and link != (bond.kind, False) and link[0].order == bond.kind.order:
                ends = (bond.end, bond.begin) if link[1] else (bond.begin, bond.end)
                changes.append(
                    (cost, place, replace(bond, begin=ends[0], end=ends[1], kind=link[0]))
                )
    for cost, place, bond in sorted(changes, key=lambda change: change[0])[:_MOST_MARKS]:
        if cost < _MAX_MARK_COST:
            yield _with_bond(sketch, place, bond)


def _plainer(sketch: Sketch, inchi: str) -> Sketch:
    """The label cannot vouch for a mark that leaves the InChI as it is, so an unsure one goes."""
    for place, bond in enumerate(sketch.bonds):
        if bond.kind in (*MARKS, BondKind.CROSSED) and bond.confidence < _SURE_MARK:
            kind = BondKind.DOUBLE if bond.kind.order == 2 else BondKind.SINGLE
            plainer = _with_bond(sketch, place, replace(bond, kind=kind))
            if _notations(plainer)[0] == inchi:
                sketch = plainer
    return sketch


def _with_bond(sketch: Sketch, place: int, bond: Bond) -> Sketch:
    return Sketch(sketch.atoms, [*sketch.bonds[:place], bond, *sketch.bonds[place + 1 :]])
