"""Knowledge distillation: training the glance to give the full networks' answers."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from molxlate.core.paths import StrPath
from molxlate.io.digests import digest_files
from molxlate.io.locks import claimed_folder
from molxlate.io.outputs import copy_file
from molxlate.nn import checkpoint
from molxlate.nn.backend import Tensor, keras, ops
from molxlate.nn.train.loop import CHECKPOINT, print_now, train
from molxlate.reader.folder import CONFIDENCE_FILE, GLANCE_NAMES, SHIPPED
from molxlate.reader.manifest import ReaderManifest
from molxlate.reader.networks import weights_file
from molxlate.reader.networks.glance import Glance
from molxlate.reader.runtime import NAMES, OnnxNetwork
from molxlate.reader.train.objective import wrong
from molxlate.reader.train.run import begin_run, check_run_folder, feed, schedule
from molxlate.reader.train.teacher_examples import CHUNK, HEADS, TeacherExamples
from molxlate.synth.lettering import find_fonts
from molxlate.synth.lists import read_entries
from molxlate.synth.stream import DrawingStream

_TEACHER_FILES = (weights_file.WEIGHTS, *(f"{name}.onnx" for name in NAMES))
_WEIGHTS = {"heat": 0.5, "offsets": 0.05, "features": 0.1}
_WEIGHTS |= {"symbols": 1.5, "hydrogens": 0.3, "turns": 0.06}
_TEMPERATURE, _SOFT_WEIGHT = 3, 0.25  # at this temperature the teacher's second choices show


def distil_reader(
    molecules: StrPath,
    run: StrPath,
    *,
    teacher: StrPath = SHIPPED,
    steps: int = 8000,
    rate: float = 7e-4,
    minutes: float = math.inf,
    finish_in_time: bool = False,
    fonts: Sequence[StrPath] = (),
    replay: int = 0,
    seed: int = 0,
) -> int:
    """Make `run` a copy of the reader in the folder `teacher`, with a glance trained to match it.

    It starts from the teacher's own glance, if there is one. Calling it again goes on from the
    run's checkpoint. Returns the step reached.
    """
    molecules, run, teacher = Path(molecules), Path(run), Path(teacher)
    plan = schedule(steps, rate, minutes, finish_in_time=finish_in_time)
    with claimed_folder(run, "training"):
        check_run_folder(run, inputs=[molecules, *map(Path, fonts)])
        next(read_entries(molecules))  # an unreadable list should fail before the slow start
        is_begun, stored_digest = (run / CHECKPOINT).exists(), None
        if is_begun and teacher == SHIPPED:  # which an upgrade may since have replaced
            header = checkpoint.load_header(run / CHECKPOINT)
            stored_digest = header.get("identity", {}).get("teacher")
            if all((run / name).exists() for name in _TEACHER_FILES):
                teacher = run
        networks = [OnnxNetwork(teacher, name).path for name in NAMES]
        teacher_files = [teacher / weights_file.WEIGHTS, *networks]
        examples = TeacherExamples(
            DrawingStream(molecules, CHUNK, seed, find_fonts(fonts)), teacher
        )

        keras.utils.set_random_seed(seed)
        student = Student(ReaderManifest.load(teacher))
        if not is_begun:
            if (teacher / weights_file.GLANCE_WEIGHTS).exists():
                weights_file.load_weights(student, teacher)
            else:
                student.inherit(weights_file.load_networks(teacher))
            begin_run(run, student.manifest)

        def publish() -> None:
            for name in GLANCE_NAMES:
                (run / f"{name}.onnx").unlink(missing_ok=True)
            for file in [*teacher_files, *teacher.glob(CONFIDENCE_FILE)] if teacher != run else ():
                copy_file(file, run / file.name)
            weights_file.save_weights(student, run)

        identity = {
            "model": "glance",
            "teacher": stored_digest or digest_files(teacher_files),
            **examples.stream.identity(),
        }
        plan = replace(plan, muon=True, weight_decay=0)
        step = train(student, feed(examples, replay), run, plan, identity, print_now, publish)
        publish()  # an earlier call may have been cut off just after its last checkpoint
    return step


class Student(Glance):
    """On `TeacherExamples`, gives the loss, its parts, and the share of graphs that agree."""

    def call(self, batch: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        heat, offsets, features = self.skimmer(batch)
        known, present = batch["known"], batch["present"]
        per_atom = 1 / ops.maximum(ops.sum(present), 1)
        near = ops.sigmoid(batch["heat"]) * known
        divergence = ops.binary_crossentropy(near, heat, from_logits=True)
        divergence -= ops.binary_crossentropy(near, near)
        on_blank_paper = ops.sigmoid(heat[0, 0])
        losses = {
            "heat": ops.sum(divergence * known) * per_atom + on_blank_paper,
            "offsets": ops.sum(near * ops.abs(offsets - batch["offsets"])) / (ops.sum(near) + 1),
            "features": ops.sum(known * ops.square(features - batch["features"]))
            / (ops.sum(ops.square(batch["features"])) + 1),
        }

        features = features, batch["grid"]
        *atoms, neighbours, links, turns = self.linker(features, batch["points"], present)
        linked = present[:, :, None] * ops.take_along_axis(present[:, None], neighbours, axis=2)
        weights = [*[present * per_atom] * len(atoms), linked * per_atom, 1 / present.shape[0]]
        for name, logits, weight in zip(HEADS, (*atoms, links, turns), weights, strict=True):
            softer = _divergence(batch[name] / _TEMPERATURE, logits / _TEMPERATURE)
            both = _divergence(batch[name], logits) + _SOFT_WEIGHT * softer
            losses[name] = ops.sum(both * weight)

        mistakes = ops.sum(wrong(atoms[0], ops.argmax(batch["symbols"], -1)) * present, axis=1)
        mistakes += ops.sum(wrong(links, ops.argmax(batch["links"], -1)) * linked, axis=(1, 2))
        loss = sum(_WEIGHTS.get(name, 1) * part for name, part in losses.items())
        return {"loss": loss, "agreed": ops.mean(ops.cast(mistakes == 0, "float32")), **losses}


def _divergence(target: Tensor, logits: Tensor) -> Tensor:
    target = ops.log_softmax(target)
    return ops.sum(ops.exp(target) * (target - ops.log_softmax(logits)), axis=-1)
