"""Drawings by Indigo's and RDKit's own renderers."""

import os
import re
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest import mock
from xml.sax.saxutils import escape

import cv2
import numpy as np
from indigo import Indigo, IndigoException
from indigo.renderer import IndigoRenderer
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem.Draw import rdMolDraw2D

from molxlate.chem.sketch import TEXT
from molxlate.synth import abbreviations, colour
from molxlate.synth.drawing import Drawing
from molxlate.synth.figure import Figure, Node
from molxlate.synth.layout import load, to_figure
from molxlate.synth.lettering import DEJAVU_SANS
from molxlate.synth.molecules import UndrawableError

_INDIGO_BOND = 50  # pixels: lines come out wide enough to be point-sampled, and no wider
_MARKER_GAP = 1.0 + 0.8j  # bond lengths from the outermost atoms to a marker: room for a label
_MARKER_SIZE = 20  # pixels
_MARKER_SHIFT = 0.5 - 2j  # pixels: the letter o is not centred on its atom
_PLAIN_END = Chem.MolFromSmarts("[D1;+0]-*")
_SUBSCRIPT = re.compile(r"(?<=[A-Za-z)])\d+")


def _ink(png: bytes) -> NDArray[np.uint8]:
    return ~np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE), np.uint8)


@cache
def _indigo() -> tuple[Indigo, IndigoRenderer]:
    indigo = Indigo()
    indigo.setOption("timeout", 5000)
    renderer = IndigoRenderer(indigo)
    indigo.setOption("ignore-stereochemistry-errors", True)
    indigo.setOption("render-output-format", "png")
    indigo.setOption("render-background-color", 1.0, 1.0, 1.0)
    indigo.setOption("render-stereo-style", "none")
    indigo.setOption("render-bold-bond-detection", False)
    indigo.setOption("render-valences-visible", False)
    indigo.setOption("render-margins", 0, 0)
    indigo.setOption("render-bond-length", float(_INDIGO_BOND))
    # Indigo takes whichever font fontconfig offers at the first drawing: offer it only one.
    with TemporaryDirectory() as folder:
        config = Path(folder, "fonts.conf")
        config.write_text(
            f"<fontconfig><dir>{escape(str(DEJAVU_SANS.parent))}</dir><cachedir>{escape(folder)}"
            "</cachedir><match><edit name='family' binding='strong'><string>DejaVu Sans</string>"
            "</edit></match></fontconfig>",
            encoding="utf-8",
        )
        with mock.patch.dict(os.environ, FONTCONFIG_FILE=str(config)):
            renderer.renderToBuffer(indigo.loadMolecule("O"))
    return indigo, renderer


def draw_with_indigo(molfile: str, rng: Random, *, plain: bool, roomy: bool) -> Drawing:
    """`plain` keeps to the competition's look: even lines and no carbon labels.

    `roomy` is slower, but leaves space for the longest labels, such as ¹³CH3, at the edge.
    """
    indigo, renderer = _indigo()
    labels = "hetero" if plain else rng.choice(("hetero", "terminal-hetero", "terminal-hetero"))
    indigo.setOption("render-label-mode", labels)
    indigo.setOption("render-bond-line-width", 1.0 if plain else rng.uniform(0.7, 2.0))
    figure = to_figure(molfile)
    points = figure.points()
    gap = 2 * _MARKER_GAP if roomy else _MARKER_GAP
    low = complex(points.real.min(), points.imag.min()) - gap
    high = complex(points.real.max(), points.imag.max()) + gap
    try:
        molecule = indigo.loadMolecule(molfile)
        # Indigo reports no pixels. A marker in two opposite corners fixes the picture's centre.
        molecule.addAtom("o")
        molecule.addAtom("o")
        for atom, at in zip(molecule.iterateAtoms(), [*points.tolist(), low, high], strict=True):
            atom.setXYZ(at.real, -at.imag, 0)
        ink = _ink(bytes(renderer.renderToBuffer(molecule)))
    except IndigoException as error:
        raise UndrawableError(f"Indigo cannot draw it: {error}") from error
    ink[:_MARKER_SIZE, :_MARKER_SIZE] = ink[-_MARKER_SIZE:, -_MARKER_SIZE:] = 0
    centre = complex(*ink.shape[::-1]) / 2 + _MARKER_SHIFT
    pixels = (points - (low + high) / 2) * _INDIGO_BOND + centre
    return figure.drawn(ink, pixels, _INDIGO_BOND, [])


def draw_with_rdkit(molfile: str, rng: Random, font: Path, *, faithful: bool) -> Drawing:
    """In RDKit's own font half of the time, as most of its users leave it."""
    figure, molecule = to_figure(molfile), load(molfile)
    for bond, drawn in zip(molecule.GetBonds(), figure.bonds, strict=True):
        bond.SetBondType(Chem.BondType.values[drawn.kind.order])  # the molfile's Kekulé form
        bond.SetIsAromatic(False)
    Chem.ReapplyMolBlockWedging(molecule)
    if not faithful:
        for end, spellings in abbreviate_ends(figure, molecule, rng).items():
            for key, text in zip(("_displayLabel", "_displayLabelW"), spellings, strict=True):
                molecule.GetAtomWithIdx(end).SetProp(key, _SUBSCRIPT.sub(r"<sub>\g<0></sub>", text))

    canvas = rdMolDraw2D.MolDraw2DCairo(-1, -1)
    options = canvas.drawOptions()
    options.useBWAtomPalette()
    options.prepareMolsBeforeDrawing = False
    options.scalingFactor = rng.uniform(26, 40)
    options.bondLineWidth = rng.uniform(1, 3.5)
    options.baseFontSize = rng.triangular(0.4, 0.95, 0.6)
    options.multipleBondOffset = rng.uniform(0.12, 0.22)
    options.additionalAtomLabelPadding = rng.uniform(0, 0.15)
    options.explicitMethyl = rng.random() < 0.2
    options.atomLabelDeuteriumTritium = rng.random() < 0.5
    if rng.random() < 0.5:
        options.fontFile = str(font)
    if not faithful:
        options.addAtomIndices = rng.random() < 0.15
        options.addStereoAnnotation = rng.random() < 0.15
        options.annotationFontScale = rng.uniform(0.45, 0.75)
        options.comicMode = rng.random() < 0.08
    try:
        canvas.DrawMolecule(molecule)
    except RuntimeError as error:  # as when a label leaves no room for a wavy bond
        raise UndrawableError(f"RDKit cannot draw it: {error}") from error
    canvas.FinishDrawing()
    pixels = np.array([complex(*canvas.GetDrawCoords(i)) for i in range(len(figure.nodes))])
    lengths = [abs(pixels[bond.begin] - pixels[bond.end]) for bond in figure.bonds]
    bond_length = float(np.mean(lengths)) if lengths else 1.5 * options.scalingFactor
    drawing = figure.drawn(_ink(canvas.GetDrawingText()), pixels, bond_length, [])
    return drawing if faithful else colour.coloured(drawing, figure.rings, rng, often=True)


def abbreviate_ends(figure: Figure, molecule: Chem.Mol, rng: Random) -> dict[int, tuple[str, str]]:
    """Turn some of the figure's ends into text, and give the spellings for a toolkit to write."""
    ends, labels = [match[0] for match in molecule.GetSubstructMatches(_PLAIN_END)], {}
    for end in rng.sample(ends, min(len(ends), rng.choice((0, 1, 1, 2, 3)))):
        spellings = abbreviations.group(rng)
        if "".join(spellings).isascii() and len(spellings[0]) < 10:  # longer ones would overlap
            figure.nodes[end], labels[end] = Node(TEXT, figure.nodes[end].at), spellings
    return labels
