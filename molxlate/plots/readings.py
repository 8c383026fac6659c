"""Drawings, and what was read in them."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import PurePath
from textwrap import wrap

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from molxlate.core.errors import ImageError
from molxlate.images.loader import load_frame, load_ink
from molxlate.images.picture import Picture
from molxlate.plots.style import BLUE, ORANGE, RED, new_figure, show_ink, styled
from molxlate.results.reading import Reading

_COLUMNS = 4
_WIDTHS = {"double": (5, 1.8), "crossed": (5, 1.8), "triple": (7, 4.2, 1.4), "wedge": (5,)}
_CONFIDENCE_COLOURS = LinearSegmentedColormap.from_list("confidence", [RED, ORANGE, BLUE])


@styled()
def plot_reading(picture: Picture, reading: Reading) -> Figure:
    """A drawing, and beside it the atoms and bonds that were found, coloured by confidence."""
    frame = load_frame(picture)
    ink, reading = frame.ink, reading.scaled(*frame.stretch)
    figure, ((plain, marked),) = new_figure(1, 2, min(4.5, 0.7 + 4 * ink.shape[0] / ink.shape[1]))
    show_ink(plain, ink)
    show_ink(marked, ink, pale=True)
    plain.set_title("The drawing")
    marked.set_title(
        reading.error
        or f"{len(reading.atoms)} atoms, {len(reading.bonds)} bonds, "
        f"confidence {reading.confidence:.3f}"
    )
    for bond in reading.bonds:
        begin, end = reading.atoms[bond.begin], reading.atoms[bond.end]
        _stroke(marked, (begin.x, end.x), (begin.y, end.y), bond.kind, bond.confidence)
    for atom in reading.atoms:
        ring = {
            "boxstyle": "circle,pad=0.2",
            "fc": "white",
            "ec": _CONFIDENCE_COLOURS(float(atom.confidence)),
        }
        charge = f"{atom.charge:+}".replace("1", "") if atom.charge else ""
        name = atom.text or atom.symbol + charge
        marked.text(atom.x, atom.y, name, ha="center", va="center", size=7.5, bbox=ring)
    scale = ScalarMappable(Normalize(0, 1), _CONFIDENCE_COLOURS)
    figure.colorbar(scale, ax=marked, label="confidence of an atom or bond", shrink=0.8)
    return figure


@styled()
def plot_gallery(readings: Iterable[Reading], count: int = 8) -> Figure:
    """The first files that were read, each with its SMILES and confidence, or its error."""
    shown = list(islice(readings, count))
    rows = -(-len(shown) // _COLUMNS)
    figure, grid = new_figure(rows, _COLUMNS, 2.1 * rows)
    for axes in grid.flat[len(shown) :]:
        axes.set_axis_off()
    for axes, reading in zip(grid.flat, shown, strict=False):
        axes.set(xticks=[], yticks=[])
        with suppress(ImageError):  # the caption gives the cause
            show_ink(axes, load_ink(reading.path))
        caption = wrap(reading.error or reading.smiles, 30, max_lines=3)
        caption += [f"confidence {reading.confidence:.2f}"] * (not reading.error)
        axes.set_title(PurePath(reading.path).name[-28:], size=8, loc="center")
        axes.set_xlabel("\n".join(caption), size=8, color=RED if reading.error else "black")
    return figure


def _stroke(
    axes: Axes, xs: tuple[float, float], ys: tuple[float, float], kind: str, confidence: float
) -> None:
    """White strokes over coloured ones part a bond into two or three lines."""
    is_broken = kind in ("hash", "dashed", "wavy")
    for layer, width in enumerate(_WIDTHS.get(kind, (5,) if is_broken else (1.8,))):
        colour = "white" if layer % 2 else _CONFIDENCE_COLOURS(float(confidence))
        axes.plot(xs, ys, color=colour, lw=width, ls=(0, (0.25, 0.3)) if is_broken else "-")
