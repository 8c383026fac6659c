"""The images and labels, before and after preprocessing."""

from collections.abc import Iterable

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from molxlate.core.errors import ImageError
from molxlate.images.loader import load_ink
from molxlate.images.picture import Picture
from molxlate.plots.style import BLUE, ORANGE, new_figure, show_ink, styled
from molxlate.translator.canvas import tidy_drawing


@styled()
def plot_survey(survey: pd.DataFrame) -> Figure:
    """From a table of `width`, `height`, and the `characters` and `tokens` of each label."""
    figure, ((sizes, lengths),) = new_figure(1, 2, 3)
    sizes.scatter(survey["width"], survey["height"], s=10, alpha=0.5, linewidths=0)
    sizes.set(title="Image sizes", xlabel="width (pixels)", ylabel="height (pixels)")
    longest = int(survey["characters"].max())
    step = longest // 40 + 1
    bins = range(0, longest + 2 * step, step)
    for unit, colour in (("tokens", BLUE), ("characters", ORANGE)):
        lengths.hist(survey[unit], bins, color=colour, alpha=0.7, label=f"in {unit}")
    lengths.set(title="Label lengths", xlabel="length", ylabel="labels")
    lengths.yaxis.set_major_locator(MaxNLocator(integer=True))
    lengths.legend()
    return figure


@styled()
def plot_cleaning(pictures: Iterable[Picture]) -> Figure:
    """Each picture above itself upright, without specks, cropped and scaled."""
    inks = [load_ink(picture) for picture in pictures]
    figure, grid = new_figure(2, len(inks), 3.6)
    for (before, after), ink in zip(grid.T, inks, strict=True):
        show_ink(before, ink)
        before.set_title("before: {}x{}".format(*ink.shape))
        try:
            tidy = tidy_drawing(ink)
        except ImageError as error:
            after.set(title=str(error), xticks=[], yticks=[])
            continue
        show_ink(after, tidy)
        # On as much paper as before, so that the two are to one scale.
        top, left = (
            (max(old, new) - new) / 2 for old, new in zip(ink.shape, tidy.shape, strict=True)
        )
        after.set(xlim=(-left, tidy.shape[1] + left), ylim=(tidy.shape[0] + top, -top))
        after.set_title("after: {}x{}".format(*tidy.shape))
    return figure
