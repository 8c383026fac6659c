"""How each stored run is trained and asked, alike by the release that wrote it and by the tests.

Only documented names are used, so that this holds wherever their modules lie. Paths are relative
to the folder in which the archives are unpacked.
"""

import hashlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import molxlate
import molxlate_utils as mx

HERE = Path(__file__).parent
CANVAS = 64, 96
METHANOL, METHANE = "InChI=1S/CH4O/c1-2/h2H,1H3", "InChI=1S/CH4/h1H4"
STORY = "Ada is in the lab. Bo is in the yard.", "Where is Bo?"
PHRASES = [("acid", "base", "c"), ("acid", "acid salt", "c"), ("flask", "glass", "c")]

_SMALL = {"width": 16, "heads": 2, "decoder_layers": 1, "batch_size": 4, "refiner_width": 8}
_SMALL |= {"rate": 0.01, "warmup_steps": 20, "validation_size": 0, "cooldown": 0}
TRANSLATORS = {
    "efficientnet": {"encoder": "efficientnet", "weights": "backbone", "level": 4}
    | {"finetune": True, "steps": 602},
    "reader-trunk": {"weights": "patterned", "steps": 602, "muon": True, "ema": 0.9},
    "t2t": {"encoder": "t2t", "convolutions": 1, "serial_blocks": 2, "positions": "learned"},
}
ABLATED = {"convolutions": [1]}
_STUDY = {"epochs": 2, "width": 8, "rate": 0.01, "checkpoints": 1, "held_out": 0}


def translator_config(name, **changes):
    return mx.PRESETS["tiny"].but(**_SMALL | TRANSLATORS[name] | changes)


def ablate(factors):
    study = mx.Study(translator_config("efficientnet", steps=2), factors, seeds=[0])
    return mx.ablate("records", "ablation", study)


def train_study(name, **options):
    if name == "embed":
        config = mx.EmbedConfig(**_STUDY, data_files=("sentences.txt",), heads=2, tokens=270)
        return mx.train_embed(name, config, **options)
    if name == "match":
        config = mx.MatchConfig(encoder="bert", epochs=2, rate=0.01, folds=1, checkpoints=1)
        return mx.train_match("pairs.csv", name, config, **options)
    if name == "ask":
        return mx.train_ask("stories.txt", name, mx.AskConfig(**_STUDY, episodes=2), **options)
    config = mx.DrawingsConfig(**_STUDY, episodes=1)
    return mx.train_ask_drawings("molecules.smi", name, config, limit=2, **options)


def study_answers(name):
    if name == "embed":
        return mx.Embedder.load(name).embed(["The salt dissolves.", "A flask broke."]).tolist()
    if name == "match":
        return [float(score) for score in mx.Scorer.load(name).score(PHRASES)]
    if name == "ask":
        answer = mx.Asker.load(name).ask(*STORY)
        return [answer.text, float(answer.confidence), answer.attention.tolist()]
    answer = mx.ask_drawing(mx.Asker.load(name), drawings()[0], "How many rings?").answer
    return [answer.text, float(answer.confidence)]


def train_reader(name, steps, **options):
    """Gives the step reached."""
    options |= {"steps": steps, "rate": 1e-3}
    if name == "finetuned":
        return mx.finetune_reader("data", name, batch_size=2, export=False, **options).step
    if name == "glance":  # only the release has one, and writes its archive
        return mx.distil_reader("molecules.smi", name, **options)
    return mx.train_reader("molecules.smi", name, batch_size=1, **options)


def load(kind, folder):
    """Networks of the release's shapes and classes, whatever the shipped reader's are now."""
    try:
        from molxlate.reader.manifest import VERSION_1
    except ImportError:  # this is the release
        return mx.load_weights(kind(), Path(folder))
    return mx.load_weights(kind(VERSION_1), Path(folder))


def constants(name, kind="weights"):
    """For each network of a run, the shape and the value of each variable."""
    model = load(mx.Glance if name == "glance" else mx.Networks, name)
    parts = ("skimmer", "linker") if name == "glance" else ("gauge", "spotter", "linker", "speller")
    return {
        part: [[*w.shape, float(np.median(w.numpy()))] for w in getattr(getattr(model, part), kind)]
        for part in parts
    }


def network_outputs(folder):
    """A sample of each output, which shows a misplaced array whatever the variables are called."""
    full = load(mx.Networks, folder)
    waves = np.sin(np.arange(64 * 64, dtype=np.float32) ** 1.5).reshape(1, 64, 64, 1)
    ink, points = np.round(127 + 127 * waves), 32 + 28 * waves[:, :24, :2, 0]
    spotted = full.spotter(ink)
    atoms = spotted[2], points, np.ones((1, 24), np.float32)
    outputs = {
        "gauge": full.gauge(ink),
        "spotter": spotted,
        "linker": full.linker(*atoms),
        "speller": [full.speller(ink[:, :40])],
    }
    return {name: [_sample(output) for output in own] for name, own in outputs.items()}


def _sample(tensor):
    numbers = np.asarray(tensor, float).ravel()
    return numbers[np.linspace(0, numbers.size - 1, 8).astype(int)].tolist()


def drawings():
    return sorted(Path("drawings").glob("*.png"))


def readings(model, count=None):
    """Each drawing's best answer and its confidence, even where that is too low to answer with."""
    found = (molxlate.read(path, model=model) for path in drawings()[:count])
    return [[reading.smiles, reading.confidence] for reading in found]


def translator(name, **options):
    return mx.Translator(name, batch_size=1, **options)


def log_scores(model):
    return np.log(model.score(drawings()[0], [METHANOL, METHANE])).tolist()


def canvases():
    inks = (255 - np.asarray(Image.open(path).convert("L")) for path in drawings())
    return [digest(mx.prepared(ink, size)) for ink in inks for size in (CANVAS, (256, 448))]


def examples(records):
    source = mx.open_source(records)
    return {
        split: [[name, digest(image), inchi] for name, image, inchi in source.examples(split)]
        for split in ("train", "validation", "test")
    }


def about(expected, tolerance=2e-3):
    """Equal to nested answers whose numbers differ only as those of two processors do."""
    if isinstance(expected, dict):
        return {name: about(value, tolerance) for name, value in expected.items()}
    if isinstance(expected, list):
        return [about(value, tolerance) for value in expected]
    return pytest.approx(expected, abs=tolerance) if isinstance(expected, float) else expected


def digest(data):
    return hashlib.sha256(data if isinstance(data, bytes) else data.tobytes()).hexdigest()[:16]


def shipped_networks():
    """The package's ONNX files, by their digests."""
    return {digest(p.read_bytes()): p for p in Path(molxlate.__file__).parent.rglob("*.onnx")}
