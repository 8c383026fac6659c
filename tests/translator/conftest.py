from types import SimpleNamespace

import pytest

from molxlate.core.competition import image_path
from molxlate.io.tables import read_rows
from molxlate.synth.dataset import synth
from molxlate.translator.config import PRESETS
from molxlate.translator.data.preprocess import preprocess

MOLECULES = ["CCO", "CC(C)N", "OC1CC1", "CC(Cl)CO", "NCCS", "c1ccoc1", "CC#N", "C[C@H](F)Br"]


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A tiny translator and its refiner, which know eight drawings by heart."""
    from molxlate.translator.train.run import train_translator

    root = tmp_path_factory.mktemp("trained")
    (root / "list.smi").write_text("\n".join(MOLECULES))
    data, records, run = root / "data", root / "records", root / "run"
    synth(root / "list.smi", data)
    labels = {row.image_id: row.inchi for row in read_rows(data / "train_labels.csv")}
    (data / "test").symlink_to(data / "train")
    (data / "sample_submission.csv").write_bytes((data / "train_labels.csv").read_bytes())
    preprocess(data, records, validation=0)
    config = PRESETS["tiny"].but(
        steps=250, warmup_steps=30, batch_size=8, decoder_layers=1, refiner_steps=5
    )
    summary = train_translator(records, run, config)
    images = [image_path(data, "train", image_id) for image_id in labels]
    return SimpleNamespace(**locals(), inchis=list(labels.values()))
