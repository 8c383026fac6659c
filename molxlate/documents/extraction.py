"""The pipeline: a page to its structures."""

import cv2
import numpy as np

from molxlate.documents.pages import PageSource
from molxlate.images.ink import to_ink
from molxlate.reader.reader import Reader
from molxlate.results.document import Structure
from molxlate.results.options import Options
from molxlate.results.reading import Box


def read_page(page: PageSource, reader: Reader, options: Options) -> list[Structure]:
    width, height = page.size
    pixels = page.render(2400 / max(page.size))
    if pixels.min() > 200:
        return []
    ink = to_ink(pixels)
    dark = (ink > 100).view(np.uint8)
    _, marks, stats, _ = cv2.connectedComponentsWithStats(dark)
    large = (stats[:, 2:4].min(axis=1) > 45) & (stats[:, 4] < 0.2 * stats[:, 2] * stats[:, 3])
    _, groups, boxes, _ = cv2.connectedComponentsWithStats(cv2.dilate(dark, np.ones((13, 13))))
    found: list[Structure] = []
    for group in np.unique(groups[large[marks] & (dark > 0)]):
        x, y, w, h, _ = boxes[group].tolist()
        reading = reader.read(np.pad(ink[y : y + h, x : x + w], 10), options)
        if reading.smiles:
            tall, wide = ink.shape
            box = Box(x / wide, y / tall, (x + w) / wide, (y + h) / tall)
            found.append(Structure(len(found) + 1, box, reading))
    return found
