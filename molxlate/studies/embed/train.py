"""Training the autoencoder."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from molxlate.core.paths import StrPath
from molxlate.nn import devices
from molxlate.nn.backend import Tensor, ops
from molxlate.nn.compiled import Compiled
from molxlate.nn.train.feed import Batch
from molxlate.nn.train.folder import claimed_run
from molxlate.nn.train.loop import print_now
from molxlate.parallel.isolation import Isolated
from molxlate.studies import runs
from molxlate.studies.batches import by_size, padded, shuffled_batches, split
from molxlate.studies.embed.config import EmbedConfig
from molxlate.studies.embed.embedder import Embedder
from molxlate.studies.embed.priors import inverse_document_frequencies
from molxlate.studies.embed.tokenizer import BytePairTokenizer, cleaned, lines_of
from molxlate.studies.fit import Report, StudySummary, TrainingData, digest_of, fit, or_silent

_MOST_HELD_OUT = 2000


def train_embed(
    run: StrPath,
    config: EmbedConfig,
    texts: Iterable[str] = (),
    *,
    minutes: float = math.inf,
    report: Report = print_now,
) -> StudySummary:
    """Train on the lines of the config's data files and on `texts`, or go on in `run`."""
    run, files = Path(run), [Path(file).expanduser() for file in config.data_files]
    config = runs.as_begun(run, config, report)
    with claimed_run(run, files), devices.all_devices(config.precision):
        lines = _lines(config, files, texts, report)
        training, validation = split(lines, min(config.held_out, _MOST_HELD_OUT / len(lines)))
        tokenizer = _tokenizer_for(run, training, config)
        pieces, _ = tokenizer.pieces(training, config.max_tokens)
        held_out, _ = tokenizer.pieces(validation, config.max_tokens)
        idf = inverse_document_frequencies(pieces, tokenizer.spellings)
        embedder = Embedder.untrained(config, tokenizer, idf)
        network, batch_size = embedder.network, devices.divisible(config.batch_size)
        angles = partial(embedder.angles, config.eval_sentences)
        angles()  # one that is no molecule fails now

        def epoch(rng: np.random.Generator) -> Iterator[Batch]:
            for rows, size in shuffled_batches([*map(len, pieces)], batch_size, rng):
                yield {"tokens": padded([pieces[row] for row in rows], size)}

        def text_losses(tokens: Tensor) -> Tensor:
            return ops.sum(network.token_losses(tokens, network.context(tokens)), 1)

        def validate() -> dict[str, float]:
            scored = held_out or pieces[:_MOST_HELD_OUT]
            total = sum(
                compiled(padded([scored[row] for row in rows], size)).sum()
                for rows, size in by_size([*map(len, scored)])
            )
            loss = total / sum(map(len, scored))
            return {"distance": loss, "held_out_loss": loss} | {
                f"angle_{a}_{b}": degrees for (a, b), degrees in angles().items()
            }

        compiled = Compiled(text_losses, [network], batch_size)
        describe = partial(runs.describe, run, "embed", config, tokenizer=tokenizer.stored)
        data = TrainingData(epoch, len(training), digest_of(lines), validate)
        return fit(network, data, run, config, describe, minutes, report)


def _lines(
    config: EmbedConfig, files: list[Path], texts: Iterable[str], report: Report
) -> list[str]:
    """Without repeats, which would be found both in training and among those held out."""
    if isinstance(texts, str):
        raise TypeError("texts must be several texts: name files in the config's data_files")
    read = partial(lines_of, config.kind)
    given = list(islice(chain(*map(read, files), texts), config.limit or None))
    if not given:
        raise ValueError("there is nothing to train on: name files, or list them as data_files")
    clean = cleaned(config.kind, given, Isolated())
    if config.kind != "text" and (wrong := clean.count("")):
        first = given[clean.index("")]
        if 2 * wrong > len(given):
            raise ValueError(f"most lines are no SMILES or InChI, such as {first!r:.80}")
        or_silent(report)(f"passing over {wrong:,} lines that are no molecule, as {first!r:.80}")
    if len(lines := list(dict.fromkeys(filter(None, clean)))) < 2:
        raise ValueError("training needs at least two different lines")
    return lines


def _tokenizer_for(run: Path, lines: list[str], config: EmbedConfig) -> BytePairTokenizer:
    if not (run / runs.STUDY).exists():
        return BytePairTokenizer.learn(lines, config)
    with runs.description(run, "embed") as stored:
        return BytePairTokenizer(stored["tokenizer"])
