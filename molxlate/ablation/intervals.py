"""A 95% interval for a mean over seeds and images, both of which are samples."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import stats


def margin(scores: NDArray[np.float64]) -> float:
    """Half the interval's width, from scores (seeds, images). NaN with one seed.

    A two-way analysis of variance parts the spread into the seeds', the images' and the rest's, and
    Satterthwaite's rule gives the degrees of freedom. One column gives a t interval over seeds.
    """
    seeds, images = scores.shape
    if seeds < 2:
        return math.nan
    by_seed, by_image = scores.mean(axis=1), scores.mean(axis=0)
    variances = [by_seed.var(ddof=1) / seeds]  # of the mean, were the images the only ones
    if images > 1:
        rest = scores - by_seed[:, None] - by_image + scores.mean()
        noise = np.square(rest).sum() / (seeds - 1) / (images - 1) / scores.size
        # Seeds can agree by luck, but they cannot truly be steadier than the noise makes them.
        variances = [max(variances[0], noise), max(0, by_image.var(ddof=1) / images - noise)]
    if not (total := sum(variances)):
        return 0.0
    freedom = total**2 / sum(v**2 / (n - 1) for v, n in zip(variances, scores.shape, strict=False))
    return float(stats.t.ppf(0.975, freedom) * math.sqrt(total))
