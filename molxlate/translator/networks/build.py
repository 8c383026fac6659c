"""Networks built afresh from pretrained parts, or as a run's folder holds them."""

from pathlib import Path
from typing import Any

import numpy as np

from molxlate.core.platforms import find_efficientnet
from molxlate.nn import checkpoint
from molxlate.nn.backend import keras
from molxlate.nn.best import BEST, load_best
from molxlate.nn.names import layers_of
from molxlate.nn.train.folder import CHECKPOINT
from molxlate.reader.folder import SHIPPED
from molxlate.reader.manifest import ReaderManifest
from molxlate.reader.networks.convnets import Networks
from molxlate.reader.networks.weights_file import load_networks
from molxlate.translator import parts
from molxlate.translator.canvas import Size
from molxlate.translator.config import Config
from molxlate.translator.networks import trunks
from molxlate.translator.networks.network import TranslatorNetwork
from molxlate.translator.networks.refiner import Refiner
from molxlate.translator.preparation import LATEST, Preparation
from molxlate.translator.spec import ModelSpec
from molxlate.translator.tokens import Vocabulary

REFINER = "refiner"  # a folder in a run


def new_network(
    config: Config, image_size: Size, vocabulary: Vocabulary, preparation: Preparation = LATEST
) -> tuple[TranslatorNetwork, ModelSpec]:
    """Random weights, but for a pretrained trunk."""
    pretrained, layout, reader = None, {}, None
    if config.encoder == "efficientnet":
        pretrained = trunks.pretrained_backbone(config.weights or find_efficientnet())
        layout = trunks.backbone_layout(pretrained)
        if _outline(trunks.blank_backbone(layout)) != _outline(pretrained):
            raise ValueError(
                f"KerasHub cannot rebuild {config.weights} from its config, so a run could not be "
                "opened: choose a plain EfficientNet, B0 to B5"
            )
    elif config.encoder == "reader":
        folder = Path(config.weights or SHIPPED)
        reader = ReaderManifest.load(folder)
        if reader.bond_length != preparation.bond_length:
            raise ValueError(
                f"the reader in {folder} takes bonds of {reader.bond_length} pixels, but image "
                f"preparation {preparation.version} gives {preparation.bond_length}: "
                "set weights to a reader of that scale"
            )
        pretrained = load_networks(folder)
    keras.utils.set_random_seed(config.seed)
    spec = ModelSpec(config, image_size, vocabulary, preparation, layout, reader)
    return blank_network(spec, pretrained), spec


def _outline(model: keras.Model) -> tuple[int, list[Any]]:
    return len(model.layers), [weight.shape for weight in model.weights]


def blank_network(spec: ModelSpec, pretrained: keras.Model | None = None) -> TranslatorNetwork:
    config = spec.config
    if config.encoder == "efficientnet":
        backbone = pretrained or trunks.blank_backbone(spec.backbone)
        trunk = trunks.EfficientNetTrunk(backbone, config.level)
    elif spec.reader:
        trunk = trunks.ReaderTrunk(pretrained or Networks(spec.reader), config.points)
    else:
        trunk = parts.chosen(config.encoder, trunks.TokensToTokenTrunk)(config.width)
    return TranslatorNetwork(config, len(spec.vocabulary), trunk)


def checked_against(given: TranslatorNetwork, built: TranslatorNetwork) -> TranslatorNetwork:
    """A run is rebuilt from its config, so a part that was replaced by hand would be lost."""

    def parts_of(network: TranslatorNetwork) -> list[Any]:
        kinds = [_description(layer) for layer in (network, *layers_of(network).values())]
        shapes = [weight.shape for weight in network.weights]
        return [kinds, shapes, network.token_losses, np.asarray(network.decoder.mask).tolist()]

    if parts_of(given) != parts_of(built):
        raise ValueError(
            "this network is not what its config and data describe, so its run could not be "
            "opened: to replace a part, decorate yours with @register, name it in the config, "
            "and build the network again"
        )
    return given


def _description(layer: keras.Layer) -> list[Any]:
    """Its class, the methods that were set over the class's, and its rate if it is a dropout."""
    methods = {name for name in vars(layer) if callable(getattr(type(layer), name, None))}
    return [type(layer), methods, getattr(layer, "rate", None)]


def load_network(run: Path) -> tuple[TranslatorNetwork, ModelSpec]:
    """With its best weights, the trunk's among them."""
    spec = ModelSpec.load(run)
    if not (run / BEST).is_file():
        raise ValueError(f"{run} has no weights yet: train it to its first checkpoint")
    network = blank_network(spec)
    load_best(network, run)
    return network, spec


def load_refiner(run: Path, spec: ModelSpec) -> Refiner:
    if not (run / REFINER / BEST).is_file() or not refines(run / REFINER, run):
        raise ValueError(f"{run} has no refiner for its weights: train it with refiner_steps set")
    trained = checkpoint.load_header(run / REFINER / CHECKPOINT)["identity"]
    refiner = Refiner(trained["refiner_width"], len(spec.vocabulary), inserts="inserts" in trained)
    load_best(refiner, run / REFINER)
    return refiner


def refiner_identity(run: Path) -> dict[str, Any]:
    """A refiner learns the mistakes of one set of weights."""
    best = checkpoint.load_header(run / BEST)
    return {"model": "refiner", "translator": [best[key] for key in ("step", "seconds", "weights")]}


def refines(folder: Path, run: Path) -> bool:
    """Whether `folder` holds a refiner for the best weights of `run`."""
    path = folder / CHECKPOINT
    identity = checkpoint.load_header(path)["identity"] if path.exists() else {}
    return bool(refiner_identity(run).items() <= identity.items())
