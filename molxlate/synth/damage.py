"""What happens to a drawing between the renderer and the reader."""

import math
from dataclasses import replace
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.images.geometry import rescaled
from molxlate.synth.drawing import Drawing

_STEEPEST_TEXT = 0.2  # radians: the speller follows a level line


def like_competition(drawing: Drawing, rng: Random) -> Drawing:
    """Point-sample to a coarse binary grid, then drop pixels and add speckle.

    At the smaller size a line is narrower than a pixel, so a level or upright stroke that falls
    between two rows or columns of samples vanishes whole.
    """
    bond_length = rng.choice((25, 25, 25, 40, 40, rng.uniform(21, 42))) * rng.uniform(0.98, 1.02)
    scale = bond_length / drawing.bond_length
    right, down = rng.random(), rng.random()
    height, width = (round(side * scale) + 1 for side in drawing.ink.shape)
    corner = (scale - 1) / 2  # OpenCV measures from the middle of the first pixel
    warp = np.array([[scale, 0, right + corner], [0, scale, down + corner]])
    sampled = cv2.warpAffine(drawing.ink, warp, (width, height), flags=cv2.INTER_LINEAR)
    ink = _binary(sampled, rng.uniform(120, 190))
    _drop_pixels(ink, rng.uniform(0.02, 0.2), rng)
    _speckle(ink, rng.choice((1e-4, 1e-4, 1e-4, rng.uniform(0, 5e-3))), rng)
    return drawing.moved(ink, (scale, scale), (right, down))


def like_scan(drawing: Drawing, rng: Random) -> Drawing:
    """Blur, roughen and threshold, which thickens or starves the strokes."""
    drawing = drawing.resized(_squeezed(drawing, rng.triangular(26, 70, 58), rng))
    blur = rng.uniform(0.3, drawing.bond_length / 45)
    ink = np.asarray(cv2.GaussianBlur(drawing.ink, (5, 5), blur), np.uint8)
    inked = np.flatnonzero(ink > 12)
    grain = _noise(rng).normal(0, rng.choice((0, 8, 25)), len(inked))
    ink.flat[inked] = np.clip(ink.flat[inked] + grain, 0, 255)
    # The threshold follows the faintest line that has to survive.
    ink = _binary(ink, _line_strength(drawing, ink) * rng.uniform(0.25, 0.72))
    if rng.random() < 0.15:
        _drop_pixels(ink, rng.uniform(0, 0.15), rng)
    if rng.random() < 0.3:
        _speckle(ink, rng.choice((5e-5, 2e-4, 1.5e-3)), rng)
        for _ in range(rng.randint(0, 4)):
            at = rng.randrange(ink.shape[1]), rng.randrange(ink.shape[0])
            cv2.circle(ink, at, rng.randint(1, 2), 255, -1)
    if rng.random() < 0.02:  # tinted paper, which a fax machine renders as dots
        _speckle(ink, rng.uniform(0.02, 0.15), rng)
    return drawing.resized(ink)


def like_screen(drawing: Drawing, rng: Random) -> Drawing:
    """Keep the greys, perhaps small, faint, compressed or on uneven paper."""
    ink = _squeezed(drawing, rng.choice((rng.uniform(14, 26), rng.uniform(24, 60))), rng)
    if rng.random() < 0.3:  # hairlines, or a pale colour
        ink = cv2.convertScaleAbs(ink, alpha=rng.uniform(0.35, 1)).astype(np.uint8)
    if rng.random() < 0.1:
        shade = _noise(rng).integers(0, rng.randint(3, 25), ink.shape, dtype=np.uint8)
        ink = np.maximum(ink, shade)
    if rng.random() < 0.25:
        ink = compressed(ink, rng)
    return drawing.resized(ink)


def like_thumbnail(drawing: Drawing, rng: Random) -> Drawing:
    """A picture that was drawn small, perhaps enlarged again or compressed."""
    scale = rng.uniform(1, 2) if rng.random() < 0.2 else 1
    ink = rescaled(drawing.ink, scale)
    return drawing.resized(compressed(ink, rng) if rng.random() < 0.1 else ink)


def like_photo(drawing: Drawing, rng: Random) -> Drawing:
    """Out of focus and grainy, with what is left of a shadow."""
    ink = _squeezed(drawing, rng.uniform(26, 60), rng)
    drawing, noise = drawing.resized(ink), _noise(rng)
    blurred = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.3, drawing.bond_length / 35))
    light = cv2.resize(noise.random((3, 3), np.float32), ink.shape[::-1])
    levels = blurred * (255 / max(blurred.max(), 1)) * (1 - light * rng.uniform(0, 0.5))
    levels += light * rng.uniform(0, 14) * noise.random(ink.shape, np.float32)
    ink = levels.clip(0, 255).astype(np.uint8)
    return drawing.resized(compressed(ink, rng) if rng.random() < 0.4 else ink)


def askew(drawing: Drawing, rng: Random) -> Drawing:
    """Tilted, squashed or seen in perspective."""
    tilt = rng.choice((0, rng.gauss(0, 0.08), rng.gauss(0, 0.08), rng.uniform(-0.8, 0.8)))
    aspect = math.exp(rng.gauss(0, 0.06 if tilt else 0.22))
    across, down = (rng.gauss(0, 0.08) / side for side in drawing.ink.shape[::-1])
    cos, sin = math.cos(tilt), math.sin(tilt)
    rows = (cos * aspect, -sin / aspect, 0), (sin * aspect, cos / aspect, 0), (across, down, 1)
    warped = drawing.warped(np.array(rows))
    return warped if abs(tilt) < _STEEPEST_TEXT else replace(warped, glyphs=[])


def compressed(ink: NDArray[np.uint8], rng: Random, least_quality: int = 35) -> NDArray[np.uint8]:
    _, jpeg = cv2.imencode(".jpg", ink, (cv2.IMWRITE_JPEG_QUALITY, rng.randint(least_quality, 90)))
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.uint8)


def _squeezed(drawing: Drawing, bond_length: float, rng: Random) -> NDArray[np.uint8]:
    aspect = rng.uniform(0.88, 1.12) if rng.random() < 0.3 else 1.0
    scale = bond_length / drawing.bond_length
    return rescaled(drawing.ink, scale * aspect, scale / aspect)


def _line_strength(drawing: Drawing, ink: NDArray[np.uint8]) -> float:
    """The darkness of a typical bond, judged around its middle."""
    middles = [drawing.points[[bond.begin, bond.end]].mean(axis=0) for bond in drawing.bonds[:9]]
    peaks = [
        ink[int(y) - 2 : int(y) + 3, int(x) - 2 : int(x) + 3].max(initial=0) for x, y in middles
    ]
    return float(np.clip(np.median(peaks), 90, 200)) if peaks else 200.0


def _noise(rng: Random) -> np.random.Generator:
    return np.random.default_rng(rng.getrandbits(64))


def _binary(ink: cv2.typing.MatLike, threshold: float) -> NDArray[np.uint8]:
    return np.asarray(cv2.threshold(ink, threshold, 255, cv2.THRESH_BINARY)[1], np.uint8)


def _drop_pixels(ink: NDArray[np.uint8], share: float, rng: Random) -> None:
    inked = np.flatnonzero(ink > 0)
    ink.flat[inked[_noise(rng).random(len(inked)) < share]] = 0


def _speckle(ink: NDArray[np.uint8], share: float, rng: Random) -> None:
    noise = _noise(rng)
    ink.flat[noise.integers(0, ink.size, noise.poisson(share * ink.size))] = 255
