"""The spotter and linker as one Keras graph, for batches of crops on a GPU or TPU."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from molxlate.images.geometry import window
from molxlate.images.ink import Pixels
from molxlate.nn.backend import Tensor, ops
from molxlate.nn.compiled import Compiled
from molxlate.nn.devices import all_devices
from molxlate.reader.classes import current_logits
from molxlate.reader.detector import FAINTEST_PEAK, Detections
from molxlate.reader.networks.convnets import Networks, brightest_peaks
from molxlate.reader.networks.weights_file import load_networks


class _Bucket(NamedTuple):
    height: int
    width: int
    points: int


# Each is compiled by itself, so there are few. Most drawings fit the first.
_BUCKETS = (_Bucket(256, 384, 64), _Bucket(512, 768, 160))


class BatchDetector:
    def __init__(self, folder: Path, batch_size: int) -> None:
        with all_devices("float32"):
            networks = load_networks(folder)
        self._manifest = networks.manifest
        self._graphs = {
            bucket: Compiled(partial(_detect, networks, bucket.points), [networks], batch_size)
            for bucket in _BUCKETS
        }
        for bucket, graph in self._graphs.items():  # now, as no picture's time limit is running
            for rows in (batch_size, 1):
                graph(np.zeros((rows, bucket.height, bucket.width), np.uint8))

    def __call__(self, images: Sequence[Pixels]) -> list[Detections | None]:
        """None for an image that fits no bucket, or in which no point is found."""
        detections: dict[int, Detections] = {}
        for (height, width, most), graph in self._graphs.items():
            places = [
                place
                for place, image in enumerate(images)
                if place not in detections and len(image) <= height and image.shape[1] <= width
            ]
            if places:
                batch = np.stack([window(images[place], 0, 0, width, height) for place in places])
                for place, present, points, *logits in zip(places, *graph(batch), strict=True):
                    if 0 < (count := int(present.sum())) < most:
                        mapped = current_logits(logits, self._manifest)
                        detections[place] = Detections(points[:count], mapped)
        return [detections.get(place) for place in range(len(images))]


def _detect(networks: Networks, count: int, ink: Tensor) -> list[Tensor]:
    """The points that are present come first."""
    heat, offsets, features = networks.spotter(ops.cast(ink, "float32")[..., None], training=False)
    heights, points = brightest_peaks(heat[..., 0], offsets, count)
    present = ops.cast(heights > FAINTEST_PEAK, "float32")
    return [present, points, *networks.linker(features, points, present)]
