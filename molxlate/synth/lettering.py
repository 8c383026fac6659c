"""Fonts, and the setting of chemical text: subscripts, charges and mass numbers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from random import Random
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ImageFont

from molxlate.core.paths import StrPath
from molxlate.synth.drawing import Glyph


def _package_folder(name: str) -> Path:
    spec = find_spec(name)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)
    return Path(spec.origin).parent


# Fonts come from installed packages, never from the system, so that a seed fixes the data.
_MATPLOTLIB = _package_folder("matplotlib") / "mpl-data/fonts/ttf"
DEJAVU_SANS = _MATPLOTLIB / "DejaVuSans.ttf"
BOLD_SANS = _MATPLOTLIB / "DejaVuSans-Bold.ttf"
_TIMES_LIKE = _MATPLOTLIB / "STIXGeneral.ttf"
HELVETICA_LIKE = _package_folder("rdkit") / "Chem/Draw/FreeSans.ttf"
FONTS = (
    *(_TIMES_LIKE, HELVETICA_LIKE) * 4,  # nearly all print looks like one of these two
    DEJAVU_SANS,
    *(
        _MATPLOTLIB / f"{name}.ttf"
        for name in ("STIXGeneralBol", "DejaVuSans-Bold", "DejaVuSerif", "DejaVuSansMono", "cmss10")
    ),
)


def find_fonts(paths: Iterable[StrPath]) -> tuple[Path, ...]:
    """The given font files, and those under the given folders, each checked by opening it."""
    fonts = []
    for path in map(Path, paths):
        found = sorted(path.rglob("[!.]*.[oOtT][tT][fF]")) if path.is_dir() else [path]
        if not found:
            raise ValueError(f"{path} holds no .ttf or .otf font")
        fonts += found
    for font in fonts:
        with font.open("rb") as file:  # given a name, Pillow would search the system's fonts too
            try:
                top = ImageFont.truetype(file, 200).getbbox("H", anchor="ls")[1]
            except OSError as error:
                raise ValueError(f"{font} is not a font that can be opened: {error}") from error
        if top >= 0:
            raise ValueError(f"{font} has no Latin letters")
    return tuple(fonts)


def is_handwriting(font: Path) -> bool:
    """A font's own tables seldom say, so its folder does."""
    return font.parent.name == "handwriting"


SUPERSCRIPTS = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ᵗⁱⁿᵃᵇᶜᵈᵉᶠᵖˢˣ", "0123456789+\u2212tinabcdefpsx", strict=True))
_SUBSCRIPTS = dict(zip("ₙₘₚₓₐ", "nmpxa", strict=True))
_ISOMER_PREFIX = re.compile(r"(?:tert|[nistpom])(?=-?(?:Bu|Pr|Tol)|-[A-Z])")
BALLS = "●◍◉"  # solid, pale with a rim, and shaded: each stands for a variable, and is read as R
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def raised(number: int) -> str:
    return str(number).translate(_RAISED)


class Shape(NamedTuple):
    mask: NDArray[np.uint8]
    left: int  # of the mask, from the pen's position on the baseline
    top: int
    advance: float


@lru_cache(maxsize=2048)
def _face(font: Path, cap_height: int) -> ImageFont.FreeTypeFont:
    large = ImageFont.truetype(font, 200, layout_engine=ImageFont.Layout.BASIC)
    return large.font_variant(size=200 * cap_height / -large.getbbox("H", anchor="ls")[1])


@lru_cache(maxsize=100_000)
def printed_shape(font: Path, cap_height: int, character: str) -> Shape:
    face = _face(font if character.isascii() else DEJAVU_SANS, cap_height)
    mask, (left, top) = face.getmask2(character, "L", anchor="ls")
    pixels = np.array(mask, np.uint8).reshape(mask.size[::-1])
    return Shape(pixels, left, top, face.getlength(character))


def _italic(shape: Shape) -> Shape:
    height, width = shape.mask.shape
    shear = np.array([(1, -0.22, 0.22 * height), (0, 1, 0)])
    mask = cv2.warpAffine(shape.mask, shear, (width + height // 4 + 1, height))
    return shape._replace(mask=np.asarray(mask, np.uint8), left=shape.left - height // 9)


@lru_cache(maxsize=512)
def _ball(diameter: int, character: str) -> Shape:
    across = np.linspace(-1.1, 1.1, diameter)
    points = across + 1j * across[:, None]
    shade: NDArray[np.float64] = {
        "●": np.ones(points.shape),
        "◍": np.where(abs(points) > 0.88, 1, 0.2 + diameter % 4 / 8),
        "◉": (0.1 + 0.75 * abs(points + 0.3 + 0.3j)).clip(0, 1),
    }[character]
    mask = 255 * shade * ((1 - abs(points)) * diameter / 2.2 + 0.5).clip(0, 1)
    return Shape(mask.astype(np.uint8), 0, -diameter // 2, diameter)


class PlacedLetter(NamedTuple):
    """A character placed relative to the middle of its label's anchor."""

    character: str
    shape: Shape
    left: float
    right: float
    baseline: float


@dataclass(frozen=True)
class Lettering:
    """One drawing's way of writing. Lengths are in pixels."""

    font: Path
    cap_height: int
    script_size: float = 0.72
    subscript_drop: float = 0.3
    superscript_rise: float = 0.1
    tracking: float = 0.0
    circled_charges: bool = False
    bold: bool = False
    hyphen_for_minus: bool = False
    charge_size: float = 1.0  # against the other scripts
    italic_prefixes: bool = False  # as in t-Bu
    _lines: dict[tuple[str, int], list[PlacedLetter]] = field(
        default_factory=dict, init=False, compare=False
    )

    @classmethod
    def random(cls, rng: Random, font: Path, cap_height: float) -> Self:
        spaced = rng.random() < 0.1
        return cls(
            font=font,
            cap_height=max(6, round(cap_height)),
            script_size=rng.uniform(0.62, 0.85),
            subscript_drop=rng.uniform(0.15, 0.42) if rng.random() < 0.88 else 0.0,
            superscript_rise=rng.triangular(-0.15, 0.5, 0.05),
            tracking=cap_height * (rng.uniform(0.1, 0.5) if spaced else rng.uniform(-0.09, 0.06)),
            circled_charges=rng.random() < 0.25,
            bold=rng.random() < 0.15,
        )

    def shape(self, cap_height: int, character: str) -> Shape:
        return printed_shape(self.font, cap_height, character)

    def set(self, text: str, anchor: int = 0) -> list[PlacedLetter]:
        """Lay out one line, with character `anchor` centred on the origin."""
        if (text, anchor) not in self._lines:
            self._lines[text, anchor] = self._set(text, anchor)
        return self._lines[text, anchor]

    def _set(self, text: str, anchor: int) -> list[PlacedLetter]:
        if text and text in BALLS:
            ball = _ball(round(2.1 * self.script_size * self.cap_height), text)
            return [PlacedLetter("R", ball, -ball.advance / 2, ball.advance / 2, 0)]
        small = max(5, round(self.cap_height * self.script_size))
        letters, left, in_formula = [], 0.0, False
        prefixes = _ISOMER_PREFIX.finditer(text) if self.italic_prefixes else ()
        italics = {place for prefix in prefixes for place in range(*prefix.span())}
        for place, character in enumerate(text):
            shown, size, baseline = character, self.cap_height, self.cap_height / 2
            if character in SUPERSCRIPTS:
                shown, size = SUPERSCRIPTS[character], small
                baseline = -self.superscript_rise * self.cap_height
                if character in "⁺⁻":
                    size = round(small * self.charge_size)
                if self.circled_charges:
                    shown = {"⁺": "⊕", "⁻": "⊖"}.get(character, shown)
                elif self.hyphen_for_minus and character == "⁻":
                    shown = "-"
            elif character in _SUBSCRIPTS or (character.isdigit() and in_formula):
                shown = _SUBSCRIPTS.get(character, character)
                size, baseline = small, baseline + self.subscript_drop * self.cap_height
            else:
                in_formula = character.isalpha() or character in ")]"
            shape = self.shape(size, shown)
            shape = _italic(shape) if place in italics else shape
            right = left + shape.advance + self.tracking
            meant = shown if shown.isalpha() else character  # ᵗBu is read as tBu
            letters.append(PlacedLetter(meant, shape, left, right, baseline))
            left = right
        middle = (letters[anchor].left + letters[anchor].right) / 2
        return [
            PlacedLetter(character, shape, left - middle, right - middle, baseline)
            for character, shape, left, right, baseline in letters
        ]

    def write(
        self, ink: NDArray[np.uint8], letters: list[PlacedLetter], at: complex, clearing: int = 0
    ) -> list[Glyph]:
        """Paint letters, first wiping `clearing` pixels around each. They must fit the canvas."""
        boxes = []
        for letter in letters:
            x = round(at.real + letter.left + self.tracking / 2) + letter.shape.left
            y = round(at.imag + letter.baseline) + letter.shape.top
            height, width = letter.shape.mask.shape
            boxes.append(np.s_[y : y + height, x : x + width])
            if clearing:
                ink[y - clearing : y + height + clearing, x - clearing : x + width + clearing] = 0
        for letter, (rows, columns) in zip(letters, boxes, strict=True):
            if letter.shape.mask.size:
                np.maximum(ink[rows, columns], letter.shape.mask, out=ink[rows, columns])
                if self.bold:
                    around = ink[rows.start : rows.stop + 1, columns.start : columns.stop + 1]
                    around[:] = cv2.dilate(around, np.ones((2, 2), np.uint8))
        return [
            Glyph(letter.character, at.real + letter.left, at.real + letter.right, at.imag)
            for letter in letters
        ]
