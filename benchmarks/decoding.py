"""How fast the base translator decodes, beside an uncached loop and Hugging Face's `generate`.

python benchmarks/decoding.py LABELS.csv

Weights are random, and each text is forced to the length of a real label. Every contender starts
from the same size of encoded picture, and runs in a process of its own.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from molxlate.io.tables import read_rows
from molxlate.translator.config import PRESETS, Config
from molxlate.translator.tokens import END, PAD, START, VOCABULARY

CONFIG = PRESETS["base"].but(max_tokens=288)  # the competition's longest label has about 280
CELLS = 9 * 16  # of a 288x512 canvas, at EfficientNet's last level
ORIGINAL_STEPS = 200
TEXTS = {1: 4, 64: 128}  # for each size of batch
Lengths = np.ndarray
Decode = Callable[[Lengths], object]


def encoded(batch: int, config: Config = CONFIG) -> np.ndarray:
    return np.random.default_rng(0).normal(size=(batch, CELLS, config.width)).astype(np.float32)


def network(config: Config = CONFIG, blocks: int = 1) -> Any:
    from molxlate.translator.networks.network import TranslatorNetwork
    from molxlate.translator.networks.trunks import TokensToTokenTrunk

    starts = tuple(88 * block // blocks for block in range(1, blocks))
    config = config.but(encoder_layers=0, serial_blocks=blocks, boundaries=starts)
    return TranslatorNetwork(config, len(VOCABULARY), TokensToTokenTrunk(8))


def ours(
    batch: int, config: Config = CONFIG, *, blocks: int = 1, beams: int = 1, refine: bool = False
) -> Decode:
    from molxlate.nn.backend import ops
    from molxlate.nn.compiled import Compiled, fused
    from molxlate.translator.networks.beam_search import search
    from molxlate.translator.networks.refiner import Refiner

    model, pictures = network(config, blocks), encoded(batch, config)
    refiners = [Refiner(config.refiner_width, len(VOCABULARY))] if refine else []

    def decode(pictures: Any, lengths: Any) -> Any:
        memory = model.decoder.cache_memory(pictures, ops.ones(pictures.shape[:2]))
        return search([model], [memory], beams, keep_steps=refine, lengths=lengths)

    def decode_and_refine(pictures: Any, lengths: Any) -> Any:
        texts = fused(decode)(pictures, lengths)
        return texts.tokens, [ops.argmax(r.refine(texts.steps), axis=-1) for r in refiners]

    compiled = Compiled(decode_and_refine, [model, *refiners], batch)
    return lambda lengths: checked(compiled(pictures, lengths)[0][:, 0], lengths)


def uncached_step(batch: int) -> Decode:
    """One step of the original's loop: the whole decoder over all of its 200 positions."""
    from molxlate.nn.backend import ops
    from molxlate.nn.compiled import Compiled, fused

    model, pictures = network(), encoded(batch)

    def step(pictures: Any, tokens: Any) -> Any:
        memory = model.decoder.cache_memory(pictures, ops.ones(pictures.shape[:2]))
        return ops.argmax(model.decoder.teacher_forced(tokens, memory)[0], axis=-1)

    compiled = Compiled(fused(step), [model], batch)
    return lambda _: compiled(pictures, np.full((batch, ORIGINAL_STEPS), START, np.int32))


def hugging_face(batch: int) -> Decode:
    import torch
    from transformers import BartConfig, BartForConditionalGeneration
    from transformers.modeling_outputs import BaseModelOutput

    config = BartConfig(
        vocab_size=len(VOCABULARY),
        d_model=CONFIG.width,
        encoder_layers=0,
        decoder_layers=CONFIG.decoder_layers,
        decoder_attention_heads=CONFIG.heads,
        decoder_ffn_dim=CONFIG.expansion * CONFIG.width,
        activation_function="relu",
        pad_token_id=PAD,
        eos_token_id=END,
        decoder_start_token_id=START,
    )
    model, pictures = BartForConditionalGeneration(config).eval(), torch.from_numpy(encoded(batch))

    def decode(lengths: Lengths) -> None:
        def force(ids: Any, scores: Any) -> Any:
            scores[:, :END] = -torch.inf
            scores[:, END] = torch.where(torch.from_numpy(lengths) == ids.shape[1], 1e9, -1e9)
            return scores

        with torch.inference_mode():
            ids = model.generate(
                encoder_outputs=BaseModelOutput(last_hidden_state=pictures),
                logits_processor=[force],
                max_new_tokens=CONFIG.max_tokens,
                use_cache=True,
            )
        checked(ids.numpy()[:, 1:], lengths)

    return decode


def products_alone(batch: int, config: Config = CONFIG, beams: int = 1) -> Decode:
    """The floor: only the products with the weights, for only the unfinished texts, by BLAS."""
    width, layers, rng = config.width, config.decoder_layers, np.random.default_rng(0)
    in_a_step, in_memory = (6 + 2 * config.expansion) * width * layers, 2 * width * layers
    weights = rng.random((in_a_step + len(VOCABULARY), width), np.float32)
    pictures, texts = encoded(batch, config), rng.random((batch * beams, width), np.float32)

    def multiply(lengths: Lengths) -> None:
        pictures.reshape(-1, width) @ weights[:in_memory].T
        for place in range(lengths.max()):
            weights @ texts[: beams * np.sum(lengths > place)].T

    return multiply


def checked(tokens: np.ndarray, lengths: Lengths) -> None:
    if not np.array_equal((tokens == END).argmax(axis=1) + 1, lengths):
        raise RuntimeError("the texts did not come out at the forced lengths")


CONTENDERS: dict[str, Callable[[int], Decode]] = {
    "greedy": ours,
    "greedy, 4 serial blocks": partial(ours, blocks=4),
    "4 beams": partial(ours, beams=4),
    "greedy and the refiner": partial(ours, refine=True),
    "uncached": uncached_step,
    "Hugging Face": hugging_face,
    "products alone": products_alone,
}


def seconds_a_text(name: str, batch: int, labels: Path) -> float:
    """The better of two passes, after one batch to compile."""
    rows = islice(read_rows(labels), TEXTS[batch])
    lengths = np.array([len(VOCABULARY.encode(row.inchi)) for row in rows], np.int32)
    decode, batches, steps = CONTENDERS[name](batch), lengths.reshape(-1, batch), 1
    if name == "uncached":  # its steps are all alike, and all 200 would take a quarter of an hour
        batches, steps = batches[:1], ORIGINAL_STEPS
    decode(np.full(batch, 2, np.int32))
    times = []
    for _ in range(2):
        start = time.perf_counter()
        for own in batches:
            decode(own)
        times.append(time.perf_counter() - start)
    return float(min(times) * steps / batches.size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="a table of image_id and InChI")
    parser.add_argument("--backend", choices=("tensorflow", "jax"), default="tensorflow")
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.worker:
        print(json.dumps([seconds_a_text(arguments.only[0], n, arguments.labels) for n in TEXTS]))
        return
    print("| |", *(f"ms a text, batch {batch} | times the first |" for batch in TEXTS))
    print("| --- " * (1 + 2 * len(TEXTS)) + "|")
    first: list[float] = []
    for name in arguments.only:
        command = [sys.executable, __file__, str(arguments.labels), "--worker", "--only", name]
        environment = os.environ | {"KERAS_BACKEND": arguments.backend}
        times = json.loads(subprocess.check_output(command, env=environment))
        first = first or times
        cells = (
            f"{1e3 * own:,.0f} | {own / base:.2f} |" for own, base in zip(times, first, strict=True)
        )
        print(f"| {name} |", *cells, flush=True)


if __name__ == "__main__":
    main()
