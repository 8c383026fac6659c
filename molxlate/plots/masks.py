"""What a translator's decoder may attend to."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from molxlate.plots.style import BLUE, new_figure, styled

if TYPE_CHECKING:
    from molxlate.nn.train.feed import Batch
    from molxlate.translator.networks.network import TranslatorNetwork


@styled()
def plot_masks(network: "TranslatorNetwork", batch: "Batch") -> Figure:
    """The masks that the network makes for a batch. Its first head and shortest label are shown."""
    from molxlate.nn.backend import ops
    from molxlate.translator.networks.decoder import shifted

    tokens, decoder = batch["tokens"], network.decoder
    length, shortest = tokens.shape[1], np.count_nonzero(tokens, axis=1).argmin()
    own = ops.convert_to_numpy(decoder.self_mask(shifted(tokens)))[shortest, 0]
    present = ops.convert_to_numpy(network.extract_features(batch).present)
    panels = {
        f"Text: {network.config.mask}": (decoder.mask[0, 0, :length, :length], "token", "token"),
        "The same, less one label's padding": (own, "token", "token"),
        "Image: the features that are present": (present, "image", "feature vector"),
    }
    figure, (row,) = new_figure(1, len(panels), 3)
    colours = ListedColormap(["#EEEEEE", BLUE])
    for axes, (title, (mask, rows, columns)) in zip(row, panels.items(), strict=True):
        axes.imshow(mask, cmap=colours, vmin=0, vmax=1, aspect="auto", interpolation="nearest")
        axes.set(title=title, xlabel=f"{columns} attended to", ylabel=rows)
    return figure
