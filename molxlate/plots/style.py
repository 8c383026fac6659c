"""The style that all figures share."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from molxlate.images.ink import Pixels

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, RED, GREEN, ORANGE, PURPLE, SKY = COLOURS = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9",
)  # fmt: skip
GREY = "#555555"
WIDTH = 9  # inches

_SETTINGS: Any = {
    "text.parse_math": False,  # file names and SMILES may hold dollar signs
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.prop_cycle": cycler(color=COLOURS),
    "legend.frameon": False,
}


@contextmanager
def styled() -> Iterator[None]:
    """Decorates a function that makes a figure. The user's own settings are left as they were."""
    with mpl.rc_context(_SETTINGS):
        yield


class NotebookFigure(Figure):
    """A figure that pyplot does not know of, so a notebook shows it once and then lets it go."""

    def draw(self, renderer: RendererBase) -> None:
        with styled():  # ticks are made only now
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        """With a palette, which takes a third of the room."""
        canvas, png = FigureCanvasAgg(self), BytesIO()
        buffer, size = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
        image = Image.frombytes("RGBA", size, buffer).convert("RGB")
        image.quantize(128, Image.Quantize.MAXCOVERAGE).save(png, "PNG", optimize=True)
        return png.getvalue()


def new_figure(rows: int, columns: int, height: float, **options: Any) -> tuple[Figure, Any]:
    """A figure of the usual width, and its axes as a (rows, columns) array."""
    if not rows or not columns:
        raise ValueError("there is nothing to plot")
    figure = NotebookFigure((WIDTH, height), dpi=100, layout="constrained", facecolor="white")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def show_ink(axes: Axes, ink: Pixels, *, pale: bool = False) -> None:
    """Dark on white, with (0, 0) at the corner of the first pixel."""
    height, width = ink.shape
    axes.imshow(ink, cmap="gray_r", vmin=0, vmax=640 if pale else 255, extent=(0, width, height, 0))
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color="#DDDDDD")
