"""Words beside a structure that change what it means, such as "(±)-3a" or "hydrochloride"."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from molxlate.chem.molecule import InvalidMolecule, to_molecule
from molxlate.chem.notes import read_stereo
from molxlate.chem.salt_names import read_salts
from molxlate.chem.sketch import Note
from molxlate.documents.finding.detector import Layout
from molxlate.documents.finding.drawings import Drawn
from molxlate.documents.finding.regions import Points, shapes
from molxlate.documents.text.page_text import PageText
from molxlate.documents.text.words import plain
from molxlate.images.marks import Mark
from molxlate.results.reading import Box, Candidate, Reading

_REACH = 2.2  # bond lengths
_LONGEST = 16  # heights: a longer line is prose


def nearby_lines(found: Sequence[Drawn], text: PageText, layout: Layout) -> list[list[str]]:
    """For each structure, the short lines that are nearer to it than to another, or to an arrow."""
    signs = shapes(layout, Mark.ARROW, Mark.ARROWHEAD, Mark.PLUS)
    regions = [*(drawn.region for drawn in found), *signs]
    lines: list[list[str]] = [[] for _ in found]
    for line in text.lines():
        box = text.shown(line.box)
        near = [at for at, own in enumerate(regions) if own.box.gap(box) < _REACH * own.bond_length]
        if near and line.box.x1 - line.box.x0 < _LONGEST * (line.box.y1 - line.box.y0):
            gap, owner = min((_gap(box, regions[at].cells), at) for at in near)
            if owner < len(found) and 0 < gap < _REACH * regions[owner].bond_length:
                lines[owner].append(plain(line.text))
    return lines


def _gap(box: Box, points: Points) -> float:
    return float(np.hypot(*(points - points.clip(box[:2], box[2:])).T).min())


def with_notes(reading: Reading, lines: Sequence[str], groups: Mapping[str, str]) -> Reading:
    """A salt that the reader has seen for itself is not added again."""
    notes = [line for line in lines if read_stereo(line)]
    if "." not in reading.smiles.partition(" ")[0]:
        notes += [line for line in lines if _is_salt_of(reading, line, groups)]
    if notes and reading.bonds:
        noted = replace(reading, notes=(*reading.notes, *map(Note, dict.fromkeys(notes))))
        with suppress(InvalidMolecule):
            molecule = to_molecule(noted.sketch, groups)
            return replace(
                noted,
                inchi=molecule.inchi,
                smiles=molecule.smiles,
                molfile=molecule.molfile,
                error=molecule.error,
                candidates=(Candidate(molecule.inchi, molecule.smiles, reading.confidence),),
                warnings=tuple(dict.fromkeys((*molecule.warnings, *reading.warnings))),
            )
    return reading


def _is_salt_of(reading: Reading, line: str, groups: Mapping[str, str]) -> bool:
    """HCl near a structure with no nitrogen and no charge is a reagent or a by-product."""
    salts = {salt.smiles for salt in read_salts(line, groups)}
    is_basic = re.search(r"[Nn+]", reading.smiles.partition(" ")[0])
    return bool(salts and (is_basic or salts.isdisjoint(("Cl", "Br", "I"))))
