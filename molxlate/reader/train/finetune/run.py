"""From a folder of labelled images to a run that `predict` can read with."""

import math
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from molxlate.core.paths import StrPath
from molxlate.core.streams import printable
from molxlate.io.digests import last_written
from molxlate.io.locks import claimed_folder
from molxlate.io.outputs import whole_file
from molxlate.nn import checkpoint
from molxlate.nn.train.loop import CHECKPOINT
from molxlate.reader.folder import CONFIDENCE_FILE, SHIPPED, open_reader
from molxlate.reader.networks.weights_file import load_networks
from molxlate.reader.train import run as training
from molxlate.reader.train.examples import Examples
from molxlate.reader.train.finetune import alignments_file
from molxlate.reader.train.finetune.alignments_file import FEWEST_ALIGNED
from molxlate.reader.train.finetune.examples import MixedExamples
from molxlate.reader.train.finetune.held_out import count_to_hold_out, refit_confidence
from molxlate.reader.train.finetune.pairs import sample_pairs

MOLECULES = "molecules.smi"


@dataclass(frozen=True)
class FinetuneSummary:
    pairs: alignments_file.OutcomeCounts
    step: int

    def __str__(self) -> str:
        return f"{self.pairs}; trained to step {self.step:,}"


def finetune_reader(
    data: StrPath,
    run: StrPath,
    *,
    limit: int = 20_000,
    steps: int = 2000,
    batch_size: int = 8,
    rate: float = 1e-4,
    minutes: float = math.inf,
    finish_in_time: bool = False,
    start: StrPath = SHIPPED,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
    export: bool = True,
    allow_missing: bool = False,
) -> FinetuneSummary:
    """Fine-tune the reader in the folder `start` on at most `limit` of the pairs in `data`.

    Calling it again goes on from where `run` stopped. It exports only on TensorFlow, and an
    exported run's confidence is fitted to some pairs that were kept from training.
    If over 1% of the images are missing or unreadable, it stops, unless `allow_missing`.
    """
    data, run, start = Path(data).absolute(), Path(run), Path(start)
    plan = training.schedule(steps, rate, minutes, finish_in_time=finish_in_time)
    if limit < 1 or batch_size < 2:
        raise ValueError("the limit must be at least 1, and the batch size at least 2")
    alignments, molecules = run.absolute() / alignments_file.ALIGNMENTS, run.absolute() / MOLECULES
    with claimed_folder(run, "training"):
        is_begun, is_trained = alignments.exists(), (run / CHECKPOINT).exists()
        training.check_run_folder(run, [data, *([alignments, molecules] if is_begun else [])])
        if is_trained and not is_begun:
            raise ValueError(
                f"{run} is a run of another kind: give a new folder, and it as the start"
            )
        pairs = sample_pairs(data, limit, seed)
        if not is_trained:  # a bad start should fail before the long alignment
            load_networks(start)
            open_reader(start.absolute())

        tally = alignments_file.align_pairs(
            data,
            pairs,
            alignments,
            start,
            workers=workers,
            progress=progress,
            allow_missing=allow_missing,
            retry=not is_trained,  # a run goes on with the examples that it began with
        )
        print(
            *(printable(f"skipped {fault}") for fault in tally.faults), tally, sep="\n", flush=True
        )
        _check_enough(tally, alignments)
        held_out = count_to_hold_out(tally)
        if is_trained:  # earlier releases trained on every pair
            held_out = checkpoint.load_header(run / CHECKPOINT)["identity"].get("held out") or 0
        with whole_file(molecules) as file:
            records = islice(alignments_file.read_alignments(alignments), held_out, None)
            file.writelines(f"{r['SMILES']}\n" for _, r in records if "SMILES" in r)

        manifest = training.manifest_to_train(run, start)
        synthetic = Examples.of(molecules, batch_size // 2, seed, manifest=manifest)
        own = batch_size - synthetic.batch_size
        examples = MixedExamples(data, alignments, own, synthetic, held_out=held_out)
        identity = {"model": "reader", "batch size": batch_size, "seed": seed}
        identity |= {"pairs": alignments_file.fingerprint(pairs), "held out": held_out or None}
        # Small batches, half in one style, would skew the statistics that all styles are read with.
        step = training.fit(
            examples, identity, run, plan, manifest, start=start, seed=seed, keep_statistics=True
        )
        if export and training.can_export() and not training.is_exported(run):
            from molxlate.reader.train.export import export_reader  # its packages are optional

            export_reader(run)
        is_fitted = last_written(run, CONFIDENCE_FILE) >= last_written(run, "*.onnx")
        if held_out and training.is_exported(run) and not is_fitted:
            print(refit_confidence(run, data, pairs[:held_out], workers), flush=True)
    return FinetuneSummary(tally, step)


def _check_enough(tally: alignments_file.OutcomeCounts, alignments: Path) -> None:
    if tally.aligned < FEWEST_ALIGNED:
        alignments.unlink()  # so that mended data, or another start, is aligned afresh
        raise ValueError(
            f"only {tally.aligned} of {tally.counts.total():,} pairs could be aligned, and "
            f"{FEWEST_ALIGNED} are needed: check that the labels belong to the images, "
            "or give more pairs"
        )
