"""Every option of the translator and its training, and the presets."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from molxlate.core.paths import StrPath
from molxlate.nn.config import at_least, read_settings, shares, updated
from molxlate.translator import parts
from molxlate.translator.folder import run_folder, stored_settings
from molxlate.translator.tokens import Target

PAGE = 16  # positions in a page of the decoder's cache
SearchMethod = Literal["greedy", "beam", "refiner"]
# A warm start keeps these.
OF_THE_WEIGHTS = "encoder", "weights", "level", "width", "heads", "expansion"
_PRETRAINED = "efficientnet", "reader"


@dataclass(frozen=True)
class Architecture:
    """What decides a model's weights and their meaning. The defaults are the `base` preset's."""

    target: Target = "inchi"  # the text that it writes; RDKit turns a SMILES into the InChI
    encoder: str = "efficientnet"  # the trunk: that, "t2t", "reader", or a registered `Trunk`
    level: Literal[2, 3, 4, 5] = 5  # EfficientNet is cut where a cell is 2**level pixels wide
    finetune: bool = True  # if not, a pretrained trunk is frozen
    points: int = 0  # candidate atoms that the reader's trunk passes on; 0 fits them to the labels
    width: int = 512
    heads: int = 8
    expansion: int = 4  # a feed-forward block is this many times as wide inside
    encoder_layers: int = 6
    decoder_layers: int = 6
    positions: Literal["sinusoidal", "learned"] = "sinusoidal"
    convolutions: int = 0  # gated, over the text, before self-attention
    kernel_size: int = 3
    serial_blocks: int = 1
    boundaries: tuple[int, ...] = ()  # where each later serial block begins; () for equal shares
    max_tokens: int = 0  # rounded up to a multiple of PAGE; 0 fits it to the longest label
    dropout: float = 0.1
    # Each of these may name a registered part instead.
    transformer_encoder: str = "Encoder"
    decoder_block: str = "DecoderBlock"
    mask: str = "causal_mask"
    loss: str = "cross_entropy"

    def __post_init__(self) -> None:
        for setting in parts.BUILT_IN:
            object.__setattr__(self, setting, parts.name_of(setting, getattr(self, setting)))
        at_least(1, self, "width", "heads", "expansion", "decoder_layers", "serial_blocks")
        at_least(0, self, "points", "encoder_layers", "convolutions", "max_tokens")
        at_least(2, self, "kernel_size")
        shares(self, "dropout")
        if self.width % math.lcm(self.heads, 4):
            raise ValueError(f"width must divide by 4 and by the {self.heads} heads")
        if self.boundaries and len(self.boundaries) != self.serial_blocks - 1:
            raise ValueError("boundaries must number one fewer than serial_blocks")
        if any(end <= start for start, end in pairwise((0, *self.boundaries))):
            raise ValueError("boundaries must be more than 0, and rise")

    @property
    def has_fixed_trunk(self) -> bool:
        return not self.finetune and self.encoder in _PRETRAINED

    @property
    def own_parts(self) -> dict[str, parts.Registered]:
        names = (getattr(self, setting) for setting in parts.BUILT_IN)
        return {name: parts.REGISTRY[name] for name in names if name in parts.REGISTRY}


@dataclass(frozen=True)
class Config(Architecture):
    """A model and how to train it: by default, the recipe of Vaswani et al. (2017)."""

    weights: str = ""  # the trunk's hub name or folder; "" is EfficientNet-B0 or the shipped reader
    start_from: str = ""  # a run, or builtin:translator, whose weights a new run begins with
    steps: int = 100_000
    batch_size: int = 256
    accumulate: int = 1  # a batch goes through the devices in so many parts, to fit their memory
    length_buckets: int = 4  # so many batches at a time are regrouped by the length of their labels
    rate: float = 7e-4  # the peak: (width * warmup_steps) ** -0.5
    warmup_steps: int = 4000
    cooldown: float = 0  # the last share of the steps, over which the rate also falls to zero
    muon: bool = False
    weight_decay: float = 0.01
    label_smoothing: float = 0.1
    token_noise: float = 0  # the share of the decoder's input that is replaced at random
    position_noise: float = 0  # the most pixels by which the trunk's points are shifted together
    augment: bool = True
    precision: Literal["auto", "float32", "mixed_bfloat16", "mixed_float16"] = "auto"
    ema: float = 0
    fgm: float = 0
    awp: float = 0
    awp_start: float = 0
    average_last: int = 5
    save_steps: int = 1500
    validation_size: int = 1024
    folds: int = 0  # if set, the training images are dealt into so many, and `fold` is held out
    fold: int = 0
    refiner_steps: int = 0
    refiner_width: int = 256
    reserved: int = 0  # so many of the first validation images are kept from the refiner's training
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        at_least(1, self, "steps", "batch_size", "length_buckets", "warmup_steps", "save_steps")
        at_least(0, self, "weight_decay", "validation_size", "refiner_steps", "seed")
        at_least(1, self, "accumulate")
        at_least(0, self, "position_noise", "reserved")
        shares(self, "label_smoothing", "token_noise")
        if self.folds < 0 or self.folds == 1 or not 0 <= self.fold < (self.folds or 1):
            raise ValueError("folds must be at least 2, and fold from 0 to one fewer")
        if self.refiner_width < 8 or self.refiner_width % 8:
            raise ValueError("refiner_width must be a multiple of 8")
        if self.weights and self.encoder not in _PRETRAINED:
            raise ValueError(
                f"the {self.encoder} encoder has no pretrained weights: leave weights empty"
            )

    @property
    def rows_at_once(self) -> int:
        return self.batch_size // self.accumulate or 1

    def but(self, **changes: Any) -> "Config":
        """A copy with some options changed. A misspelt one is an error."""
        named = {s: parts.name_of(s, changes[s]) for s in parts.BUILT_IN if s in changes}
        return updated(self, changes | named)


# A fixed trunk without augmentation gives the same features each epoch, so they are made once.
_ON_A_LAPTOP = Config(
    encoder="reader", finetune=False, augment=False, dropout=0, cooldown=0.5, average_last=0
)
PRESETS = {
    "tiny": _ON_A_LAPTOP.but(
        width=64, heads=4, encoder_layers=1, decoder_layers=2, refiner_width=32, length_buckets=1,
        steps=1500, batch_size=16, rate=4e-3, warmup_steps=100, save_steps=500, validation_size=128,
    ),
    "small": _ON_A_LAPTOP.but(
        width=128, heads=4, encoder_layers=3, decoder_layers=3, refiner_width=64, length_buckets=3,
        steps=7000, batch_size=32, rate=5e-3, warmup_steps=300, save_steps=1000,
        validation_size=512, muon=True, weight_decay=0.05,
    ),
    "base": Config(),
    "big": Config(
        width=1024, heads=16, dropout=0.3, steps=300_000, rate=5e-4, average_last=12,
        save_steps=1000,
    ),
    # The entry "Attention is What You Get": a fixed EfficientNet, a Dense layer, the Transformer.
    "original": Config(finetune=False),
}  # fmt: skip
DEFAULT_PRESET = "small"
_OF_ITS_DATA = {
    "max_tokens": 0,
    "points": 0,
    "boundaries": (),
    "folds": 0,
    "fold": 0,
    "reserved": 0,
}


def make_config(
    preset: str | None = None,
    file: StrPath | None = None,
    *,
    begun: Path | None = None,
    **changes: Any,
) -> Config:
    """A preset, then the settings in a YAML file, which may name the preset, and then `changes`."""
    settings = read_settings(Path(file)) if file else {}
    settings |= {"preset": preset} if preset else {}
    if "start_from" in changes:
        settings["start_from"] = changes.pop("start_from")
    try:
        config = configured(settings, begun)
    except ValueError as error:
        raise ValueError(f"{file}: {error}" if file else str(error)) from None
    return config.but(**changes)


def configured(settings: Mapping[str, Any], begun: Path | None = None) -> Config:
    """The config that some settings describe: a `preset`, and changes to it.

    With `start_from` and no preset, they are changes to the settings of that run, at a quarter
    of its rate. Once the new run has `begun` it has them itself, and needs the other no more.
    """
    changes = dict(settings)
    is_warm = changes.get("start_from") and "preset" not in changes
    if is_warm and begun:
        base = Config().but(**stored_settings(begun))
    elif is_warm:
        base = Config().but(**stored_settings(run_folder(changes["start_from"])) | _OF_ITS_DATA)
        base = base.but(rate=base.rate / 4)  # its own peak would undo what it has learned
    elif (preset := str(changes.pop("preset", DEFAULT_PRESET))).lower() in PRESETS:
        base = PRESETS[preset.lower()]
    else:
        raise ValueError(f"preset must be one of {', '.join(PRESETS)}, not {preset}")
    return updated(base, changes, also=["preset"])
