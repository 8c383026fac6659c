"""Random edits that imitate how chemists draw: abbreviations, cages, brackets, counter-ions.

They change the molecule, so only the reader's training may use them: it needs no InChI.
"""

import cmath
import math
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cache, partial
from random import Random

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import rdDistGeom

from molxlate.chem.sketch import ANYWHERE, ATTACHMENT, BRACKET, TEXT, Bond, BondKind
from molxlate.synth import abbreviations
from molxlate.synth.figure import Figure, Node, unit
from molxlate.synth.labels import crowding, free_direction, label_atoms, pull
from molxlate.synth.lettering import BALLS, Lettering

_CAGES = (
    "C1CC2CCC1CC2",
    "C1CN2CCC1CC2",
    "C1CC2CCC1C2",
    "C1C2CC3CC1CC(C2)C3",
    "C1CC2CCC(C1)N2",
    "C1OC2CCC1CC2",
    "C12C3C4C1C1C2C3C41",
)
_PUCKERED = (*_CAGES, *_CAGES, "C1CCCCC1", "C1CCOCC1", "C1CC2CCC(C1)C2", "C1NC2CNC1C2", "C1C2CC1C2")


@cache
def _solid(smiles: str) -> tuple[Chem.Mol, NDArray[np.float64]]:
    molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
    rdDistGeom.EmbedMolecule(molecule, randomSeed=1)
    molecule = Chem.RemoveHs(molecule)
    return molecule, molecule.GetConformer().GetPositions() / 1.5


@dataclass
class Variations:
    """Edits to a figure whose points are already in pixels."""

    figure: Figure
    lettering: Lettering
    bond_length: float
    rng: Random

    def apply(self) -> None:
        """Make a random choice of edits, and label the atoms."""
        rng = self.rng
        self._try(self._graft_cage, 0.1)
        self._try(self._pull_apart, 0.15)
        self._try(self._cross_over, 0.1)
        in_rows = rng.random() < 0.14
        if in_rows:
            self._try(self._straighten)
        label_atoms(self.figure, rng, chain_carbons=in_rows and rng.random() < 0.8)
        self._make_room_for_labels()
        for _ in range(rng.choice((0, 1, 1, 2, 2, 3, 5))):
            self._try(self._abbreviate_end)
        self._try(self._abbreviate_link, 0.8 if in_rows else 0.12)
        self._try(self._relabel_inner_atom, 0.15)
        self._try(self._abbreviate_branch_point, 0.4 if in_rows else 0.02)
        self._try(self._stack_group, 0.2)
        self._try(self._stand_iodine, 0.15)
        self._try(self._detach_charges, 0.45)
        self._try(self._put_ball, 0.05)
        self._try(self._coordinate_metal, 0.04)
        self._try(self._embolden_ring, 0.05)
        for _ in range(rng.choice((0, 0, 1, 2, 3))):
            self._try(self._stretch)
        for _ in range(rng.choice((0, 0, 0, 0, 1, 2, 4))):
            self._restyle_bond()
        self._try(self._mark_attachment, 0.1 if len(self.figure.nodes) > 10 else 0.4)
        self._try(self._point_into_ring, 0.04)
        self._try(self._bracket, 0.15)
        for _ in range(rng.choice((1, 2, 3)) if rng.random() < 0.1 else 0):
            self._try(self._add_counter_ion)

    def apply_few(self) -> None:
        """As `apply`, but only what is common in a quick sketch."""
        rng = self.rng
        label_atoms(self.figure, rng)
        self._make_room_for_labels()
        common = partial(self._abbreviate_end, abbreviations.common_group)
        if rng.random() < 0.3:
            self._write_methyls_as_me()
        for _ in range(rng.choice((0, 0, 1, 2, 4))):
            self._try(common)
        self._try(self._detach_charges, 0.6)
        for _ in range(rng.choice((0, 1, 2, 4))):
            self._try(self._stretch)

    def crowd(self) -> None:
        """Only what a program's layout does to a bridged or crowded molecule. It adds no labels."""
        self._try(self._graft_cage, 0.12)
        self._try(self._pull_apart, 0.08)
        self._try(self._cross_over, 0.25)

    def _try(self, edit: Callable[[], None], probability: float = 1.0) -> None:
        """Make an edit, and undo it if it crowds the drawing."""
        if self.rng.random() < probability:
            figure = self.figure
            before = [copy(node) for node in figure.nodes], [copy(bond) for bond in figure.bonds]
            rings, crowded = list(figure.rings), crowding(figure, self.lettering, self.bond_length)
            pale = figure.pale
            edit()
            if crowding(figure, self.lettering, self.bond_length) > crowded:
                (figure.nodes, figure.bonds), figure.rings, figure.pale = before, rings, pale

    def _pick_end(self, *, upright: bool = False) -> tuple[int, int] | None:
        """A plain atom on one single bond, and its neighbour."""
        nodes, around = self.figure.nodes, self.figure.neighbours()
        ends = [
            (end, root)
            for bond in self.figure.bonds
            for end, root in ((bond.end, bond.begin), (bond.begin, bond.end))
            if bond.kind.order == 1 and len(around[end]) == 1 and nodes[end].symbol[0].isupper()
            if not upright or abs(unit(nodes[end].at - nodes[root].at).real) < 0.1
        ]
        return self.rng.choice(ends) if ends else None

    def _abbreviate_end(
        self, group: Callable[[Random], tuple[str, str]] = abbreviations.group
    ) -> None:
        if picked := self._pick_end():
            end, root = picked
            nodes = self.figure.nodes
            right, left = group(self.rng)
            heading = unit(nodes[end].at - nodes[root].at)
            text, anchor = right, 0
            if heading.real < -0.3 or (heading.real < 0.3 and self.rng.random() < 0.25):
                text = left if self.rng.random() < 0.9 else right
                capitals = [place for place, letter in enumerate(text) if letter.isupper()]
                anchor = len(text) - 1 if heading.real < -0.6 or not capitals else capitals[-1]
            elif abs(heading.real) < 0.55 and self.rng.random() < 0.15:
                anchor = len(text) // 2  # centred on its bond
            nodes[end] = Node(TEXT, nodes[end].at, text=text, anchor=anchor)

    def _abbreviate_link(self) -> None:
        """Write a chain atom as a row of text, with a bond at each end."""
        figure, rng = self.figure, self.rng
        in_ring = {index for ring in figure.rings for index in ring}
        links = [
            (index, around)
            for index, around in enumerate(figure.neighbours())
            if len(around) in (2, 3) and index not in in_ring
            if figure.nodes[index].symbol[0].isupper()
        ]
        if not links:
            return
        index, around = rng.choice(links)
        at, text = figure.nodes[index].at, abbreviations.link(rng)
        left, *rights = sorted(around, key=lambda other: figure.nodes[other].at.real)
        if len(rights) == 2:
            text += rng.choice(("CH", "N", "C"))
        last = self.lettering.set(text)[-1]
        width = (last.left + last.right) / 2
        for right in rights:
            for moved in figure.branch(index, right):
                figure.nodes[moved].at += width
        figure.nodes[index] = Node(TEXT, at, text=text)
        second = figure.add(Node(TEXT, at + width))
        for bond in figure.bonds:
            if index in (bond.begin, bond.end) and left not in (bond.begin, bond.end):
                bond.begin, bond.end = (second if i == index else i for i in (bond.begin, bond.end))

    def _relabel_inner_atom(self) -> None:
        """Labels that hang from one anchor with several bonds: NBoc in a ring, SO2, a metal."""
        figure, rng = self.figure, self.rng
        index = rng.randrange(len(figure.nodes))
        around, node = figure.neighbours()[index], figure.nodes[index]
        if not node.symbol[0].isupper():
            return
        bonds_lie, roll = pull(figure, index, around), rng.random()
        if roll < 0.4 or len(around) != 2:
            text = (abbreviations.variable if roll < 0.25 else abbreviations.element)(rng)
            figure.nodes[index] = Node(TEXT, node.at, text=text)
        elif abs(bonds_lie.imag) > abs(bonds_lie.real) and roll < 0.8:
            symbol = rng.choice(("SO2", "SO2", "CO", "CF2"))
            above = bonds_lie.imag > 0
            figure.nodes[index] = Node(
                symbol, node.at, text=symbol[0], stacked=symbol[1:], stacked_above=above
            )
        else:
            right, left = abbreviations.group(rng)
            pairs = (("SO2", "O2S"), ("CO", "OC"), ("NMe", "MeN"), (f"N{right}", f"{left}N"))
            right, left = rng.choice(pairs)
            text, anchor = (left, len(left) - 1) if bonds_lie.real > 0.2 else (right, 0)
            figure.nodes[index] = Node(TEXT, node.at, text=text, anchor=anchor)

    def _abbreviate_branch_point(self) -> None:
        """Write a row of text whose bonds go up and down from its middle, as in CH3C(-)(-)CH3."""
        figure, rng = self.figure, self.rng
        index = rng.randrange(len(figure.nodes))
        node, around = figure.nodes[index], figure.neighbours()[index]
        steps = [unit(figure.nodes[other].at - node.at) for other in around]
        if steps and node.symbol[0].isupper() and all(abs(step.real) < 0.55 for step in steps):
            before, after = abbreviations.common_group(rng)[1], abbreviations.common_group(rng)[0]
            text = before + rng.choice(("C", "CH", "N")) + after
            figure.nodes[index] = Node(TEXT, node.at, text=text, anchor=len(before))

    def _write_methyls_as_me(self) -> None:
        nodes = self.figure.nodes
        for index, around in enumerate(self.figure.neighbours()):
            if (nodes[index].symbol, nodes[index].hydrogens, len(around)) == ("C", 3, 1):
                is_leftwards = pull(self.figure, index, around).real > 0.6
                nodes[index] = Node(TEXT, nodes[index].at, text="Me", anchor=int(is_leftwards))

    def _stand_iodine(self) -> None:
        """On an upright bond, an I without serifs is nearly a longer line."""
        self._replace_end(Node("I", 0j, text="I"), upright=True)

    def _put_ball(self) -> None:
        self._replace_end(Node(TEXT, 0j, text=self.rng.choice(BALLS)))

    def _mark_attachment(self) -> None:
        self._replace_end(Node(ATTACHMENT, 0j, text="*" * (self.rng.random() < 0.12)))

    def _replace_end(self, node: Node, *, upright: bool = False) -> None:
        if picked := self._pick_end(upright=upright):
            node.at = self.figure.nodes[picked[0]].at
            self.figure.nodes[picked[0]] = node

    def _coordinate_metal(self) -> None:
        """Bind a neutral donor to a metal, which has other ligands too."""
        figure, rng, around = self.figure, self.rng, self.figure.neighbours()
        if donors := [i for i, node in enumerate(figure.nodes) if node.text in ("N", "P", "S")]:
            donor, length = rng.choice(donors), self.bond_length * rng.uniform(1.1, 1.5)
            step = free_direction(figure, donor, around[donor], rng) * length
            at, text = figure.nodes[donor].at + step, abbreviations.element(rng)
            metal = figure.add(Node(TEXT, at, text=text, is_acceptor=rng.random() < 0.6))
            figure.bonds.append(Bond(donor, metal))
            for turn in rng.sample((1, 1j, -1j), rng.randint(1, 3)):
                right, left = rng.choice((("Cl", "Cl"), ("PPh3", "Ph3P"), ("CO", "OC")))
                text, anchor = (right, 0) if (step * turn).real > -1 else (left, len(left) - 1)
                symbol = text if text == "Cl" else TEXT
                ligand = Node(symbol, at + step * turn, text=text, anchor=anchor)
                figure.bonds.append(Bond(metal, figure.add(ligand)))

    def _embolden_ring(self) -> None:
        """Thicken a ring's near side, as for the axis of a biaryl."""
        if self.figure.rings:
            self.figure.heavy = frozenset(self.rng.choice(self.figure.rings)[:4])
            for bond in self.figure.bonds:
                if bond.kind is BondKind.SINGLE and {bond.begin, bond.end} <= self.figure.heavy:
                    bond.kind = BondKind.BOLD

    def _cross_over(self) -> None:
        """Point a substituent any way at all: into its ring, or across another bond."""
        if picked := self._pick_end():
            end, root = (self.figure.nodes[index] for index in picked)
            length = self.bond_length * self.rng.uniform(0.7, 1.7)
            step = cmath.rect(length, self.rng.uniform(0, math.tau))
            others = [self.figure.nodes[i].at for i in self.figure.neighbours()[picked[1]]]
            if all(abs(cmath.phase(step / unit(at - root.at))) > 0.4 for at in others):
                end.at = root.at + step

    def _stack_group(self) -> None:
        """Write a group over or under its N, in the place of the H, with no bond between them."""
        figure, rng = self.figure, self.rng
        if amines := [i for i, n in enumerate(figure.nodes) if (n.text, n.stacked) == ("N", "H")]:
            amine = figure.nodes[index := rng.choice(amines)]
            step = self.lettering.cap_height * rng.uniform(1.2, 1.5)
            text = rng.choice(("Me", "Me", "Boc", "Bn", "Ts", "Ac", "Cbz", "Et", "Ph", "R", "Ar"))
            at = amine.at + 1j * (-step if amine.stacked_above else step)
            amine.stacked, amine.hydrogens = "", 0
            figure.bonds.append(
                Bond(index, figure.add(Node(TEXT, at, text=text, is_adjoined=True)))
            )

    def _detach_charges(self) -> None:
        """Put each charge wherever its atom has room, rather than at the label's top right."""
        figure, rng = self.figure, self.rng
        for index, around in enumerate(figure.neighbours()):
            node = figure.nodes[index]
            if around and abs(node.charge) == 1 and node.text.strip("⁺⁻") != node.text:
                reach = self.lettering.cap_height * rng.uniform(0.85, 1.4)
                side = free_direction(figure, index, around, rng)
                if node.hydrogens and node.text[:-1] != "C":  # clear of the H
                    side = (1 if node.stacked else -1j) * cmath.rect(1.1, rng.gauss(0, 0.3))
                sign = "⁺" if node.charge > 0 else "⁻"
                node.anchor -= node.text[0] == sign
                node.text, node.satellites = node.text.strip(sign), ((sign, side * reach),)
                if node.symbol == "C" and len(around) > 1 and rng.random() < 0.7:
                    node.text = node.stacked = ""  # a bare vertex with a charge

    def _straighten(self) -> None:
        """Run chains along rows and columns, as condensed formulas do."""
        figure, around = self.figure, self.figure.neighbours()
        in_ring = {index for ring in figure.rings for index in ring}
        start = min(range(len(around)), key=lambda index: figure.nodes[index].at.real)
        queue, seen = [(start, 1 + 0j)], {start}
        for index, heading in queue:
            onward = [other for other in around[index] if other not in seen]
            seen.update(onward)
            if index in in_ring:
                at = figure.nodes[index].at
                queue += [(other, unit(figure.nodes[other].at - at)) for other in onward]
                continue
            onward.sort(key=lambda other: -len(figure.branch(index, other)))
            row = complex(math.copysign(1, heading.real))
            if abs(heading.real) < 0.3 and len(onward) != 1:
                row = 1j * math.copysign(1, heading.imag)
            for other, turn in zip(onward, (1, -1j, 1j, -1), strict=False):
                target = figure.nodes[index].at + row * turn * self.bond_length
                figure.swing(index, other, target, row * turn)
                queue.append((other, row * turn))

    def _make_room_for_labels(self) -> None:
        """Lengthen level bonds that text would otherwise swallow."""
        figure, shortest = self.figure, self.bond_length * self.rng.uniform(0.4, 0.8)
        for bond in figure.bonds:
            left, right = sorted((bond.begin, bond.end), key=lambda i: figure.nodes[i].at.real)
            first, second = figure.nodes[left], figure.nodes[right]
            step = second.at - first.at
            if len(first.text) + len(second.text) > 1 and abs(step.imag) < 0.3 * abs(step):
                taken = self.lettering.set(first.text, first.anchor)[-1].right if first.text else 0
                taken -= (
                    self.lettering.set(second.text, second.anchor)[0].left if second.text else 0
                )
                if taken + shortest > step.real:
                    figure.swing(left, right, first.at + unit(step) * (taken + shortest), step)

    def _stretch(self) -> None:
        if self.figure.bonds:
            bond, rng = self.rng.choice(self.figure.bonds), self.rng
            root, first = self.figure.nodes[bond.begin].at, self.figure.nodes[bond.end].at
            longer = rng.triangular(0.7, 4.2 if rng.random() < 0.13 else 2.1, 1)
            step = (first - root) * cmath.rect(longer, rng.gauss(0, 0.3))
            self.figure.swing(bond.begin, bond.end, root + step, step)

    def _pull_apart(self) -> None:
        """Move all that lies beyond a line, which lengthens ring bonds too."""
        nodes, rng = self.figure.nodes, self.rng
        heading = cmath.rect(1, rng.randrange(12) * math.pi / 6)
        through = rng.choice(nodes).at + 0.2 * self.bond_length * heading
        step = heading * self.bond_length * rng.uniform(0.2, 1)
        for node in nodes:
            if ((node.at - through) / heading).real > 0:
                node.at += step

    def _restyle_bond(self) -> None:
        if self.figure.bonds:
            bond = self.rng.choice(self.figure.bonds)
            if bond.kind.order == 1:
                marks = (BondKind.WEDGE, BondKind.HASH, BondKind.BOLD, BondKind.DASHED)
                bond.kind = self.rng.choice((*marks, BondKind.WAVY))

    def _graft_cage(self) -> None:
        """Grow a bridged ring, seen in perspective, from the end of a bond."""
        if not (picked := self._pick_end()):
            return
        (end, root), figure = picked, self.figure
        molecule, solid = _solid(self.rng.choice(_PUCKERED))
        noise = np.random.default_rng(self.rng.getrandbits(32))
        views = np.linalg.qr(noise.normal(size=(12, 3, 2))).Q @ (1, 1j) @ solid.T  # (12, atoms)
        gaps = abs(views[:, :, None] - views[:, None]) + np.eye(len(solid))
        flat = views[gaps.min(axis=(1, 2)).argmax()] * self.rng.uniform(1, 1.4) * self.bond_length
        joint = self.rng.randrange(len(flat))
        at, heading = figure.nodes[end].at, unit(figure.nodes[end].at - figure.nodes[root].at)
        flat = at + (flat - flat[joint]) * heading / unit(complex(flat.mean() - flat[joint]))
        places = []
        for atom, point in zip(molecule.GetAtoms(), flat.tolist(), strict=True):
            node = Node(atom.GetSymbol(), point, hydrogens=atom.GetTotalNumHs())
            if atom.GetIdx() == joint:
                figure.nodes[end] = Node("C", at, hydrogens=3 - atom.GetDegree())
            places.append(end if atom.GetIdx() == joint else figure.add(node))
        if self.rng.random() < 0.12:
            figure.pale = frozenset(self.rng.sample(places, 1))
        for bond in molecule.GetBonds():
            figure.bonds.append(Bond(places[bond.GetBeginAtomIdx()], places[bond.GetEndAtomIdx()]))
        for _ in range(self.rng.choice((0, 0, 1, 2, 4))):
            holder = self.rng.choice(places)
            if (node := figure.nodes[holder]).hydrogens:
                out = unit(node.at - complex(flat.mean())) * cmath.rect(1, self.rng.gauss(0, 0.6))
                symbol, hydrogens = self.rng.choice((("O", 1), ("O", 1), ("C", 3), ("N", 2)))
                leaf = Node(symbol, node.at + out * 0.9 * self.bond_length, hydrogens=hydrogens)
                figure.bonds.append(Bond(holder, figure.add(leaf)))
                node.hydrogens -= 1
        figure.rings += [
            tuple(places[index] for index in ring) for ring in molecule.GetRingInfo().AtomRings()
        ]

    def _point_into_ring(self) -> None:
        figure, rng = self.figure, self.rng
        if rings := [ring for ring in figure.rings if len(ring) > 4]:
            ring = rng.choice(rings)
            centre, side = figure.centre(ring), rng.randrange(len(ring))
            out = (figure.nodes[ring[side]].at + figure.nodes[ring[side - 1]].at) / 2 - centre
            text = rng.choice((abbreviations.variable(rng), rng.choice(abbreviations.group(rng))))
            anchor = len(text) - 1 if out.real < 0 else 0
            inside = figure.add(Node(ANYWHERE, centre + out * rng.uniform(0, 0.5)))
            label = Node(TEXT, centre + out * rng.uniform(1.7, 2.3), text=text, anchor=anchor)
            figure.bonds.append(Bond(inside, figure.add(label)))

    def _bracket(self) -> None:
        """Put brackets across two bonds of a chain, one to three atoms apart."""
        figure = self.figure
        index = self.rng.randrange(len(figure.nodes))
        around = figure.neighbours()
        if len(around[index]) == 2 and figure.branch(index, around[index][0]):
            chain = [around[index][0], index, around[index][1]]
            for _ in range(self.rng.choice((0, 0, 1, 2))):
                if len(around[chain[-1]]) == 2:
                    chain.append(sum(around[chain[-1]]) - chain[-2])
            points = figure.points()
            halves = (complex(points[pair].mean()) for pair in (chain[:2], chain[-2:]))
            middles = sorted(halves, key=lambda at: at.real)
            if middles[1].real - middles[0].real < 0.5 * self.bond_length:
                return
            marks = self.rng.choice(("()", "[]"))
            taller, lean = self.rng.triangular(0.8, 2.2, 1), self.rng.choice((0, 0, 0, 0.3))
            for middle, mark in zip(middles, marks, strict=True):
                stretch = cmath.rect(taller, self.rng.gauss(0, lean))
                figure.add(Node(BRACKET, middle, stacked=mark, stretch=stretch))

    def _add_counter_ion(self) -> None:
        points, rng = self.figure.points(), self.rng
        for _ in range(10):
            out = cmath.rect(self.bond_length * rng.uniform(0.9, 2.5), rng.uniform(0, math.tau))
            at = rng.choice(points.tolist()) + out
            if abs(points - at).min() > 0.85 * self.bond_length:
                break
        else:
            return
        if rng.random() < 0.45:
            text = abbreviations.free_standing(rng)
            first = next(place for place, letter in enumerate(text) if letter.isupper())
            self.figure.add(Node(TEXT, at, text=text, anchor=first))
        else:
            text, anchor, symbol, charge, hydrogens = abbreviations.small_ion(rng)
            self.figure.add(Node(symbol, at, charge, hydrogens, text=text, anchor=anchor))
