"""Training batches: synthetic drawings, augmented afresh and cropped, with their targets."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from molxlate.chem.sketch import TEXT
from molxlate.images.geometry import rescaled, turn_points, window
from molxlate.nn.train.feed import Batch
from molxlate.reader import vocabulary as words
from molxlate.reader.classes import ABSENT, class_indices
from molxlate.reader.inputs import at_working_scale, strip
from molxlate.reader.manifest import CURRENT, NETWORKS, Network, ReaderManifest
from molxlate.synth.drawing import Drawing
from molxlate.synth.stream import DrawingStream
from molxlate.synth.styles import SHARES, Style, augment

HEIGHT, WIDTH = 192, 288  # most molecules fit whole
MOST_ATOMS = 48
THUMBNAIL = 128
STRIP_WIDTH = 128
IGNORED = -1
_USES = 3  # damaged copies of each drawing in a batch: drawing costs far more than damage
_STRIPS = 8  # from each drawing, when the speller trains alone

_SYMBOLS = {symbol: index for index, symbol in enumerate(words.SYMBOLS)}
_LINKS = {link: index for index, link in enumerate(words.LINKS)}


@dataclass(frozen=True)
class Examples:
    """Calling it gives the batch with that number, the same on every machine."""

    stream: DrawingStream
    batch_size: int
    manifest: ReaderManifest = CURRENT  # of the reader that is trained
    networks: tuple[Network, ...] = NETWORKS  # that need examples

    @classmethod
    def of(
        cls,
        molecules: Path,
        batch_size: int,
        seed: int = 0,
        fonts: Sequence[Path] = (),
        cache: Path | None = None,
        manifest: ReaderManifest = CURRENT,
        shares: Mapping[Style, float] = SHARES,
        networks: tuple[Network, ...] = NETWORKS,
    ) -> "Examples":
        chunk = math.ceil(batch_size / _USES)
        stream = DrawingStream(molecules, chunk, seed, tuple(fonts), cache, shares)
        return cls(stream, batch_size, manifest, networks)

    def __call__(self, number: int) -> Batch:
        rng = Random(f"wear {self.stream.seed} {number}")
        chosen: list[tuple[Style, Drawing]] = (self.stream.chunk(number) * _USES)[: self.batch_size]
        drawings = [augment(drawing, style, rng) for style, drawing in chosen]
        return batch_of(drawings, rng, self.manifest, self.networks)


def batch_of(
    drawings: Sequence[Drawing],
    rng: Random,
    manifest: ReaderManifest = CURRENT,
    networks: Sequence[Network] = NETWORKS,
) -> Batch:
    """An example for each network from each drawing, but the speller's from those with text."""
    lettered = [drawing for drawing in drawings if drawing.glyphs] or drawings
    labelled = [drawing for drawing in lettered if TEXT in drawing.symbols] or lettered

    def example_of(drawing: Drawing) -> Batch:
        example: Batch = {}
        if "spotter" in networks or "linker" in networks:
            example |= graph_example(drawing, rng, manifest)
        if "gauge" in networks:
            example |= gauge_example(drawing, rng, manifest)
        if "speller" in networks:
            source = rng.choice(labelled if rng.random() < 0.9 else lettered)
            example |= strip_example(source, rng, manifest)
        return example

    examples = list(map(example_of, [*drawings] * (_STRIPS if set(networks) == {"speller"} else 1)))
    batch = {name: np.stack([example[name] for example in examples]) for name in examples[0]}
    _relabel(batch, manifest)
    return batch


def _relabel(batch: Batch, manifest: ReaderManifest) -> None:
    """Put the targets in the classes of a run that an earlier release began."""
    of_atoms = ("symbols", "charges", "hydrogens", "lost_methyls")
    targets = {"alphabet": batch["letters"]} if "letters" in batch else {}
    if "atoms" in batch:
        targets |= {output: batch["atoms"][..., column] for column, output in enumerate(of_atoms)}
        targets["links"] = batch["links"]
    for output, indices in class_indices(manifest).items():
        if output not in targets:
            continue
        unknown = indices[_SYMBOLS[TEXT]] if output == "symbols" else IGNORED
        own, target = np.where(indices == ABSENT, unknown, indices), targets[output]
        target[:] = np.where(target == IGNORED, IGNORED, own[target])


def graph_example(drawing: Drawing, rng: Random, manifest: ReaderManifest = CURRENT) -> Batch:
    """For the spotter and the linker, at a scale as wrong as the gauge's might be."""
    lost = _lost_methyls(drawing)
    error = math.exp(rng.gauss(0, 0.06) if rng.random() < 0.7 else rng.uniform(-0.3, 0.3))
    scaled = at_working_scale(drawing.ink, drawing.bond_length * error, manifest.bond_length)
    drawing = drawing.resized(scaled)
    turns = rng.randint(1, 3) if rng.random() < 0.12 else 0
    ink, points = (
        np.rot90(drawing.ink, turns),
        turn_points(drawing.points, drawing.ink.shape, turns),
    )

    reach = rng.choice((14, 14, 14, 90))  # sometimes as far as the captions
    low, high = points.min(axis=0) - reach, points.max(axis=0) + reach
    visible = ~np.isin(np.arange(len(points)), list(lost))
    for _ in range(5):  # a large or scattered drawing has empty parts
        left, top = (
            round(rng.uniform(*ends)) for ends in zip(low, high - (WIDTH, HEIGHT), strict=True)
        )
        shifted = points - (left, top)
        shown = np.flatnonzero(((shifted > 0) & (shifted < (WIDTH, HEIGHT))).all(axis=1) & visible)
        if len(shown) >= min(8, len(points)):
            break
    ink = window(ink, left, top, WIDTH, HEIGHT)
    if len(shown) > MOST_ATOMS:
        shown = shown[np.argsort(shifted[shown, 0])]
        ink[:, int(shifted[shown[MOST_ATOMS], 0]) :] = 0
        shown = shown[:MOST_ATOMS]

    slots = {atom: slot for slot, atom in enumerate(shown.tolist())}
    links = np.zeros((MOST_ATOMS, MOST_ATOMS), np.int8)
    for bond in drawing.bonds:
        if bond.begin in slots and bond.end in slots:
            link = _LINKS[bond.kind, False]
            links[slots[bond.begin], slots[bond.end]] = link
            links[slots[bond.end], slots[bond.begin]] = words.OPPOSITE_LINKS[link]
    atoms = np.zeros((MOST_ATOMS, 4), np.int8)  # symbol, charge, hydrogens, lost methyl
    for atom, slot in slots.items():
        symbol = drawing.symbols[atom]
        if symbol in words.ELEMENTS:
            charge, hydrogens = words.CHARGES.index(drawing.charges[atom]), drawing.hydrogens[atom]
            atoms[slot, :3] = _SYMBOLS[symbol], charge, min(hydrogens, words.HYDROGENS - 1)
        else:
            atoms[slot, :3] = _SYMBOLS.get(symbol, _SYMBOLS[TEXT]), 0, IGNORED
    for methyl, holder in lost.items():
        if holder in slots:
            along = np.array(words.LOST_METHYLS[1:]) @ (points[methyl] - points[holder])
            atoms[slots[holder], 3] = 1 + along.argmax()
    placed = np.zeros((MOST_ATOMS, 2), np.float32)
    placed[: len(shown)] = shifted[shown]
    return {"ink": ink, "points": placed, "atoms": atoms, "links": links, "turns": np.array(turns)}


def _lost_methyls(drawing: Drawing) -> dict[int, int]:
    """Each methyl of which no ink is left, and the atom that holds it."""
    lost = {}
    for bond in drawing.bonds:
        for end, holder in ((bond.begin, bond.end), (bond.end, bond.begin)):
            if (drawing.symbols[end], drawing.hydrogens[end]) == ("C", 3):
                tip = drawing.points[end]
                outer = np.array([tip, 0.4 * tip + 0.6 * drawing.points[holder]])
                (left, top), (right, bottom) = outer.min(axis=0) - 1, outer.max(axis=0) + 2
                stroke = drawing.ink[int(top) : int(bottom), int(left) : int(right)]
                if min(stroke.shape) < 6 and np.count_nonzero(stroke) < 2:
                    lost[end] = holder
    return lost


def gauge_example(drawing: Drawing, rng: Random, manifest: ReaderManifest = CURRENT) -> Batch:
    """A piece of the drawing at any size and any quarter turn."""
    low, high = (6, 110) if rng.random() < 0.5 else (14, 44)
    scale = math.exp(rng.uniform(math.log(low), math.log(high))) / drawing.bond_length
    scale = 1.0 if scale > 1 and (high < 100 or rng.random() < 0.5) else scale
    labelled = [atom for atom, symbol in enumerate(drawing.symbols) if symbol != "C"]
    centre = drawing.points[rng.choice(labelled or range(len(drawing.symbols)))]
    # Lean towards the middle, so that the piece shows more than a label.
    centre = centre + np.clip(drawing.points.mean(axis=0) - centre, -45 / scale, 45 / scale)
    side = round(THUMBNAIL / scale)
    left, top = (round(middle - side / 2) for middle in centre)
    piece = window(drawing.ink, left, top, side, side)
    turns = rng.randrange(4)
    return {
        "thumbnail": np.rot90(rescaled(piece, THUMBNAIL / side), turns),
        "thumbnail_turns": np.array(turns),
        "octaves": np.array(
            math.log2(drawing.bond_length * scale / manifest.bond_length), np.float32
        ),
    }


def strip_example(drawing: Drawing, rng: Random, manifest: ReaderManifest = CURRENT) -> Batch:
    """A line through a label, and the character under each of its columns."""
    labels = [atom for atom, symbol in enumerate(drawing.symbols) if symbol == TEXT]
    if labels and rng.random() < 0.65:
        x, y = drawing.points[rng.choice(labels)]
        line = [glyph for glyph in drawing.glyphs if abs(glyph.middle - y) < 1]
        x = rng.choice([x, *(g.left for g in line if abs(g.left - x) < 3 * drawing.bond_length)])
    else:
        x, y = rng.choice([(g.left, g.middle) for g in drawing.glyphs] or drawing.points.tolist())
    bond_length = drawing.bond_length * math.exp(rng.gauss(0, 0.14))
    pixel = bond_length / manifest.strip_bond_length  # of the strip, in the drawing's pixels
    left, middle = x - pixel * rng.uniform(20, STRIP_WIDTH - 20), y + pixel * rng.gauss(0, 1.3)

    step = pixel * words.STRIP_STRIDE
    letters = np.zeros(STRIP_WIDTH // words.STRIP_STRIDE, np.int8)
    previous = None
    for glyph in drawing.glyphs:
        first, last = (round((edge - left) / step) for edge in (glyph.left, glyph.right))
        span, rise = letters[max(first, 0) : max(last, first + 1, 0)], abs(glyph.middle - middle)
        if rise < 4.5 * pixel:
            span[:] = words.ALPHABET.find(glyph.character)  # -1, which is ignored, if absent
            doubled = previous and (previous.character, previous.right) == (
                glyph.character,
                glyph.left,
            )
            if doubled and first >= 0 and len(span) > 1:
                span[0] = words.ALPHABET.index(words.REPEAT)
        elif rise < 8 * pixel:
            span[span == 0] = IGNORED
        previous = glyph
    if not drawing.glyphs:
        letters[:] = IGNORED
    scale = manifest.strip_bond_length / bond_length
    return {"strip": strip(drawing.ink, scale, left, middle, STRIP_WIDTH), "letters": letters}
