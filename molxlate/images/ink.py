"""Tell ink from paper, whatever their colours."""

from functools import reduce
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.core.errors import BlankImageError
from molxlate.parallel.lockstep import hurry, pause

Pixels: TypeAlias = NDArray[np.uint8]

_LARGE = 2_000_000  # bytes
_MIN_CONTRAST = 24  # of 255; the grain of an empty scan or JPEG stays below it
_PALE = 150  # RDKit's pink highlight reaches 128, and its palest element, cyan F, 204
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_WIDER_THAN_ANY_STROKE = np.ones((21, 21), np.uint8)


def to_ink(pixels: Pixels) -> Pixels:
    """Turn grey, RGB or RGBA pixels into a map of the same size: 0 is paper, 255 is full ink."""
    if pixels.size > _LARGE:
        hurry()
    pause()
    planes = _planes(pixels)
    papers = [_paper_level(plane) for plane in planes]
    darker = lighter = 0
    for plane, paper in zip(planes, papers, strict=True):
        darker, lighter = darker + paper - int(plane.min()), lighter + int(plane.max()) - paper

    # The channel furthest from the paper counts: by brightness alone, yellow would barely show.
    inks = [
        _less(~plane, 255 - paper) if darker >= lighter else _less(plane, paper)
        for plane, paper in zip(planes, papers, strict=True)
    ]
    ink = reduce(np.maximum, inks)
    if len(inks) > 1:
        ink = _without_highlights(ink, inks)
    contrast = int(ink.max())
    if contrast < _MIN_CONTRAST:
        raise BlankImageError
    if contrast < 255:
        ink = np.asarray(cv2.convertScaleAbs(ink, alpha=255 / contrast), np.uint8)
    return _on_even_paper(ink) if _has_broad_patches(ink) else ink


def _planes(pixels: Pixels) -> list[Pixels]:
    """The opaque red, green and blue planes, or only one where all three are the same."""
    if pixels.ndim == 2:
        return [pixels]
    planes = [np.asarray(plane, np.uint8) for plane in cv2.split(pixels)]
    if len(planes) == 4:
        alpha = planes.pop()
        if alpha.min() < 255:
            planes = _flatten(planes, alpha)
    is_coloured = any(cv2.norm(planes[0], other, cv2.NORM_INF) for other in planes[1:])
    return planes if is_coloured else planes[:1]


def _flatten(planes: list[Pixels], alpha: Pixels) -> list[Pixels]:
    """Lay a picture with transparent parts on the paper that it was meant for."""
    visible = alpha > alpha.max() // 2
    if not visible.any():
        raise BlankImageError
    colours = np.stack([plane[visible] for plane in planes])  # (3, visible pixels)
    solid = cv2.erode(visible.view(np.uint8), _WIDER_THAN_ANY_STROKE)
    if np.count_nonzero(solid) > colours.shape[1] / 2:
        backdrop = np.median(colours, axis=1)  # it brings its own paper, within a clear margin
    else:
        has_dark_strokes = np.mean(colours.max(axis=0) < 128) > 0.05
        is_light = np.median(colours.min(axis=0)) > 128
        backdrop = np.full(3, 0 if is_light and not has_dark_strokes else 255)
    return [
        np.asarray(
            cv2.add(
                cv2.multiply(plane, alpha, scale=1 / 255),
                _map_levels(alpha, level * (1 - np.arange(256.0) / 255)),
            ),
            np.uint8,
        )
        for plane, level in zip(planes, backdrop, strict=True)
    ]


def _paper_level(plane: Pixels) -> int:
    """The median of a few thousand evenly spread pixels: most of any drawing is paper."""
    sample = _sample(plane)
    return int(np.searchsorted(np.bincount(sample.ravel()).cumsum(), sample.size / 2))


def _sample(plane: Pixels) -> Pixels:
    height, width = plane.shape
    return plane[:: 1 + height // 64, :: 1 + width // 64]


def _has_broad_patches(ink: Pixels) -> bool:
    return bool(cv2.erode(_sample(ink), _NEIGHBOURS).max() > _MIN_CONTRAST // 2)


def _on_even_paper(ink: Pixels) -> Pixels:
    """Take out shadows, and the dark that a scanner or a camera sees around the sheet."""
    step = 1 + min(ink.shape) // 600  # the strokes of a large picture are wide too
    smooth = cv2.medianBlur(ink[::step, ::step], 5)
    opened = cv2.morphologyEx(smooth, cv2.MORPH_OPEN, _WIDER_THAN_ANY_STROKE)
    patches = np.asarray(cv2.resize(opened, ink.shape[::-1]), np.uint8)
    evened = _lifted(ink, patches)
    shaded = _sample(evened)[(_sample(patches) > 0) & (_sample(patches) <= _PALE)]
    if shaded.size:  # the patches lie below the paper's grain, which is left over
        evened = _less(evened, min(3 * int(np.median(shaded)), 2 * _MIN_CONTRAST))
    evened[_border(evened)] = 0
    return evened if evened.max() >= _MIN_CONTRAST else ink


def _border(ink: Pixels) -> NDArray[np.bool_]:
    """If one edge is dark throughout, all that touches an edge and keeps clear of the middle."""
    dark = (ink > _PALE // 2).view(np.uint8)
    if max(edge.mean() for edge in (dark[0], dark[-1], dark[:, 0], dark[:, -1])) < 0.9:
        return np.zeros(ink.shape, bool)
    count, labels = cv2.connectedComponents(dark)
    marks = np.asarray(labels, np.int32)
    rows, columns = (np.s_[length // 3 : length - length // 3] for length in ink.shape)
    is_border = np.zeros(count, np.uint8)
    is_border[np.r_[marks[0], marks[-1], marks[:, 0], marks[:, -1]]] = 1
    is_border[0] = is_border[marks[rows, columns]] = 0
    return np.asarray(cv2.dilate(is_border[marks], np.ones((7, 7))) > 0)


def _without_highlights(ink: Pixels, channels: list[Pixels]) -> Pixels:
    """Take for paper each broad patch of colour that has strokes on it. A coloured wedge has none.

    Even under the strongest colour, strokes show in the channels that it leaves pale.
    """
    side = 5 + 2 * (min(ink.shape) // 600)  # the strokes of a large picture are wide too
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    if cv2.erode(ink, disc).max() < _MIN_CONTRAST:
        return ink
    patches = [
        np.asarray(cv2.morphologyEx(own, cv2.MORPH_OPEN, disc), np.uint8) for own in channels
    ]
    deepest = reduce(np.maximum, patches)
    if (deepest > 0).mean() > 0.25 and np.r_[deepest[0], deepest[-1]].any():
        return ink  # a shadow, or the grain of the paper
    pairs = zip(channels, patches, strict=True)
    strokes = reduce(np.maximum, (_lifted(own, patch) * (patch <= _PALE) for own, patch in pairs))
    # JPEG smears a fainter colour around every stroke.
    is_tinted = (deepest > 2 * _MIN_CONTRAST) & (reduce(np.minimum, patches) <= _PALE)
    count, regions = cv2.connectedComponents(is_tinted.view(np.uint8))
    # Where the strokes of a coloured letter meet there is a patch too, but only a small one.
    inside = cv2.erode(is_tinted.view(np.uint8), disc, iterations=2).view(np.bool_)
    stroked = np.bincount(
        np.asarray(regions, np.int32)[inside & (strokes > _PALE // 2)], minlength=count
    )
    strong = (deepest > _PALE).view(np.uint8)
    is_bold_stroke = strong > cv2.morphologyEx(strong, cv2.MORPH_OPEN, disc, iterations=2)
    is_highlight = cv2.dilate((stroked > 2 * side)[regions].view(np.uint8), _NEIGHBOURS) > 0
    return np.where(is_highlight & ~is_bold_stroke, strokes, ink)


def _lifted(ink: Pixels, patches: Pixels) -> Pixels:
    """The ink as it would be if the pale ones among the patches were paper."""
    pale = np.asarray(cv2.threshold(patches, _PALE, 0, cv2.THRESH_TOZERO_INV)[1], np.uint8)
    return np.asarray(cv2.divide(cv2.subtract(ink, pale), ~pale, scale=255), np.uint8)


def _less(plane: Pixels, level: int) -> Pixels:
    """How far each value lies above a level, or 0."""
    return np.asarray(cv2.subtract(plane, np.full(4, float(level))), np.uint8) if level else plane


def _map_levels(plane: Pixels, levels: NDArray[np.floating]) -> Pixels:
    """Replace each value `v` by `levels[v]`, held within 0..255."""
    return np.asarray(cv2.LUT(plane, levels.clip(0, 255).round().astype(np.uint8)), np.uint8)
