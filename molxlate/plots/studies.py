"""What the three studies' models attend to, and how they score."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from molxlate.plots.style import BLUE, RED, new_figure, show_ink, styled

if TYPE_CHECKING:
    from molxlate.studies.ask.asker import Answer
    from molxlate.studies.ask.drawings import DrawingAnswer
    from molxlate.studies.embed.embedder import Vectors
    from molxlate.studies.match.pairs import Pair
    from molxlate.studies.match.scorer import PairScores


@styled()
def plot_episodes(answer: "Answer") -> Figure:
    """Each episode's attention on each sentence of a story."""
    episodes, facts = answer.attention.shape
    figure, ((axes,),) = new_figure(1, 1, 1 + 0.22 * facts)
    image = axes.imshow(answer.attention.T, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.set_xticks(range(episodes), [f"episode {number + 1}" for number in range(episodes)])
    axes.set_yticks(range(facts), answer.facts)
    axes.set_title(answer.headline)
    figure.colorbar(image, label="attention")
    return figure


@styled()
def plot_regions(answered: "DrawingAnswer") -> Figure:
    """Each episode's attention over a drawing: a disc's area is its region's share."""
    answer, (ink, points, _) = answered
    episodes = len(answer.attention)
    height = min(4.5, 0.8 + 8.6 / episodes * ink.shape[0] / ink.shape[1])
    figure, (row,) = new_figure(1, episodes, height)
    for number, (axes, shares) in enumerate(zip(row, answer.attention, strict=True), start=1):
        show_ink(axes, ink)
        axes.autoscale(False)
        axes.scatter(*points.T, s=1500 * shares, color=RED, alpha=0.45, linewidths=0)
        axes.set_title(f"episode {number}")
    figure.suptitle(answer.headline)
    return figure


@styled()
def plot_angles(vectors: Mapping[str, "Vectors"]) -> Figure:
    """The angles between each two texts, for each model that is named."""
    from molxlate.studies.metrics import angles_among

    figure, ((axes,),) = new_figure(1, 1, 2.8)
    for name, own in vectors.items():
        angles = angles_among(own)
        label = f"{name}: mean {angles.mean():.1f}°"
        axes.hist(angles, np.arange(121), density=True, alpha=0.6, label=label)
    axes.set(xlabel="angle between two texts, in degrees", yticks=[], xlim=(0, 120))
    axes.legend()
    return figure


@styled()
def plot_scores(pairs: Sequence["Pair"], scores: Mapping[str, "PairScores"]) -> Figure:
    """Each named scorer's scores against the pairs' ratings."""
    from molxlate.studies.metrics import pearson

    ratings = np.array([pair.score for pair in pairs])
    spread = ratings + np.random.default_rng(0).uniform(-0.05, 0.05, len(ratings))
    figure, (row,) = new_figure(1, len(scores), 3, sharey=True)
    for axes, (name, own) in zip(row, scores.items(), strict=True):
        axes.scatter(spread, own, s=9, color=BLUE, alpha=min(0.7, 300 / len(own)), linewidths=0)
        axes.set(title=f"{name}: Pearson {pearson(own, ratings):.3f}", xlabel="rating")
        axes.set_xticks(np.linspace(0, 1, 5))
    row[0].set_ylabel("score")
    return figure
