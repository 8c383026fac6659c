"""What else is on the page: captions, atom numbers, rules and highlights. None of it is an atom."""

import cmath
import string
from dataclasses import replace
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.synth.drawing import Glyph
from molxlate.synth.lettering import Lettering
from molxlate.synth.strokes import Nib

_WORDS = """Example Compound Formula Step Scheme Intermediate Chiral rac racemic cis trans and or
    wherein Isomer Figure Table Ex. No. acid salt yield mixture of the (R) (S) (+) (-)""".split()
_ROMAN = "I II III IV V VI VII VIII IX X XI XII XIV XX".split()
_ANNOTATIONS = ("(R)", "(S)", "(E)", "(Z)", "*", "a", "b", "1'", "2'", "3'", "4'", "5'")


def _caption(rng: Random) -> str:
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
    ink: NDArray[np.uint8], lettering: Lettering, nib: Nib, rng: Random
) -> list[Glyph]:
    """Write in empty places, sometimes with a rule or an arrow leading there."""
    height, width = ink.shape
    size = max(8, round(lettering.cap_height * rng.uniform(0.8, 1.4)))
    lettering = replace(lettering, cap_height=size, script_size=1.0, subscript_drop=0.0)
    glyphs: list[Glyph] = []
    for _ in range(rng.choice((3, 3, 8))):
        at = complex(rng.uniform(0, width), rng.uniform(0, height))
        written = _write_if_clear(ink, lettering, _caption(rng), at, gap=0.9 * size)
        glyphs += written
        if written and rng.random() < 0.12:
            stop, row = round(written[0].left - size / 2), round(at.imag)
            start = max(0, stop - rng.randint(3, 9) * size)
            if not ink[row - size : row + size, max(0, start - size) : stop].any():
                dash = rng.choice((size // 4, size, stop - start))
                for x in range(start, stop - dash + 1, dash + size // 2):
                    nib.line(ink, complex(x, row), complex(x + dash, row))
                if dash > size:
                    tip = complex(stop, row)
                    nib.line(ink, tip - size * (0.6 + 0.25j), tip, tip - size * (0.6 - 0.25j))
    return glyphs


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


def add_punctuation(ink: NDArray[np.uint8], lettering: Lettering, rng: Random) -> None:
    """The comma or full stop that ends a structure set in a sentence."""
    x, _, width, _ = cv2.boundingRect(ink)
    row = int(ink[:, x + width - 2].argmax()) + rng.uniform(-0.5, 0.3) * lettering.cap_height
    at = complex(x + width + rng.uniform(0.25, 0.8) * lettering.cap_height, row)
    _write_if_clear(ink, lettering, rng.choice(",,;.."), at, gap=0)


def add_highlights(
    ink: NDArray[np.uint8], points: NDArray[np.complex128], bond_length: float, rng: Random
) -> None:
    """Pale discs under some atoms."""
    wash, shade = np.zeros_like(ink), rng.randint(15, 110)
    radius, first = round(bond_length * rng.uniform(0.2, 0.7)), rng.randrange(len(points))
    for at in points[first : first + rng.randint(1, 8)].tolist():
        cv2.circle(wash, (round(at.real), round(at.imag)), radius, shade, -1, cv2.LINE_AA)
    np.maximum(ink, wash, out=ink)
