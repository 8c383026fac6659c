import json
from random import Random

import numpy as np
import pytest
from PIL import Image
from rdkit import Chem
from rdkit.Chem import Draw

from molxlate.reader.folder import SHIPPED
from molxlate.reader.reader import Reader
from molxlate.reader.train import self_labels
from molxlate.reader.train.examples import Examples
from molxlate.reader.train.finetune.alignments_file import Outcome, read_alignments
from molxlate.reader.train.finetune.examples import MixedExamples
from molxlate.reader.train.finetune.pairs import LabelledImage
from molxlate.reader.train.run import train_reader
from molxlate.reader.train.self_training import DRAWINGS, Pictures, damaged
from molxlate.synth.styles import Style, draw

SMILES = """CC(=O)Nc1ccc(O)cc1 Cn1cnc2c1c(=O)n(C)c(=O)n2C OCc1ccc(Br)cc1 CC(=O)Oc1ccccc1C(=O)O
    Clc1ccc2ncccc2c1 O=C1CCCCC1Cl NCCc1ccc(O)c(O)c1 CCOC(=O)c1ccncc1 O=C(O)c1cccs1
    CN1CCN(c2ccccc2)CC1 COc1cc(C=O)ccc1O Nc1nc2ccccc2s1""".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    """Twelve molecules and a Markush structure, with a larger copy and two files of no use."""
    root = tmp_path_factory.mktemp("drawings")
    for folder in ("long", "short"):
        (root / folder).mkdir()
    for number, smiles in enumerate(SMILES):
        ink = draw(Chem.MolFromSmiles(smiles), Style.INDIGO, Random(0)).ink
        Image.fromarray(~ink).save(root / f"long/{number:02}.png")
    Image.fromarray(~ink).resize([2 * side for side in ink.shape[::-1]]).save(
        root / "long/copy.png"
    )
    markush = Chem.MolFromSmiles("*c1ccc(Cl)cc1C(=O)O |$R$|")
    Draw.MolToImage(markush, (260, 260)).save(root / "short/markush.png")
    Image.new("L", (99, 99), 255).save(root / "short/blank.png")
    (root / "short/broken.png").write_text("no picture")
    return Pictures.under([root / "long", root / "short"])


@pytest.fixture(scope="module")
def labels(pictures, tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / DRAWINGS
    pictures.label(path, SHIPPED, workers=1, progress=False)
    return path


def test_drawings_get_their_own_molecules_and_a_copy_is_skipped(labels):
    assert json.loads(labels.read_text().split("\n")[0])["positions"] == "model-labelled"
    records = {record["image_id"]: record for _, record in read_alignments(labels)}
    assert "long/copy.png" not in records
    assert records["short/broken.png"]["outcome"] is Outcome.UNREADABLE
    assert "drawing" not in records["short/blank.png"]
    markush = records.pop("short/markush.png")
    assert markush["SMILES"].startswith("*c1ccc(Cl)cc1C(=O)O ")
    assert {"R", "C", "l"} <= {glyph["character"] for glyph in markush["drawing"]["glyphs"]}
    kept = {int(name[5:7]): r["SMILES"] for name, r in records.items() if "SMILES" in r}
    assert len(kept) >= 10
    assert kept == {number: Chem.CanonSmiles(SMILES[number]) for number in kept}


@pytest.mark.parametrize(
    ("erring", "outcome"),
    [
        ((), Outcome.RIGHT),
        ((0,), Outcome.CORRECTED),
        ((3,), Outcome.CORRECTED),
        ((1, 4), Outcome.UNALIGNED),
    ],
)
def test_one_view_may_be_outvoted_but_not_two(erring, outcome, pictures, monkeypatch):
    numbers = iter(range(5))
    monkeypatch.setattr(self_labels, "_reading", lambda _: str(next(numbers) in erring))
    picture = LabelledImage("", "", ("long/00.png",))
    assert self_labels.label(picture, pictures.root, Reader())[0] is outcome


def test_a_small_folder_is_shown_more_than_its_share(pictures, labels, tmp_path):
    (tmp_path / "list.smi").write_text("CCO\n")
    synthetic, shown = Examples.of(tmp_path / "list.smi", 1, networks=("gauge",)), []

    def noted(drawing, _):
        shown.append("text" in drawing.symbols)
        return drawing

    MixedExamples(pictures.root, labels, 300, synthetic, noted, is_self_labelled=True)(0)
    assert np.mean(shown) > 0.14  # where one of thirteen is 0.08


def test_damage_differs_each_time_and_keeps_the_atoms_on_the_ink():
    drawing = draw(Chem.MolFromSmiles("C1CCC2CCCCC2C1"), Style.INDIGO, Random(0))
    copies = [damaged(drawing, Random(seed)) for seed in range(20)]
    assert len({copy.ink.tobytes() for copy in copies}) > 12
    inked = [
        copy.ink[y - 2 : y + 3, x - 2 : x + 3].max() > 30
        for copy in copies
        for x, y in copy.points.astype(int)
    ]
    assert np.mean(inked) > 0.95


def test_it_trains_on_them_and_will_not_go_on_without(pictures, labels, tmp_path):
    molecules, run = tmp_path / "list.smi", tmp_path / "run"
    molecules.write_text("CCO\n")
    settings = {"batch_size": 3, "networks": ["speller"], "workers": 1}
    with pytest.raises(ValueError, match="0 of 0 drawings could be labelled"):
        train_reader(molecules, run, drawings=tmp_path, **settings)
    with pytest.raises(ValueError, match="needs both real and synthetic"):
        train_reader(molecules, run, drawings=pictures.root, batch_size=1)
    assert train_reader(molecules, run, drawings=pictures.root, steps=1, **settings) == 1
    assert (run / DRAWINGS).read_text().count("\n") == labels.read_text().count("\n")
    with pytest.raises(ValueError, match=r"other settings \(drawings\)"):
        train_reader(molecules, run, steps=2, **settings)
