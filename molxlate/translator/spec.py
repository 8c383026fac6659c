"""A run's `translator.json`: all that is needed to rebuild its network, short of the weights."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from itertools import accumulate
from pathlib import Path
from typing import Any

from molxlate.io.versions import StoredFormat
from molxlate.reader.manifest import VERSION_1, ReaderManifest
from molxlate.translator.canvas import Size, checked_size
from molxlate.translator.config import PAGE, Architecture, Config
from molxlate.translator.data.sources import Source
from molxlate.translator.folder import SPEC_FILE
from molxlate.translator.preparation import Preparation, stored_preparation
from molxlate.translator.tokens import Vocabulary

FORMAT = StoredFormat("molxlate translator format", 1)
# Besides the architecture: a change to these would lose the data position, or skew the confidence.
_FIXED_FOR_A_RUN = ("batch_size", "length_buckets", "seed", "augment", "label_smoothing")


@dataclass(frozen=True)
class ModelSpec:
    config: Config  # with nothing left to fit to the data
    image_size: Size
    vocabulary: Vocabulary
    preparation: Preparation
    backbone: Mapping[str, Any]  # the layout of an EfficientNet; empty for the other encoders
    reader: ReaderManifest | None  # of the reader that gave the trunk, if one did

    def identity(self) -> dict[str, Any]:
        """What must stay the same when a run goes on."""
        names = *(field.name for field in fields(Architecture)), *_FIXED_FOR_A_RUN
        settings = {name: getattr(self.config, name) for name in names}
        parts = {"vocabulary": self.vocabulary.tokens, "weights": self.backbone}
        return {"model": "translator", "image_size": self.image_size, **parts, **settings}

    def save(self, run: Path) -> None:
        stored = {
            "config": asdict(self.config),
            "image_size": self.image_size,
            "vocabulary": self.vocabulary.tokens,
            "preparation": self.preparation.version,
            "backbone": self.backbone,
            "reader": self.reader.to_json() if self.reader else None,
        }
        FORMAT.write(run / SPEC_FILE, stored)

    @classmethod
    def load(cls, run: Path) -> "ModelSpec":
        path = run / SPEC_FILE
        if not path.is_file():
            raise ValueError(f"{run} holds no {SPEC_FILE}: give a run of `molxlate train`")
        with FORMAT.read(path) as stored:
            config, reader = Config().but(**stored["config"]), None
            if config.encoder == "reader":  # a run that states none is older than manifests
                reader = ReaderManifest.from_json(stored.get("reader") or VERSION_1.to_json())
            return cls(
                config,
                checked_size(stored["image_size"]),
                Vocabulary(tuple(stored["vocabulary"])),
                stored_preparation(stored.get("preparation")),
                dict(stored["backbone"]),
                reader,
            )


def fitted(config: Config, source: Source) -> Config:
    """The config with its open sizes worked out from the labels. Refuses to cut any."""
    limit = config.max_tokens or source.longest * 9 // 8  # room for longer ones
    if source.longest > limit:
        raise ValueError(
            f"max_tokens is {limit}, but {sum(source.lengths[limit + 1 :]):,} training labels are "
            f"longer, and the longest label has {source.longest} tokens: raise it, or leave it out"
        )
    boundaries = config.boundaries or equal_shares(source.lengths, config.serial_blocks)
    if boundaries and boundaries[-1] >= source.longest:
        raise ValueError(
            f"a serial block would begin past the longest label, of {source.longest} tokens"
        )
    # An atom takes three tokens or more. The linker needs more points than it has neighbours.
    points = max(16, config.points or _rounded_up(source.longest // 3, 8))
    return config.but(max_tokens=_rounded_up(limit, PAGE), boundaries=boundaries, points=points)


def equal_shares(lengths: Sequence[int], blocks: int) -> tuple[int, ...]:
    """Where blocks must begin to get as many tokens each, if `lengths[n]` labels have n tokens."""
    so_far = list(accumulate(sum(lengths[place + 1 :]) for place in range(len(lengths))))
    starts = [0]
    for block in range(1, blocks):
        wanted = so_far[-1] * block / blocks
        nearest = min(range(len(so_far)), key=lambda place: abs(so_far[place] - wanted)) + 1
        starts.append(max(nearest, starts[-1] + 1))
    return tuple(starts[1:])


def _rounded_up(number: int, step: int) -> int:
    return -(-number // step) * step
