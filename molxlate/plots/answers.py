"""A model's answers beside their labels, and a translator's attention."""

from typing import TYPE_CHECKING

import Levenshtein
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from molxlate.images.loader import load_ink
from molxlate.plots.style import GREY, RED, new_figure, show_ink, styled

if TYPE_CHECKING:
    from molxlate.api.trial import Trial
    from molxlate.translator.translator import AttentionMaps

_LINE, _MOST_LINES = 84, 3  # characters, and lines of them for each InChI
_COLUMNS = 4


@styled()
def plot_answers(trial: "Trial", count: int = 4, *, worst: bool = False) -> Figure:
    """The first images or the `worst`, with the characters to be edited picked out."""
    distances = trial.distances
    confidences = np.array([reading.confidence for reading in trial.readings])  # they settle ties
    order = np.lexsort((confidences, -distances)) if worst else np.arange(len(distances))
    places = [place for place in order if not trial.readings[place].unreadable][:count]
    figure, grid = new_figure(len(places), 2, 1.3 * len(places), width_ratios=(1, 3.6))
    for (picture, words), place in zip(grid, places, strict=True):
        reading, label = trial.readings[place], trial.labels[place]
        show_ink(picture, load_ink(reading.path))
        picture.set_anchor("N")
        verdict = f"distance {distances[place]}" if distances[place] else "exact"
        note = reading.error or reading.warning
        heading = f"{verdict}, confidence {reading.confidence:.2f}" + f" ({note})" * bool(note)
        words.set(xlim=(0, 1), ylim=(2 * _MOST_LINES + 1.5, -1))
        words.set_axis_off()
        words.text(0, 0, heading[:100])
        line = _write(words, 1.3, "label", label, reading.inchi)
        _write(words, line, "read", reading.inchi, label)
    return figure


@styled()
def plot_attention(attention: "AttentionMaps", count: int = 8) -> Figure:
    """Evenly spaced elements and numbers, each titled with the text that came before it."""
    words = [place for place, token in enumerate(attention.tokens) if token.isalnum()]
    places = [words[int(at)] for at in np.linspace(0, len(words) - 1, min(count, len(words)))]
    height = -(-len(places) // _COLUMNS) or 1
    figure, grid = new_figure(height, _COLUMNS, 1.7 * height)
    if not places:
        figure.suptitle("The translator wrote no element or number")
    rows, columns = np.nonzero(attention.image)  # only this part of the canvas is shown
    for axes in grid.flat[len(places) :]:
        axes.set_axis_off()
    for axes, place in zip(grid.flat, places, strict=False):
        show_ink(axes, attention.image)
        heat = attention.maps[place]
        glow = np.dstack([np.full((*heat.shape, 3), to_rgb(RED)), 0.7 * heat / heat.max()])
        axes.imshow(glow, extent=axes.images[0].get_extent())
        axes.set(xlim=(columns.min() - 16, columns.max() + 16))
        axes.set(ylim=(rows.max() + 16, rows.min() - 16))
        before = "".join(attention.tokens[:place])
        shown = f"{'…' * (len(before) > 12)}{before[-12:]}[{attention.tokens[place]}]"
        axes.set_title(shown, family="monospace", size=8.5, loc="center")
    return figure


def _write(axes: Axes, line: float, name: str, text: str, other: str) -> float:
    """In two layers of one fixed-width font: what `other` shares, and the rest. Gives the end."""
    shared, own = [" "] * len(text), list(text)
    for block in Levenshtein.matching_blocks(Levenshtein.editops(text, other), text, other):
        span = slice(block[0], block[0] + block[2])
        shared[span], own[span] = text[span], " " * block[2]
    axes.text(0, line, name, size=8, color=GREY)
    room = _LINE * _MOST_LINES
    if len(text) > room:
        shared[room - 1 :], own[room - 1 :] = "…", " "
    for start in range(0, max(1, len(shared)), _LINE):
        for layer, font in ((shared, {}), (own, {"color": RED, "weight": "bold"})):
            part = "".join(layer[start : start + _LINE])
            axes.text(0.06, line, part, font, family="monospace", size=8.4, in_layout=False)
        line += 1
    return line
