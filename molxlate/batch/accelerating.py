"""A job whose workers leave the reader's spotter and linker to this machine's GPU or TPU."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from molxlate import models
from molxlate.batch.relay import Relay, relayed
from molxlate.cores import usable_cores
from molxlate.extras import needing

if TYPE_CHECKING:
    from molxlate.images.ink import Pixels
    from molxlate.reader.eyes import Sighting

_WORKERS_A_CORE = 2  # each spends part of its time waiting for the device
_LARGEST_BATCH = 64


@contextmanager
def on_accelerator(
    folder: Path | None, groups: models.GroupPairs, workers: int | None
) -> Iterator[tuple[Callable[[], models.Model], int]]:
    """Gives what loads the reader in a worker, and how many workers to start."""
    with needing("jax"):
        from molxlate.reader.accelerated import BatchEye
        from molxlate.training import devices
    if devices.accelerator() == "cpu":
        raise ValueError(f"Keras finds no GPU or TPU, only {devices.describe_devices()}")
    logging.getLogger(__name__).warning("reading on %s", devices.describe_devices())
    workers = workers or _WORKERS_A_CORE * usable_cores()
    with relayed(BatchEye(folder or models.SHIPPED, min(workers, _LARGEST_BATCH))) as relay:
        yield models.pinned_loader(folder, groups, partial(_load_reader, relay)), workers


def _load_reader(relay: Relay, folder: Path | None, groups: models.GroupPairs) -> models.Model:
    from molxlate.reader.eyes import FullEye
    from molxlate.reader.reader import Reader

    own = FullEye(folder or models.SHIPPED)

    def eye(cut: "Pixels") -> "Sighting":
        return relay.ask(cut) or own(cut)

    return Reader(folder, dict(groups), eye)
