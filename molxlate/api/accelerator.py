"""A job whose workers leave the reader's spotter and linker to this machine's GPU or TPU."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from molxlate.api.models import pinned_loader
from molxlate.core.extras import needing
from molxlate.images.ink import Pixels
from molxlate.parallel.cores import usable_cores
from molxlate.parallel.relay import Relay, relayed
from molxlate.reader.detector import Detections, OnnxDetector
from molxlate.reader.folder import SHIPPED
from molxlate.reader.reader import Reader
from molxlate.results.model import Model

_WORKERS_A_CORE = 2  # each spends part of its time waiting for the device
_LARGEST_BATCH = 64


@contextmanager
def on_accelerator(
    folder: Path | None, workers: int | None
) -> Iterator[tuple[Callable[[], Model], int]]:
    """Gives what loads the reader in a worker, and how many workers to start."""
    with needing("jax"):
        from molxlate.nn import devices
        from molxlate.reader.networks.batched import BatchDetector
    if devices.accelerator() == "cpu":
        raise ValueError(f"Keras finds no GPU or TPU, only {devices.describe_devices()}")
    logging.getLogger(__name__).warning("reading on %s", devices.describe_devices())
    workers = workers or _WORKERS_A_CORE * usable_cores()
    with relayed(BatchDetector(folder or SHIPPED, min(workers, _LARGEST_BATCH))) as relay:
        yield pinned_loader(folder, partial(_relayed_reader, relay)), workers


def _relayed_reader(relay: Relay, folder: Path | None) -> Model:
    own = OnnxDetector(folder or SHIPPED)

    def detector(image: Pixels) -> Detections:
        return relay.ask(image) or own(image)

    return Reader(folder, detector)
