"""What else is on the page: captions, atom numbers, rules and pictures. None of it is an atom."""

# ruff: noqa: SIM905  (a list literal would take a line for each word)

import cmath
import string
from dataclasses import replace
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.synth.drawing import Glyph
from molxlate.synth.figure import unit
from molxlate.synth.lettering import Lettering
from molxlate.synth.strokes import StrokeStyle

_WORDS = """Example Compound Formula Step Scheme Intermediate Chiral rac racemic cis trans and or
    wherein Isomer Figure Table Ex. No. acid salt yield mixture of the (R) (S) (+) (-)""".split()
_SALTS = """hydrochloride hydrobromide hydrate sulfate maleate fumarate tartrate citrate mesylate
    tosylate acetate oxalate phosphate succinate H2O H2SO4""".split()
_RESULTS = """{0}, {1}%|{0} ({1}%)|{1}% yield|{1}% ee|>20:1 dr|{1}:1 er|{1} h|R = Me|X = Cl|n = 2
    |Ar = Ph|{1} °C|({1} equiv)""".replace("\n    ", "").split("|")
_ROMAN = "I II III IV V VI VII VIII IX X XI XII XIV XX".split()
_ANNOTATIONS = (
    "(R)",
    "(S)",
    "(E)",
    "(Z)",
    "*",
    "a",
    "b",
    "&1",
    "and1",
    "or1",
    "abs",
    "1'",
    "2'",
    "3'",
    "4'",
    "5'",
)


_SYLLABLES = """methyl ethyl phenyl amino bromo chloro nitro oxo hydroxy benz pyridin ol ate amide
    ine one yl di tri -2- -4- -N- 2,6- 1H- (3- )-""".split()


def caption(rng: Random) -> str:
    """A compound's number, code, name or mass."""
    roll = rng.random()
    if roll < 0.12:
        return "".join(rng.choices(_SYLLABLES, k=rng.randint(2, 7)))
    if roll < 0.2:
        return (
            f"{rng.choice(('Exact Mass:', 'Mol. Wt.:', 'MW', 'm/z ='))} {rng.uniform(90, 700):.2f}"
        )
    if roll < 0.25:
        return f"C{rng.randint(6, 40)}H{rng.randint(5, 50)}{rng.choice(('', 'Cl', 'F'))}N2O3"
    if roll < 0.35:
        code = "".join(rng.choices(string.ascii_uppercase, k=rng.randint(1, 4)))
        return f"{code}{rng.choice(('-', '-', '', ' '))}{rng.randint(1, 10 ** rng.randint(1, 3))}"
    if roll < 0.41:
        return rng.choice(("(±)", "(±)-", "rac-", "(+/-)-")) + rng.choice(
            ("", "trans", "cis", "3a")
        )
    if roll < 0.48:
        amount = rng.choice(
            ("", "", "", "mono", "di", "tri", "hemi", "1/2 ", "· 1/2 ", "½ ", "0.5 ")
        )
        return amount + rng.choice(_SALTS)
    if roll < 0.52:
        return rng.choice(("Chiral", "Chiral", "rac", "(+)", "(-)", "(±)", "+", "abs", "and", "or"))
    if roll < 0.66:
        return rng.choice(_RESULTS).format(compound_number(rng), rng.randint(5, 99))
    return compound_number(rng)


def compound_number(rng: Random) -> str:
    number = rng.choice((str(rng.randint(1, 30)), str(rng.randint(1, 400)), rng.choice(_ROMAN)))
    number += rng.choice(("", "", "", "a", "b", "c", "A", "'", f"-{rng.randint(1, 20)}"))
    if rng.random() < 0.15:
        number = f"{rng.choice(string.ascii_uppercase)}-{number}"
    number = rng.choice(("{}", "({})", "({})", "({})", "[{}]")).format(number)
    words = rng.choices(_WORDS, k=rng.choice((0, 0, 0, 0, 1, 1, 2, 4)))
    if words and rng.random() < 0.3:
        words.append("".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 12))))
    return " ".join([*words, number] if not words or rng.random() < 0.6 else words)


def _write_if_clear(
    ink: NDArray[np.uint8], lettering: Lettering, text: str, at: complex, gap: float
) -> list[Glyph]:
    letters = lettering.set(text, len(text) // 2)
    left, right = round(at.real + letters[0].left - gap), round(at.real + letters[-1].right + gap)
    half = 0.6 * lettering.cap_height + gap
    top, bottom, edge = round(at.imag - half), round(at.imag + half), lettering.cap_height
    inside = min(left, top, ink.shape[1] - right, ink.shape[0] - bottom) > edge
    if inside and not ink[top:bottom, left:right].any():
        return lettering.write(ink, letters, at)
    return []


def add_captions(
    ink: NDArray[np.uint8], lettering: Lettering, strokes: StrokeStyle, rng: Random
) -> list[Glyph]:
    """Write in empty places, sometimes with a rule or an arrow leading there."""
    height, width = ink.shape
    size = max(8, round(lettering.cap_height * rng.uniform(0.8, 1.4)))
    lettering = replace(lettering, cap_height=size)
    if rng.random() < 0.8:
        lettering = replace(lettering, script_size=1.0, subscript_drop=0.0)
    if rng.random() < 0.15:
        lettering = replace(lettering, tracking=size * rng.uniform(0.2, 0.7))
    glyphs: list[Glyph] = []
    for _ in range(rng.choice((3, 6, 12))):
        at = complex(rng.uniform(0, width), rng.uniform(0, height))
        written = _write_if_clear(ink, lettering, caption(rng), at, size * rng.uniform(0.5, 1))
        glyphs += written
        if written and rng.random() < 0.12:
            stop, row = round(written[0].left - size / 2), round(at.imag)
            start = max(0, stop - rng.randint(3, 9) * size)
            if not ink[row - size : row + size, max(0, start - size) : stop].any():
                dash = rng.choice((size // 4, size, stop - start))
                for x in range(start, stop - dash + 1, dash + size // 2):
                    strokes.line(ink, complex(x, row), complex(x + dash, row))
                if dash > size:
                    tip = complex(stop, row)
                    strokes.line(ink, tip - size * (0.6 + 0.25j), tip, tip - size * (0.6 - 0.25j))
    return glyphs


def add_page_marks(
    ink: NDArray[np.uint8], lettering: Lettering, strokes: StrokeStyle, rng: Random
) -> None:
    """Frames, rules, prose, ideographs and pictures, wherever the paper is blank."""
    left, top, width, height = cv2.boundingRect(ink)
    size, roll = lettering.cap_height, rng.random()
    gap = size * rng.uniform(0.6, 2.5)
    low, high = complex(left - gap, top - gap), complex(left + width + gap, top + height + gap)
    corners = low, complex(high.real, low.imag), high, complex(low.real, high.imag)
    if roll < 0.3:
        whole = rng.random() < 0.5
        for side in range(4) if whole else [rng.randrange(4)]:
            start, stop = corners[side - 1], corners[side]
            overhang = 0 if whole else (stop - start) * rng.uniform(0, 0.4)
            strokes.line(ink, start - overhang, stop + overhang)
        return
    above = rng.random() < 0.5
    band = ink[: max(0, round(low.imag))] if above else ink[round(high.imag) :]
    if len(band) > 2 * size:
        fill = rng.choice((_prose, _prose, ideographs, picture, flow_chart, line_chart))
        fill(band, lettering, strokes, rng)


def _prose(band: NDArray[np.uint8], lettering: Lettering, _: StrokeStyle, rng: Random) -> None:
    size = lettering.cap_height
    page = np.zeros(np.add(band.shape, 4 * size), np.uint8)
    for row in np.arange(3 * size, len(band) + 1.2 * size, size * rng.uniform(1.5, 2.2)).tolist():
        text = " ".join(caption(rng) if rng.random() < 0.3 else word(rng) for _ in range(14))
        fitting = [letter for letter in lettering.set(text) if letter.right < band.shape[1]]
        lettering.write(page, fitting, complex(2 * size, row))
    band[:] = page[2 * size : -2 * size, 2 * size : -2 * size]


def word(rng: Random) -> str:
    word = "".join(rng.choices("eeettaaooiinnsshrdlcumwfgypbvk", k=rng.randint(1, 9)))
    return rng.choice((str.lower, str.lower, str.lower, str.title, str.upper))(word)


def ideographs(
    band: NDArray[np.uint8], lettering: Lettering, strokes: StrokeStyle, rng: Random
) -> None:
    """Squares of short strokes, which stand in for Chinese and Japanese captions."""
    side = min(len(band) - 2, lettering.cap_height * rng.uniform(1.1, 1.7))
    corner = complex(rng.uniform(0, 0.7) * band.shape[1], rng.uniform(0, len(band) - side))
    for place in range(rng.randint(1, 12)):
        for _ in range(rng.randint(2, 9)):
            at, (start, stop) = rng.random(), (rng.uniform(0, 0.4), rng.uniform(0.6, 1))
            slant = rng.choice((0, 0, 0, rng.uniform(-0.4, 0.4)))
            ends = [complex(start, at), complex(stop, min(1, abs(at + slant)))]
            ends = ends if rng.random() < 0.55 else [1j * end.conjugate() for end in ends]
            strokes.line(band, *(corner + side * (1.15 * place + end) for end in ends))


def picture(
    band: NDArray[np.uint8], lettering: Lettering, strokes: StrokeStyle, rng: Random
) -> None:
    """Blots, a grid or bars."""
    (height, width), roll = band.shape, rng.random()
    step = round(lettering.cap_height * rng.uniform(1.5, 5))
    if roll < 0.5:
        noise = np.random.default_rng(rng.getrandbits(32))
        grain = rng.choice((2, 5, 12, 30))
        blots = noise.integers(0, 256, (height // grain + 2, width // grain + 2), np.uint8)
        band[:] = cv2.resize(blots, (width, height), interpolation=cv2.INTER_CUBIC)
        band[band < rng.uniform(0, 220)] = 0
        return
    for y in range(height - 3, 0, -step if roll < 0.75 else -height):
        strokes.line(band, complex(0, y), complex(width, y))
    for x in range(step // 2, width, 2 * step):
        if roll < 0.75:
            strokes.line(band, complex(x, 0), complex(x, height - 3))
        else:
            corner = x + step, rng.randrange(height)
            cv2.rectangle(band, (x, height - 3), corner, 255, -1 if roll < 0.88 else strokes.width)


def flow_chart(
    band: NDArray[np.uint8], lettering: Lettering, strokes: StrokeStyle, rng: Random
) -> None:
    """Boxes with round corners, and arrows at any angle."""
    (height, width), left = band.shape, rng.uniform(3, 30)
    while left < width:
        size = complex(rng.uniform(0.7, 2), rng.uniform(0.5, 1)) * (height - 8)
        middle = complex(left + size.real / 2, height / 2)
        if rng.random() < 0.5:
            radius, turns = (
                size.imag * rng.uniform(0.06, 0.3),
                np.exp(np.linspace(0, 2j * np.pi, 33)),
            )
            inner = size / 2 - radius * (1 + 1j)
            corners = np.sign(turns.real) * inner.real + 1j * np.sign(turns.imag) * inner.imag
            outline = (middle + corners + radius * turns).tolist()
            strokes.line(band, *outline, outline[0])
        else:
            half = complex(size.real, rng.choice((0, 1, -1)) * size.imag) * rng.choice(
                (0.45, -0.45)
            )
            strokes.line(band, middle - half, middle + half)
            strokes.arrowhead(band, middle + half, unit(half) * 0.8 * lettering.cap_height, rng)
        left += size.real + lettering.cap_height * rng.uniform(1, 4)


def line_chart(
    band: NDArray[np.uint8], lettering: Lettering, strokes: StrokeStyle, rng: Random
) -> None:
    """A jagged line between axes with ticks."""
    (height, width), tick = band.shape, 0.3 * lettering.cap_height
    origin = complex(rng.uniform(0.05, 0.4) * width, height - 2 * tick)
    strokes.line(band, complex(origin.real, 2), origin, complex(width - 5, origin.imag))
    columns = np.arange(origin.real, width - 5, lettering.cap_height * rng.uniform(1, 3)).tolist()
    for x in columns:
        strokes.line(band, complex(x, origin.imag), complex(x, origin.imag + tick))
    strokes.line(band, *(complex(x, rng.uniform(0.1, 0.85) * origin.imag) for x in columns))


def add_annotations(
    ink: NDArray[np.uint8], points: NDArray[np.complex128], lettering: Lettering, rng: Random
) -> None:
    """Small numbers and stereo descriptors beside atoms."""
    size = max(7, round(lettering.cap_height * rng.uniform(0.55, 0.85)))
    small, numbered = replace(lettering, cap_height=size), rng.random() < 0.5
    for _ in range(rng.choice((4, 10, 30))):
        text = str(rng.randint(1, 17)) if numbered else rng.choice(_ANNOTATIONS)
        offset = cmath.rect(size * rng.uniform(1, 1.9), rng.uniform(0, 6.3))
        _write_if_clear(ink, small, text, rng.choice(points.tolist()) + offset, gap=0.25 * size)


def name_rings(
    ink: NDArray[np.uint8], centres: list[complex], lettering: Lettering, rng: Random
) -> None:
    """The A, B and C of a steroid, or the Ar that stands for any aryl ring."""
    for at in rng.sample(centres, min(len(centres), rng.randint(1, 4))):
        text = rng.choice(("Ar", "Het", *"ABCDE"))
        middle = at - lettering.set(text, len(text) // 2)[0].left / 3 * (len(text) == 2)
        _write_if_clear(ink, lettering, text, middle, gap=1)


def add_curly_arrows(
    ink: NDArray[np.uint8],
    points: NDArray[np.complex128],
    bond_length: float,
    strokes: StrokeStyle,
    rng: Random,
) -> None:
    """The arrows of a mechanism, or of an NMR correlation."""
    arrows = np.zeros_like(ink)
    for _ in range(rng.randint(1, 3)):
        centre = rng.choice(points.tolist()) + cmath.rect(0.6 * bond_length, rng.uniform(0, 6.3))
        angles = rng.uniform(0, 6.3) + np.linspace(0, rng.choice((-1, 1)) * rng.uniform(2, 3.6), 16)
        arc = (centre + bond_length * rng.uniform(0.35, 0.9) * np.exp(1j * angles)).tolist()
        strokes.line(arrows, *arc)
        strokes.arrowhead(arrows, arc[-1], 0.3 * bond_length * unit(arc[-1] - arc[-3]), rng)
    np.maximum(ink, (arrows * rng.triangular(0.5, 1, 1)).astype(np.uint8), out=ink)


def add_punctuation(ink: NDArray[np.uint8], lettering: Lettering, rng: Random) -> None:
    """The comma or full stop that ends a structure set in a sentence."""
    x, _, width, _ = cv2.boundingRect(ink)
    row = int(ink[:, x + width - 2].argmax()) + rng.uniform(-0.5, 0.3) * lettering.cap_height
    at = complex(x + width + rng.uniform(0.25, 0.8) * lettering.cap_height, row)
    _write_if_clear(ink, lettering, rng.choice(",,;.."), at, gap=0)


def number_atoms(
    ink: NDArray[np.uint8], points: NDArray[np.complex128], lettering: Lettering, rng: Random
) -> None:
    """A number beside every atom that has room for one."""
    size = max(7, round(lettering.cap_height * rng.uniform(0.5, 0.85)))
    small, reach = replace(lettering, cap_height=size), rng.uniform(1, 1.5)
    for number, at in enumerate(points.tolist(), start=rng.randrange(2)):
        for attempt in range(12):
            offset = cmath.rect(size * (reach + 0.1 * attempt), rng.uniform(0, 6.3))
            if _write_if_clear(ink, small, str(number), at + offset, gap=0.15 * size):
                break


def rule_paper(ink: NDArray[np.uint8], bond_length: float, rng: Random) -> None:
    """The pale lines or squares of a notebook."""
    ruling, step = np.zeros_like(ink), bond_length * rng.uniform(0.4, 1.5)
    shade, slope = rng.randint(20, 110), rng.gauss(0, 0.03)
    for side in (ruling, ruling.T)[: rng.choice((1, 1, 2))]:
        columns = np.arange(side.shape[1])
        rows = np.arange(rng.uniform(-step, 0), len(side), step)[:, None] + slope * columns
        side[rows.astype(int) % len(side), columns] = shade
        slope = -slope
    np.maximum(ink, cv2.GaussianBlur(ruling, (3, 3), 0.5), out=ink)
