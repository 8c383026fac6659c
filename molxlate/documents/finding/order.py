"""The order in which a page's structures are read: column by column, and in each row by row."""

from collections.abc import Sequence

import numpy as np

from molxlate.documents.finding.detector import Layout
from molxlate.results.reading import Box

_GUTTERS = 0.44, 0.56  # where on a page's width the gap between two columns may be
_SHORTEST_COLUMN = 0.5  # of the page's height: a figure's own gaps are shorter


def reading_order(boxes: Sequence[Box], layout: Layout) -> list[int]:
    gutter, top, bottom = (0, 0, 0) if _is_grid(boxes) else find_gutter(layout, _SHORTEST_COLUMN)

    def part(box: Box) -> int:
        """Over the columns, the left one, the right one, or under them."""
        x, y = box.middle
        return 0 if y < top else 3 if y > bottom else 1 + (x > gutter)

    rows: list[list[int]] = []
    for index in sorted(range(len(boxes)), key=lambda i: (part(boxes[i]), boxes[i].middle[1])):
        box, first = boxes[index], boxes[rows[-1][0] if rows else index]
        is_level = box.middle[1] < first.y1 or box.y0 < first.middle[1]
        if rows and is_level and part(box) == part(first):
            rows[-1].append(index)
        else:
            rows.append([index])
    return [index for row in rows for index in sorted(row, key=lambda i: boxes[i].middle[0])]


def _is_grid(boxes: Sequence[Box]) -> bool:
    """Whether most stand four or more abreast. A gap down such a figure's middle is no gutter."""
    abreast = [sum(box.y0 < other.middle[1] < box.y1 for other in boxes) for box in boxes]
    return 2 * sum(count >= 4 for count in abreast) > len(boxes)


def find_gutter(layout: Layout, shortest: float) -> tuple[float, float, float]:
    """The x, top and bottom of the longest blank strip down the middle, if it parts two columns."""
    (height, width), step = layout.ink.shape, 4
    best = 0, 0, 0
    for x in range(round(_GUTTERS[0] * width), round(_GUTTERS[1] * width), step):
        inked = np.flatnonzero(layout.ink[:, x : x + step].max(axis=1) > 128)
        ends = np.r_[0, inked, height]
        longest = int(np.diff(ends).argmax())
        best = max(best, (x, ends[longest], ends[longest + 1]), key=lambda run: run[2] - run[1])
    x, top, bottom = best if best[2] - best[1] > shortest * height else (0, 0, 0)
    return x / layout.scale, top / layout.scale, bottom / layout.scale
