"""Writes the archives and answers beside this file. Only the 0.1.0 release can run it:

    cd RELEASE && PYTHONPATH=. python PATH/TO/write_archives.py SCRATCH [PART ...]

What it wrote stands for the files that users hold, so a later format gets new archives instead.
"""

import json
import os
import shutil
import sys
import tarfile
from functools import partial
from pathlib import Path

import numpy as np
import released_runs as runs
from molxlate.reader.weights_file import save_weights
from molxlate.training import checkpoint
from released_inputs import write_inputs, write_pretrained

import molxlate
import molxlate_utils as mx

ONE_STEP = {"minutes": 1e-9}


def pack(part, *paths):
    def anonymous(member):
        member.uid = member.gid = member.mtime = 0
        member.uname = member.gname = ""
        # TensorBoard's files are named after the machine.
        return None if member.name.endswith((".lock", "tensorboard")) else member

    with tarfile.open(runs.HERE / f"{part}.tar.xz", "w:xz", preset=9) as archive:
        for path in paths:
            archive.add(path, filter=anonymous)


def patterned(arrays, *, positive=()):
    """Each array repeats a few random numbers of its own, so it compresses but still computes."""
    filled = []
    for place, array in enumerate(arrays):
        pattern = np.resize(np.random.default_rng(place).normal(size=53), array.shape)
        pattern = pattern * np.prod(array.shape[:-1]) ** -0.5 if array.ndim > 1 else pattern / 10
        filled.append((pattern + (place in positive)).astype(array.dtype))
    return filled


def inputs():
    texts = write_inputs()
    write_pretrained()
    mx.synth("molecules.smi", "data", test=0.1, limit=15, workers=1)
    Path("drawings").mkdir()
    for number, path in enumerate(sorted(Path("data/train").rglob("*.png"))[:3]):
        shutil.copyfile(path, f"drawings/{number}.png")
    for records, options in (("records", {}), ("unfinished-records", ONE_STEP)):
        summary = mx.preprocess("data", records, validation=0.1, size=runs.CANVAS, **options)
        assert summary.finished == (not options)
    Path("submitted").mkdir()
    molxlate.submit("data", "submitted/submission.csv")
    pack("inputs", *texts, "data", "drawings", "records", "unfinished-records", "submitted")
    return {
        "version": molxlate.__version__,
        "canvases": runs.canvases(),
        "examples": runs.examples("records"),
        "networks": {path.name: digest for digest, path in runs.shipped_networks().items()},
        "readings": runs.readings(None),
    }


def weights():
    Path("patterned").mkdir()
    for model in (mx.Networks(), mx.Glance()):
        scales = [n for n, w in enumerate(model.weights) if w.name in ("gamma", "moving_variance")]
        model.set_weights(patterned(model.get_weights(), positive=scales))
        save_weights(model, Path("patterned"))
    pack("weights", "patterned")
    return runs.network_outputs("patterned")


def exported():
    mx.export_reader(shutil.copytree("patterned", "exported"))
    pack("exported", *sorted(Path("exported").glob("*.onnx")))
    return runs.readings("exported")


def reader(name):
    """A run of one step, with each variable and each of its moments set to its own constant."""
    assert runs.train_reader(name, steps=2, **ONE_STEP) == 1
    path, model = Path(name, "checkpoint.npz"), mx.Glance() if name == "glance" else mx.Networks()
    header, groups = checkpoint.load(path)
    # Exact at half precision, and so small that no network overflows.
    arrays = [np.full_like(a, (1024 + n) * 2**-20) for n, a in enumerate(groups["model"])]
    # So large that they, and not the drawings, decide the next step.
    steps, rate, *moments = groups["optimizer"]
    moments = [np.full_like(a, (1 + n) * (1e8 if n % 2 else 1e4)) for n, a in enumerate(moments)]
    checkpoint.save(path, header, model=arrays, optimizer=[steps, rate, *moments])
    model.set_weights(arrays)
    save_weights(model, Path(name))
    if name == "glance":  # its copy of the teacher is too large, and is made again as it goes on
        for copy in (*Path(name).glob("*.onnx"), Path(name, "weights.npz")):
            copy.unlink()
    pack(name, name)
    answers = {"stored": runs.constants(name)}
    if name != "reader":
        assert runs.train_reader(name, steps=2) == 2
        answers["trained"] = runs.constants(name, "trainable_weights")
    return answers


def translator(name):
    """It knows its drawings by heart, and is stopped one step from its end."""
    config, folders, answers = runs.translator_config(name), [name], {}
    has_refiner = name == "efficientnet"
    first = config.but(steps=600, cooldown=0.5, refiner_steps=200 * has_refiner)
    mx.train_translator("records", name, first)
    if has_refiner:
        folders.append(shutil.copytree(name, "refined"))
        shutil.rmtree(f"{name}/refiner")
        answers["refined"] = runs.readings(runs.translator("refined", refine=True))
    assert not mx.train_translator("records", name, config, **ONE_STEP).finished
    pack(name, *folders)
    model = runs.translator(name, beams=1)
    answers |= {"readings": runs.readings(model), "scores": runs.log_scores(model)}
    assert mx.train_translator("records", name, config).finished
    return answers | {"trained": runs.log_scores(runs.translator(name))}


def t2t():
    """Even the smallest is too large to store as it was trained."""
    mx.train_translator("records", "t2t", runs.translator_config("t2t"), **ONE_STEP)
    header, groups = checkpoint.load(path := Path("t2t/best.npz"))
    scales = [
        n for n, w in enumerate(runs.translator("t2t").networks[0].variables) if w.name == "gamma"
    ]
    checkpoint.save(path, header, model=patterned(groups["model"], positive=scales))
    pack("t2t", path, "t2t/translator.json")
    return runs.log_scores(runs.translator("t2t"))


def ablation():
    """The base is measured, and the other run is stopped after one step."""
    runs.ablate({"convolutions": [0]})
    config = runs.translator_config("efficientnet", steps=2, convolutions=1)
    mx.train_translator("records", "ablation/runs/convolutions-1-seed0", config, **ONE_STEP)
    pack("ablation", "ablation")
    assert runs.ablate(runs.ABLATED).finished
    return mx.read_results("ablation")[["parameters", "distance"]].to_numpy().tolist()


def study(name):
    assert not runs.train_study(name, **ONE_STEP).finished
    pack(name, name)
    stored = runs.study_answers(name)
    assert runs.train_study(name).finished
    return {"stored": stored, "trained": runs.study_answers(name)}


PARTS = {
    **{part.__name__: part for part in (inputs, weights, exported, t2t, ablation)},
    **{name: partial(reader, name) for name in ("reader", "finetuned", "glance")},
    **{name: partial(translator, name) for name in ("efficientnet", "reader-trunk")},
    **{name: partial(study, name) for name in ("embed", "match", "ask", "ask-drawings")},
}

if __name__ == "__main__":
    assert Path(molxlate.__file__).resolve().parents[1] == Path.cwd().resolve(), molxlate.__file__
    assert molxlate.__version__ == "0.1.0"
    os.environ["PYTHONPATH"] = str(Path.cwd())  # for the workers
    Path(sys.argv[1]).mkdir(exist_ok=True)
    os.chdir(sys.argv[1])
    for part in sys.argv[2:] or PARTS:
        (runs.HERE / f"{part}.json").write_text(json.dumps(PARTS[part]()) + "\n")
