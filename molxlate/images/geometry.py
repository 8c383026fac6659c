"""Scaling, turning and cutting ink maps, in the same way for training and for reading."""

import cv2
import numpy as np
from cv2.typing import Rect
from numpy.typing import NDArray

_ROTATIONS = cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE


def rescaled(
    ink: NDArray[np.uint8], wider: float, taller: float | None = None, *, exact: bool = False
) -> NDArray[np.uint8]:
    """Shrink without losing thin lines, or enlarge smoothly.

    Interpolation rounds differently on Arm and x86, unless it is `exact`. That is not the default,
    as stored translators depend on the other's pixels.
    """
    linear = cv2.INTER_LINEAR_EXACT if exact else cv2.INTER_LINEAR
    height, width = ink.shape
    size = max(1, round(width * wider)), max(1, round(height * (taller or wider)))
    # Averaging is quick only when halving; after that, interpolation sees every pixel.
    while size[0] <= ink.shape[1] / 2 and size[1] <= ink.shape[0] / 2:
        halved = (ink.shape[1] + 1) // 2, (ink.shape[0] + 1) // 2
        ink = np.asarray(cv2.resize(ink, halved, interpolation=linear), np.uint8)
    how = cv2.INTER_AREA if size[0] < 0.8 * ink.shape[1] else linear
    return np.asarray(cv2.resize(ink, size, interpolation=how), np.uint8)


def window(
    ink: NDArray[np.uint8], left: int, top: int, width: int, height: int
) -> NDArray[np.uint8]:
    """A cut of the given size, with blank paper wherever it overhangs."""
    cut = np.zeros((height, width), np.uint8)
    shown = ink[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    row, column = max(-top, 0), max(-left, 0)
    cut[row : row + shown.shape[0], column : column + shown.shape[1]] = shown
    return cut


def turn_points(
    points: NDArray[np.float64], shape: tuple[float, ...], turns: int
) -> NDArray[np.float64]:
    """Where (x, y) points of an image of this shape go under `np.rot90(image, turns)`."""
    height, width = shape
    for _ in range(turns % 4):
        points = np.stack([points[:, 1], width - points[:, 0]], axis=1)
        height, width = width, height
    return points


def piece_boxes(inked: NDArray[np.bool_]) -> list[Rect]:
    """Left, top, width and height of each connected piece. Outlines are far quicker than labels."""
    outlines, _ = cv2.findContours(inked.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    # The outline of a hole runs the other way round.
    return [cv2.boundingRect(own) for own in outlines if cv2.contourArea(own, oriented=True) <= 0]


def turned(ink: NDArray[np.uint8], turns: int) -> NDArray[np.uint8]:
    """Like `np.rot90`, which takes many times as long to copy."""
    return np.asarray(cv2.rotate(ink, _ROTATIONS[turns % 4 - 1]), np.uint8) if turns % 4 else ink
