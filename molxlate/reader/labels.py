"""Reading the labels that are more than one atom, a character at a time."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from molxlate.chem.labels import is_known, is_variable
from molxlate.chem.ligands import is_metal
from molxlate.chem.sketch import TEXT, Atom, Sketch
from molxlate.reader import vocabulary as words
from molxlate.reader.crop import Crop, Floats
from molxlate.reader.evidence import Evidence, costs
from molxlate.reader.fine_details import SmallText
from molxlate.reader.inputs import strip
from molxlate.reader.runtime import OnnxNetwork

_REACH = 320  # columns of the strip to each side of an anchor: about 25 characters
_WIDEST_SPACE = 14  # columns without ink that end a label
_USUAL_HEIGHT = 0.34  # bond lengths
_CHARACTERS = 2  # the alphabet's first two places are not characters
_UNKNOWN, _VARIABLE = 3.5, 0.7  # the cost of each, beyond that of a known group
_PLAIN_ATOM = re.compile(r"·?[⁺⁻]?(?:H\d?)?([A-Z][a-z]?)[⁺⁻]?(?:H\d?)?[⁺⁻]?")
_WRITTEN = [symbol in (*words.ELEMENTS, TEXT) for symbol in words.SYMBOLS]
_CERTAIN = 0.0015  # the cost of a symbol that needs no checking
_MOST_CHECKS = 24
_DISAGREEMENT = 4.0  # the cost of going against the speller


@dataclass(frozen=True)
class Letter:
    """Left and right are in the ink's pixels. An empty option means that no letter is there."""

    left: float
    right: float
    options: list[tuple[float, str]]  # costs and characters, cheapest first


class LabelReader:
    """Spells the labels of one view of one drawing, running the speller on each only once."""

    def __init__(
        self, network: OnnxNetwork, crop: Crop, groups: Mapping[str, str] | None, height: float = 0
    ) -> None:
        """`height` is that of the letters, if it does not go with the length of the bonds."""
        self._network, self._crop, self._groups = network, crop, groups
        self._ink, self._bond_length = crop.ink, height / _USUAL_HEIGHT or crop.bond_length
        self._lines: dict[tuple[float, float], list[Letter]] = {}

    def reconsider(self, evidence: Evidence, lettered: Mapping[int, Floats]) -> Evidence:
        """Have the speller check the symbols that the linker was unsure of: is it CH3, or CF3?

        The `lettered` points, whose text the linker could not see, move onto it and are spelt.
        """
        symbol_costs = evidence.symbol_costs.copy()
        uncertain = (symbol_costs.min(axis=1) > _CERTAIN) & (
            np.sort(symbol_costs[:, _WRITTEN])[:, 1] < 7
        )
        for point in np.flatnonzero(uncertain)[:_MOST_CHECKS].tolist():
            spellings = _spellings(self.line(*evidence.points[point].tolist()))
            cost, kept = spellings[0] if spellings else (0.0, [])
            text = "".join(character for character, _ in kept)
            plain = _PLAIN_ATOM.fullmatch(text)
            symbol = "C" if not text else plain[1] if plain and plain[1] in words.ELEMENTS else TEXT
            against = np.array(_WRITTEN) * _DISAGREEMENT * math.exp(-cost)
            against[words.SYMBOLS.index(symbol)] = 0
            # It tells one label from another, and says nothing of whether this is an atom at all.
            written = np.exp(-symbol_costs[point, _WRITTEN]).sum()
            symbol_costs[point] += against
            symbol_costs[point, _WRITTEN] = costs(-symbol_costs[point, _WRITTEN]) - math.log(
                written
            )
        points = evidence.points.copy()
        for point, middle in lettered.items():
            if self.line(*middle.tolist()):
                points[point] = middle
                symbol_costs[point] = [0 if symbol == TEXT else 30 for symbol in words.SYMBOLS]
        return replace(evidence, points=points, symbol_costs=symbol_costs)

    def metals(self, evidence: Evidence) -> set[int]:
        """The points whose label is a metal, or holds one."""
        spelt = np.flatnonzero(evidence.symbol_costs.argmin(axis=1) == words.SYMBOLS.index(TEXT))
        texts = {point: self.text_at(*evidence.points[point].tolist()) for point in spelt.tolist()}
        return {point for point, text in texts.items() if is_metal(Atom(TEXT, 0, 0, text=text))}

    def spell(self, sketch: Sketch) -> float:
        """Fill in the sketch's text, and return the cost of the spellings chosen."""
        cost, atoms = 0.0, sketch.atoms
        for index, atom in enumerate(atoms):
            if atom.symbol in words.STACKED_GROUPS:
                atoms[index] = replace(atom, symbol=TEXT, text=atom.symbol, label_id=index)
            elif atom.symbol == TEXT and atom.label_id is None:
                cost += self._spell_label(sketch, index)
        sketch.bonds = [
            bond
            for bond in sketch.bonds
            if atoms[bond.begin].label_id is None
            or atoms[bond.begin].label_id != atoms[bond.end].label_id
        ]
        return cost

    def _spell_label(self, sketch: Sketch, index: int) -> float:
        first = sketch.atoms[index]
        letters = self.line(first.x, first.y)
        if not letters:
            sketch.atoms[index] = replace(first, text="?", label_id=index, confidence=0.0)
            return _UNKNOWN
        # Every point that lies on the same run of text is an anchor of this label.
        members = {
            place: atom
            for place, atom in enumerate(sketch.atoms)
            if place == index
            or (
                atom.label_id is None
                and abs(atom.y - first.y) < 0.17 * self._bond_length
                and letters[0].left < atom.x < letters[-1].right
            )
        }
        bonds = [
            (end, bond.kind.order)
            for bond in sketch.bonds
            for end, other in ((bond.begin, bond.end), (bond.end, bond.begin))
            if end in members and other not in members
        ]
        best = (math.inf, 0.0, "?", dict.fromkeys(members, 0))
        for cost, kept in _spellings(letters):
            if cost >= best[0]:
                break
            text = "".join(character for character, _ in kept)
            anchors = {place: _nearest(kept, atom) for place, atom in members.items()}
            known = is_known(text, [(anchors[end], order) for end, order in bonds], self._groups)
            total = cost + (0 if known else _VARIABLE if is_variable(text) else _UNKNOWN)
            if total < best[0]:
                best = total, cost, text, anchors
        _, cost, text, anchors = best
        for place, atom in members.items():
            confidence = atom.confidence * math.exp(-cost)
            sketch.atoms[place] = Atom(
                TEXT, atom.x, atom.y, 0, text, anchors[place], index, confidence
            )
        return cost

    def text_at(self, x: float, y: float) -> str:
        return "".join(letter.options[0][1] for letter in self.line(x, y))

    def spell_apart(self, small: SmallText) -> tuple[str, float]:
        """A few small letters, read alone and at their own size, and the cost of that spelling."""
        alone = LabelReader(self._network, replace(self._crop, ink=small.ink), None, small.height)
        firsts = [letter.options[0] for letter in alone.line(small.x, small.y)]
        return "".join(text for _, text in firsts), sum(cost for cost, _ in firsts)

    def line(self, x: float, y: float) -> list[Letter]:
        """The run of letters that passes through a point."""
        if (x, y) not in self._lines:
            manifest = self._network.manifest
            pixel = self._bond_length / manifest.strip_bond_length
            scale = manifest.strip_bond_length / self._bond_length
            line = strip(self._ink, scale, x - _REACH * pixel, y, 2 * _REACH)
            inked = line[10:-6].max(axis=0) > 40
            start, stop = _run(inked, _REACH, _WIDEST_SPACE)
            start, stop = max(0, start - 12) // 2 * 2, stop + 12
            (logits,) = self._network(line[:, start:stop, None])
            left, step = x + (start - _REACH) * pixel, words.STRIP_STRIDE * pixel
            self._lines[x, y] = [
                Letter(left + first * step, left + last * step, options)
                for first, last, options in _letters(
                    logits[0], (_REACH - start) // words.STRIP_STRIDE, manifest.alphabet
                )
            ]
        return self._lines[x, y]


def _run(marked: NDArray[np.bool_], middle: int, gap: int) -> tuple[int, int]:
    """The span of marks around `middle` that no space of `gap` or more interrupts."""
    marks, first, last = marked.tobytes(), middle, middle
    while (mark := marks.find(1, max(first - gap, 0), first)) >= 0:
        first = mark
    while (mark := marks.rfind(1, last + 1, last + gap + 1)) >= 0:
        last = mark
    return first, last + 1


def _letters(
    logits: Floats, middle: int, alphabet: str
) -> Iterator[tuple[int, int, list[tuple[float, str]]]]:
    """Split the columns around `middle` into letters: first column, last column and options."""
    probabilities = np.exp(-costs(logits))
    written = np.flatnonzero(probabilities[:, 0] < 0.5)
    if not len(written) or abs(written - middle).min() > 5:
        return
    column, stop = _run(probabilities[:, 0] < 0.5, int(written[abs(written - middle).argmin()]), 2)
    for character, group in itertools.groupby(probabilities[column:stop].argmax(axis=1).tolist()):
        first, column = column, column + len(list(group))
        if character >= _CHARACTERS:
            # The columns where two letters meet say little about either: trust the surest one.
            own = probabilities[first:column]
            surest = own[own[:, character].argmax()]
            neighbours = probabilities[
                [max(first - 1, 0), min(column, len(probabilities) - 1)]
            ].argmax(axis=1)
            options = {"": float(surest[:_CHARACTERS].sum())}
            for other in np.flatnonzero(surest > 0.003).tolist():
                if other != character and other in neighbours:
                    options[""] += float(surest[other])
                elif other >= _CHARACTERS:
                    options[alphabet[other]] = float(surest[other])
            likely = [(-math.log(p), text) for text, p in options.items() if p > 0.003]
            yield first, column, sorted(likely)


def _spellings(letters: list[Letter]) -> list[tuple[float, list[tuple[str, Letter]]]]:
    """The few cheapest ways to read a row of letters."""
    beam: list[tuple[float, list[tuple[str, Letter]]]] = [(0.0, [])]
    for letter in letters:
        beam = [
            (cost + extra, [*kept, (character, letter)] if character else kept)
            for cost, kept in beam
            for extra, character in letter.options
        ]
        beam = sorted(beam, key=lambda entry: entry[0])[:12]
    return [(cost, kept) for cost, kept in beam if kept]


def _nearest(kept: list[tuple[str, Letter]], atom: Atom) -> int:
    gaps = [max(letter.left - atom.x, atom.x - letter.right) for _, letter in kept]
    return gaps.index(min(gaps))
