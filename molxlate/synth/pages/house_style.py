"""What the parts of one figure have in common, and its structures and text."""

# ruff: noqa: SIM905  (a list literal would take a line for each word)

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Self

import numpy as np
from rdkit import Chem

from molxlate.chem.sketch import ATTACHMENT, TEXT
from molxlate.images.marks import Mark
from molxlate.synth import abbreviations, clutter, colour, render
from molxlate.synth.figure import Node
from molxlate.synth.labels import label_atoms
from molxlate.synth.layout import rdkit_layout, to_figure, turned
from molxlate.synth.lettering import BOLD_SANS, FONTS, Lettering, is_handwriting
from molxlate.synth.molecules import NATURAL, SMALL, UndrawableError, parse, sample
from molxlate.synth.pages import blocks
from molxlate.synth.pages.blocks import Block
from molxlate.synth.strokes import StrokeStyle
from molxlate.synth.variations import Variations

_CONDITIONS = """THF DMF DCM CH2Cl2 MeOH EtOH H2O toluene reflux rt Et3N K2CO3 NaH NaOH HCl TFA
    Pd(OAc)2 LiAlH4 NaBH4 n-BuLi DIPEA HATU H2,Pd/C cat. then hv NADPH ATP CO2 i ii iii a b c (a)
    b,c Step ArI Ar-H R-X RNH2 MeI PhB(OH)2 Ac2O N2""".split()
_UNITS = "%", "% yield", "% ee", " h", " min", " °C", " equiv", " mol %", ":1 dr", " mM", ".5 g"
_SALTS = "HCl HCl HCl ·HCl ·HCl .HCl HBr ·HBr ·TFA TFA ·H2O Cl⁻ Br⁻ I⁻ ⁻OTf Na⁺ K⁺ ⁻BF4".split()
_CHAIN_BOND = Chem.MolFromSmarts("*-!@*")
_PATIENCE = 200


@dataclass(frozen=True)
class HouseStyle:
    """Lengths are in pixels."""

    molecules: Sequence[str]
    rng: Random
    bond_length: float
    strokes: StrokeStyle
    atom_lettering: Lettering
    lettering: Lettering

    @classmethod
    def random(cls, molecules: Sequence[str], fonts: Sequence[Path], rng: Random) -> Self:
        length = rng.uniform(32, 44)
        font = rng.choice([*FONTS * 4, *(font for font in fonts if not is_handwriting(font))])
        atoms = Lettering.random(rng, font, length * rng.triangular(0.24, 0.62, 0.45))
        text = Lettering(
            font if rng.random() < 0.7 else rng.choice(FONTS),
            max(8, round(atoms.cap_height * rng.choice((1, 1, rng.uniform(0.7, 1.7))))),
            bold=rng.random() < 0.1,
        )
        return cls(molecules, rng, length, StrokeStyle.random(rng, length), atoms, text)

    def structure(self, *, is_fragment: bool = False, is_small: bool = False) -> Block:
        for _ in range(_PATIENCE):
            with suppress(UndrawableError):
                return self._structure(is_fragment, is_small)
        raise ValueError("the list holds hardly any molecules that can be drawn")

    def _structure(self, is_fragment: bool, is_small: bool) -> Block:
        rng, length, lettering = self.rng, self.bond_length, self.atom_lettering
        favoured = SMALL if is_small else rng.choice(((), SMALL, SMALL, NATURAL))
        molecule = sample(self.molecules, rng, favoured)
        if is_cut := is_fragment or rng.random() < 0.25:
            molecule = _substituent(molecule, rng) if rng.random() < 0.6 else _chain(rng)
        figure = to_figure(turned(rdkit_layout(molecule, rng), rng.randrange(12) * np.pi / 6))
        span = abs(figure.points() - figure.points().mean()).max()
        if not figure.bonds or span > (3.5 if is_small else rng.choice((4, 5, 6, 10))):
            raise UndrawableError("it would leave no room for the rest of a figure")
        for index, node in enumerate(figure.nodes):
            node.at *= length
            if is_cut and node.symbol == "At":
                variable = Node(TEXT, node.at, text=abbreviations.variable(rng))
                is_open = rng.random() < (0.85 if is_fragment else 0.2)
                figure.nodes[index] = Node(ATTACHMENT, node.at) if is_open else variable
        variations = Variations(figure, lettering, length, rng)
        if is_cut and rng.random() < 1 / 3:
            label_atoms(figure, rng)
        else:
            rng.choice((variations.apply, variations.apply_few))()
        ink = render.blank_paper(figure, lettering, 1.3 * length)
        if rng.random() < 0.04:
            render.circle_aromatic_rings(ink, figure, self.strokes, rng)
        render.draw_bonds(ink, figure, lettering, self.strokes, rng)
        ripple = self.strokes.wave_length * rng.choice((1, 1, 0.75))
        render.draw_marks(ink, figure, lettering, replace(self.strokes, wave_length=ripple), rng)
        render.write_labels(ink, figure, lettering, clearing=rng.randrange(3))
        if rng.random() < 0.2:
            clutter.add_annotations(ink, figure.points(), lettering, rng)
        drawing = figure.drawn(ink, figure.points(), length, [])
        bonds = [(bond.begin, bond.end) for bond in drawing.bonds]
        block = blocks.structure_block(ink, drawing.points, bonds, length)
        block[..., blocks.INK] = colour.coloured(drawing, figure.rings, rng).ink
        block = blocks.trimmed(block)
        return self._with_ion(block) if not is_cut and rng.random() < 0.12 else block

    def _with_ion(self, structure: Block) -> Block:
        rng = self.rng
        name = rng.choice((*_SALTS, *[abbreviations.free_standing(rng)] * 6))
        ion = blocks.padded(self.text(name, lettering=self.atom_lettering), 2, 2)
        ion[..., blocks.MARK] = Mark.ION
        parts = [structure, ion][:: rng.choice((1, 1, -1))]
        gap = self.bond_length * rng.uniform(0.5, 1.6)
        return rng.choice((blocks.row, blocks.column))(parts, gap, rng.random(), tight=True)

    def text(self, *lines: str, align: float = 0.5, lettering: Lettering | None = None) -> Block:
        lettering = lettering or self.lettering
        size, written = lettering.cap_height, []
        for line in lines:
            letters = lettering.set(line)
            ink = np.zeros((5 * size, round(letters[-1].right) + 6 * size), np.uint8)
            lettering.write(ink, letters, complex(3 * size, 2.5 * size))
            written.append(blocks.trimmed(blocks.block_of(ink)))
        return blocks.column(written, size * self.rng.uniform(0.15, 0.6), align)

    def number(self) -> Block:
        heavy = self.rng.choice(({}, {"bold": True}, {"font": BOLD_SANS}))
        plain = replace(self.lettering, script_size=1.0, subscript_drop=0.0, **heavy)
        return self.text(clutter.compound_number(self.rng)[-12:].strip(), lettering=plain)

    def quantity(self) -> str:
        return f"{self.rng.randint(1, 99)}{self.rng.choice(_UNITS)}"

    def conditions(self) -> str:
        words = (self.rng.choice((*_CONDITIONS, *[self.quantity()] * 25)) for _ in range(3))
        return ", ".join(list(words)[: self.rng.randint(1, 3)])

    def definition(self) -> str:
        rng = self.rng
        pairs = [(abbreviations.variable(rng), abbreviations.group(rng)[0]) for _ in range(3)]
        values = ", ".join(map(" = ".join, pairs[: rng.choice((1, 1, 2, 3))]))
        return f"{rng.randint(1, 30)}{rng.choice('abcdefg')}{rng.choice(':, ')} {values}"

    def words(self, count: int) -> str:
        rng = self.rng
        kinds = (clutter.word,) * 6 + (clutter.caption, lambda _: self.conditions())
        return re.sub(" +", " ", " ".join(rng.choice(kinds)(rng) for _ in range(count)))


def _substituent(molecule: Chem.Mol, rng: Random) -> Chem.Mol:
    """The smaller side of a bond, with astatine in the place of the other."""
    if not (bonds := molecule.GetSubstructMatches(_CHAIN_BOND)):
        raise UndrawableError("it has no bond outside a ring")
    bond = molecule.GetBondBetweenAtoms(*rng.choice(bonds)).GetIdx()
    cut = Chem.FragmentOnBonds(molecule, [bond], dummyLabels=[(0, 0)])
    sides = [side for side in Chem.MolToSmiles(cut).split(".") if "*" in side and len(side) > 3]
    return parse(min(sides, key=len, default="").replace("*", "[At]"))


def _chain(rng: Random) -> Chem.Mol:
    """A substituent with no ring, which is little more than a bent line."""
    links = rng.choices(("C", "C", "C", "C", "C", "O", "S", "N", "C(C)"), k=rng.randrange(5))
    return parse("".join(["[At]", *links, rng.choice(("C", "C", "C", "C#C", "C=C", "C#N", "O"))]))
