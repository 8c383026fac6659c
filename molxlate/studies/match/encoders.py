"""Pretrained text encoders, by name, through KerasHub."""

from pathlib import Path
from typing import Any, NamedTuple

from molxlate.core.downloads import DownloadError, downloading
from molxlate.nn.backend import Tensor, keras, ops
from molxlate.studies.match.sequences import PhraseTokenizer

ENCODER = "encoder"  # a folder in a run, with the tokenizer and sizes, so that it opens offline
# KerasHub cannot read Microsoft's own files, but has the same weights as presets.
_PRESETS = {
    "microsoft/deberta-v3-xsmall": "deberta_v3_extra_small_en",
    "microsoft/deberta-v3-small": "deberta_v3_small_en",
    "microsoft/deberta-v3-base": "deberta_v3_base_en",
    "microsoft/deberta-v3-large": "deberta_v3_large_en",
}


class PretrainedEncoder(NamedTuple):
    backbone: keras.Model
    tokenizer: Any

    @property
    def phrase_tokenizer(self) -> PhraseTokenizer:
        special = (getattr(self.tokenizer, f"{name}_token_id") for name in ("start", "end", "pad"))
        return PhraseTokenizer(self.tokenizer, *special)

    def save_config(self, folder: Path) -> None:
        self.backbone.save_to_preset(folder)
        for weights in folder.glob("*.weights.*"):  # the run has its own
            weights.unlink()
        self.tokenizer.save_to_preset(folder)


def load_encoder(name: str, *, dropout: float = 0, with_weights: bool = True) -> PretrainedEncoder:
    """`name` is a folder, owner/name on Hugging Face, or any of KerasHub's presets."""
    import keras_hub

    keras.config.disable_flash_attention()  # on a TPU, it mishandles padding
    folder = Path(name).expanduser()
    is_hub_name = name.count("/") == 1 and not name.startswith((".", "/", "~"))
    remote = _PRESETS.get(name, f"hf://{name}" if is_hub_name else name)
    preset = str(folder) if folder.is_dir() else remote
    try:
        with downloading(preset, "set encoder to a folder that holds a copy"):
            encoder = PretrainedEncoder(
                keras_hub.models.Backbone.from_preset(preset, with_weights, dropout=dropout),
                keras_hub.tokenizers.Tokenizer.from_preset(preset),
            )
        is_bert_like = "padding_mask" in encoder.backbone.input and hasattr(
            encoder.tokenizer, "mask_token_id"
        )
    except (ImportError, DownloadError):
        raise
    except Exception as error:  # each hub, and each reader of weights, has its own
        cause = " ".join(str(error).split())[:300]
        raise ValueError(
            f"KerasHub {keras_hub.__version__} cannot load the encoder {name}: {cause}"
        ) from error
    if not is_bert_like:
        raise ValueError(f"{name} is not an encoder like BERT, RoBERTa or DeBERTa")
    return encoder


def encoded(
    backbone: keras.Model, tokens: Tensor, real: Tensor, segments: Tensor, training: bool = False
) -> Tensor:
    """(B, T) to (B, T, width), whichever inputs and outputs the backbone has."""
    given = {"token_ids": tokens, "padding_mask": real, "segment_ids": segments}
    inputs = {name: ops.cast(given[name], "int32") for name in backbone.input}
    outputs = backbone(inputs, training=training)
    return outputs["sequence_output"] if isinstance(outputs, dict) else outputs
