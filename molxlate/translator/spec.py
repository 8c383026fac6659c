"""A run's `translator.json`: all that is needed to rebuild its network, short of the weights."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from itertools import accumulate
from pathlib import Path
from typing import Any

from molxlate.reader.manifest import VERSION_1, ReaderManifest
from molxlate.translator.canvas import Size, checked_size
from molxlate.translator.config import PAGE, Architecture, Config
from molxlate.translator.data.labels import Labels
from molxlate.translator.folder import FORMAT, SPEC_FILE, spec_file
from molxlate.translator.preparation import Preparation, stored_preparation
from molxlate.translator.tokens import Vocabulary

# Besides the architecture: a change to these would lose the data position, or skew the confidence.
_FIXED_FOR_A_RUN = ("batch_size", "length_buckets", "seed", "augment", "label_smoothing")
# A checkpoint of format 1 states none of these, so in an identity their defaults are None.
_SINCE_FORMAT_2 = ("target", "transformer_encoder", "decoder_block", "mask", "loss")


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
        settings |= {n: None for n in _SINCE_FORMAT_2 if settings[n] == getattr(Config, n)}
        settings |= code_of_parts(self.config)
        parts = {"vocabulary": self.vocabulary.tokens, "weights": self.backbone}
        return {"model": "translator", "image_size": self.image_size, **parts, **settings}

    def save(self, run: Path) -> None:
        stored = {
            "config": asdict(self.config),
            "code": code_of_parts(self.config),
            "image_size": self.image_size,
            "vocabulary": self.vocabulary.tokens,
            "preparation": self.preparation.version,
            "backbone": self.backbone,
            "reader": self.reader.to_json() if self.reader else None,
        }
        FORMAT.write(run / SPEC_FILE, stored)

    @classmethod
    def load(cls, run: Path) -> "ModelSpec":
        with FORMAT.read(spec_file(run)) as stored:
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


def code_of_parts(config: Config) -> dict[str, str]:
    return {f"the code of {name}": part.code for name, part in config.own_parts.items()}


def require_same_code(run: Path, config: Config) -> None:
    """Weights give other answers under an edited part. The loss takes no part in reading."""
    with FORMAT.read(spec_file(run)) as stored:
        trained = dict(stored.get("code", {}))
    for name, code in code_of_parts(config.but(loss=Config.loss)).items():
        if trained.get(name, code) != code:
            raise ValueError(
                f"{name} is not what {run} was trained with: define it as it was or, if it "
                f'still does the same, delete its line under "code" in {SPEC_FILE}'
            )


def fitted(config: Config, labels: Labels, least: Config | None = None) -> Config:
    """The config with its open sizes worked out from the labels. Refuses to cut any.

    A run that starts from another takes no smaller sizes than `least`, that run's config.
    """
    longest = labels.longest
    # With room for longer ones.
    limit = config.max_tokens or max(longest * 9 // 8, least.max_tokens if least else 0)
    if longest > limit and config.target == "smiles":
        raise ValueError(f"max_tokens must be at least the longest InChI's {longest}, or left out")
    if longest > limit:
        raise ValueError(
            f"max_tokens is {limit}, but {sum(labels.lengths[limit + 1 :]):,} training labels are "
            f"longer, and the longest label has {longest} tokens: raise it, or leave it out"
        )
    kept = least.boundaries if least and least.serial_blocks == config.serial_blocks else ()
    boundaries = config.boundaries or kept
    if config.serial_blocks > 1 and not boundaries:
        boundaries = equal_shares(labels.lengths, config.serial_blocks)
    if boundaries and boundaries != kept and boundaries[-1] >= longest:
        raise ValueError(f"a serial block would begin past the longest label, of {longest} tokens")
    # An atom takes three tokens of an InChI or more. The linker needs more points than neighbours.
    points = config.points or max(_rounded_up(longest // 3, 8), least.points if least else 0)
    return config.but(
        max_tokens=_rounded_up(limit, PAGE), boundaries=boundaries, points=max(16, points)
    )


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
