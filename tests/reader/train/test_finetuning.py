import csv
import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest
from PIL import Image
from rdkit import Chem
from rdkit.Chem.Draw import rdMolDraw2D
from typer.testing import CliRunner

from molxlate.chem.sketch import TEXT, BondKind
from molxlate.cli.main import app
from molxlate.core.competition import image_path
from molxlate.images.loader import load_ink
from molxlate.nn import checkpoint
from molxlate.reader import vocabulary as words
from molxlate.reader.confidence import ConfidenceModel
from molxlate.reader.evidence import costs
from molxlate.reader.folder import SHIPPED
from molxlate.reader.networks.convnets import Networks
from molxlate.reader.networks.weights_file import load_weights
from molxlate.reader.reader import Reader
from molxlate.reader.train.examples import Examples
from molxlate.reader.train.finetune import alignments_file
from molxlate.reader.train.finetune import pairs as pairs_module
from molxlate.reader.train.finetune.alignment import align, correct
from molxlate.reader.train.finetune.alignments_file import Outcome, align_pairs, read_alignments
from molxlate.reader.train.finetune.examples import MixedExamples
from molxlate.reader.train.finetune.held_out import refit_confidence
from molxlate.reader.train.finetune.pairs import LabelledImage, sample_pairs
from molxlate.reader.train.finetune.run import finetune_reader
from molxlate.reader.train.finetune.targets import trace
from molxlate.synth.styles import Style, draw

PARACETAMOL = "CC(=O)Nc1ccc(O)cc1"
NICOTINE = "CN1CCC[C@H]1c1cccnc1"


def inchi_of(smiles):
    return Chem.MolToInchi(Chem.MolFromSmiles(smiles))


def drawn(smiles):
    return draw(Chem.MolFromSmiles(smiles), Style.INDIGO, Random(0))


def label(smiles):
    return Chem.MolFromInchi(inchi_of(smiles)), inchi_of(smiles)


def best_view(ink):
    return max(Reader().views(ink), key=lambda view: view.guesses[0].probability)


def misled(evidence, table, row, option, odds=9):
    """The evidence, now sure of another option."""
    table_costs = getattr(evidence, table).copy()
    table_costs[row, option] = -odds
    return replace(evidence, **{table: costs(-table_costs)})


def point_of(evidence, symbol):
    return evidence.symbol_costs[:, words.SYMBOLS.index(symbol)].argmin()


def pair_of(evidence, kind):
    return evidence.link_costs[:, words.LINKS.index((kind, False))].argmin()


def assert_is_the_truth(traced, truth):
    gaps = np.linalg.norm(truth.points[:, None] - traced.points, axis=2)
    assert gaps.min(axis=1).max() < 0.15 * truth.bond_length
    ours = gaps.argmin(axis=1).tolist()
    assert sorted(ours) == list(range(len(traced.points)))
    assert [traced.symbols[atom] for atom in ours] == truth.symbols
    assert [traced.hydrogens[atom] for atom in ours] == truth.hydrogens
    assert {(frozenset((b.begin, b.end)), b.kind) for b in traced.bonds} == {
        (frozenset((ours[b.begin], ours[b.end])), b.kind) for b in truth.bonds
    }


@pytest.mark.parametrize(
    "mislead",
    [
        lambda e: misled(e, "symbol_costs", point_of(e, "N"), words.SYMBOLS.index("O")),
        lambda e: misled(e, "symbol_costs", point_of(e, "O"), 0),
        lambda e: misled(e, "link_costs", pair_of(e, BondKind.SINGLE), 0),
        lambda e: misled(e, "link_costs", pair_of(e, BondKind.SINGLE), 2),
        lambda e: misled(e, "lost_methyl_costs", point_of(e, "O"), 1),
    ],
    ids=["element", "missed atom", "missed bond", "bond order", "invented methyl"],
)
def test_the_label_corrects_a_mistake(mislead):
    truth = drawn(PARACETAMOL)
    view = best_view(truth.ink)
    evidence = mislead(view.evidence)
    assert_is_the_truth(trace(correct(view, evidence, *label(PARACETAMOL)), 0), truth)


def test_an_uncertain_wedge_is_corrected_but_a_clear_one_is_not_overruled():
    truth = drawn(NICOTINE)
    view = best_view(truth.ink)
    tapered = [place for place, link in enumerate(words.LINKS) if link and link[0] in words.TAPERED]
    pair = view.evidence.link_costs[:, tapered].min(axis=1).argmin()
    uncertain = misled(view.evidence, "link_costs", pair, 1, odds=5)
    assert_is_the_truth(trace(correct(view, uncertain, *label(NICOTINE)), 0), truth)
    clear = misled(view.evidence, "link_costs", pair, 1, odds=20)
    assert correct(view, clear, *label(NICOTINE)) is None


def test_a_mistake_is_corrected_beside_an_abbreviation():
    molecule = Chem.MolFromSmiles("Brc1ccc(*)cc1")
    molecule.GetAtomWithIdx(5).SetProp("_displayLabel", "CF<sub>3</sub>")
    molecule.GetAtomWithIdx(5).SetProp("_displayLabelW", "F<sub>3</sub>C")
    canvas = rdMolDraw2D.MolDraw2DCairo(300, 200)
    canvas.drawOptions().useBWAtomPalette()
    canvas.DrawMolecule(molecule)
    canvas.FinishDrawing()
    view = best_view(load_ink(canvas.GetDrawingText()))
    bromine, nitrogen = point_of(view.evidence, "Br"), words.SYMBOLS.index("N")
    evidence = misled(view.evidence, "symbol_costs", bromine, nitrogen)
    traced = trace(correct(view, evidence, *label("FC(F)(F)c1ccc(Br)cc1")), 0)
    assert sorted(traced.symbols) == ["Br", *"CCCCCC", TEXT]
    assert sorted(g.character for g in traced.glyphs) == sorted("CF3Br")


@pytest.mark.parametrize(
    "wrong",
    [NICOTINE, "CCC(=O)Nc1cccc(O)c1", "NC(=N)Sc1cnc(F)nc1", "c1ccccc1", "CC(=O)NC1CCC(O)CC1.Cl"],
    ids=["other", "isomer", "same skeleton", "part", "salt"],
)
def test_a_wrong_label_is_not_aligned(wrong):
    views = Reader().views(drawn(PARACETAMOL).ink)
    assert align(views, *label(PARACETAMOL)) is not None
    assert align(views, *label(wrong)) is None


def test_a_turned_picture_is_traced_either_way_up():
    truth = drawn(PARACETAMOL)
    alignment = align(Reader().views(np.rot90(truth.ink).copy()), *label(PARACETAMOL))
    upright = trace(alignment, 3)
    np.testing.assert_array_equal(upright.ink, truth.ink)
    assert_is_the_truth(upright, truth)
    np.testing.assert_array_equal(trace(alignment, 0).ink, np.rot90(truth.ink))


def write_table(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("image_id", "InChI"), *rows])


def test_the_competitions_tree_is_sampled_and_not_walked(tmp_path, monkeypatch):
    rows = [(f"{number:012x}", f"label {number}") for number in range(500)]
    write_table(tmp_path / "train_labels.csv", rows)
    image_path(tmp_path, "train", rows[0][0]).parent.mkdir(parents=True)
    monkeypatch.delattr(pairs_module, "find_images")
    sample = sample_pairs(tmp_path, 20, seed=0)
    assert len(set(sample)) == 20
    assert all(p[:2] in rows and p.images == (f"train/0/0/0/{p.image_id}.png",) for p in sample)
    assert sample != sample_pairs(tmp_path, 20, seed=1)
    write_table(tmp_path / "train_labels.csv", rows[::-1])
    assert sample == sample_pairs(tmp_path, 20, seed=0)


def test_an_id_is_a_name_or_a_path(tmp_path):
    for name in ("a/1.png", "b/1.png", "b/c/2.tif"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    expected = {
        "1": ("a/1.png", "b/1.png"),
        "a/1": ("a/1.png",),
        "2": ("b/c/2.tif",),
        "2.tif": ("b/c/2.tif",),
        "3": (),
    }
    write_table(tmp_path / "labels.csv", [(name, "") for name in expected])
    assert {pair.image_id: pair.images for pair in sample_pairs(tmp_path, 9, 0)} == expected


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Twelve good pairs, one of which needs correcting, and one of each kind of fault."""
    data, rows = tmp_path_factory.mktemp("data"), []
    for number in range(12):
        smiles = "C" * number + PARACETAMOL
        Image.fromarray(~drawn(smiles).ink).save(data / f"{number}.png")
        rows.append((number, inchi_of(smiles if number else smiles.replace("(O)", "(S)"))))
    for name in ("swapped", "nonsense"):
        shutil.copy(data / "0.png", data / f"{name}.png")
    (data / "broken.png").write_text("no picture")
    rows += [(name, inchi_of(NICOTINE)) for name in ("swapped", "broken", "absent")]
    write_table(data / "labels.csv", [*rows, ("nonsense", "InChI=1S/what")])
    return data


def align_all(data, path, **options):
    options = {"workers": 1, "allow_missing": True} | options
    return align_pairs(data, sample_pairs(data, 99, 0), path, SHIPPED, **options)


@pytest.fixture(scope="module")
def aligned(data, tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / alignments_file.ALIGNMENTS
    return path, align_all(data, path)


def test_every_pair_is_accounted_for(aligned):
    _, tally = aligned
    counts = "11 right already, 1 corrected, 1 not aligned, 2 unreadable, 1 bad label"
    assert str(tally) == f"16 pairs: {counts}"
    assert sorted(f.split(":")[0] for f in tally.faults) == ["absent", "broken", "nonsense"]


def test_aligning_goes_on_from_a_line_cut_short(data, aligned, tmp_path, monkeypatch):
    whole, tally = aligned
    lines, path = whole.read_bytes().splitlines(keepends=True), tmp_path / "cut.jsonl"
    path.write_bytes(b"".join(lines[:-1])[:-20])
    attempts, attempt = [], alignments_file._attempt
    monkeypatch.setattr(
        alignments_file, "_attempt", lambda *given: attempts.append(1) or attempt(*given)
    )
    assert align_all(data, path, retry=False) == tally
    assert (len(attempts), path.read_bytes()) == (2, whole.read_bytes())


def test_missing_images_stop_the_alignment_and_are_tried_again(data, aligned, tmp_path):
    data, path = shutil.copytree(data, tmp_path / "data"), Path(shutil.copy(aligned[0], tmp_path))
    pairs = sample_pairs(data, 99, 0)
    for alignments in (path, tmp_path / "new.jsonl"):
        with pytest.raises(ValueError, match=r"more than 1% of the 16 images.*--allow-missing"):
            align_pairs(data, pairs, alignments, SHIPPED, workers=1)
    for name in ("absent", "broken"):
        Image.fromarray(~drawn(NICOTINE).ink).save(data / f"{name}.png")
    tally = align_all(data, path, allow_missing=False)
    assert (tally.aligned, tally.counts[Outcome.UNREADABLE]) == (14, 0)
    assert [r["image_id"] for _, r in read_alignments(path)] == [pair.image_id for pair in pairs]


def test_other_pairs_or_a_newer_format_are_refused(data, aligned, monkeypatch):
    with pytest.raises(ValueError, match=r"other settings \(pairs\)"):
        align_pairs(data, [LabelledImage("0", "", ())], aligned[0], SHIPPED)
    monkeypatch.setattr(alignments_file, "FORMAT", replace(alignments_file.FORMAT, version=0))
    with pytest.raises(ValueError, match="newer molxlate"):
        align_pairs(data, sample_pairs(data, 99, 0), aligned[0], SHIPPED)


def test_a_batch_is_part_aligned_and_part_synthetic(data, aligned, tmp_path):
    (tmp_path / "list.smi").write_text("FC(F)(F)c1ccccc1\n")
    synthetic = Examples.of(tmp_path / "list.smi", 2)
    batch = MixedExamples(data, aligned[0], 3, synthetic)(5)
    assert (batch["atoms"][:3, :, 0] == words.SYMBOLS.index("N")).any()
    for name, array in synthetic(5).items():
        assert batch[name].dtype == array.dtype
        np.testing.assert_array_equal(batch[name][3:], array)


def test_held_out_pairs_are_never_shown(data, aligned, tmp_path):
    (tmp_path / "list.smi").write_text("CCO\n")
    synthetic, shown = Examples.of(tmp_path / "list.smi", 1), []
    vary = lambda drawing, _: shown.append(drawing.truth()["points"]) or drawing  # noqa: E731
    MixedExamples(data, aligned[0], 40, synthetic, vary, held_out=12)(0)
    records = [record for _, record in read_alignments(aligned[0])][12:]
    assert all(
        points in [r["drawing"]["points"] for r in records if "drawing" in r] for points in shown
    )


def test_the_confidence_is_refitted_on_held_out_pairs(data, aligned, tmp_path):
    run = shutil.copytree(SHIPPED, tmp_path / "run")
    shutil.copy(aligned[0], run)
    said = refit_confidence(run, data, sample_pairs(data, 99, 0), workers=1)
    assert said.startswith("11 of 13 held-out pairs")
    ours, shipped = ConfidenceModel.load(run), ConfidenceModel.load(SHIPPED)
    assert ours.structure == shipped.structure
    assert ours.right["bias"] < shipped.right["bias"]  # two clear drawings belie their labels


def test_an_image_that_changed_after_alignment_is_named(aligned, tmp_path):
    offset, record = next(
        r for r in read_alignments(aligned[0]) if r[1]["outcome"] is Outcome.RIGHT
    )
    examples = MixedExamples(tmp_path, aligned[0], 1, None)
    with pytest.raises(ValueError, match="can no longer be read"):
        examples.drawing(offset)
    Image.fromarray(~drawn("CO").ink).save(tmp_path / record["image"])
    with pytest.raises(ValueError, match="has changed"):
        examples.drawing(offset)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("finetune . run", "labels.csv or train_labels.csv"),
        ("finetune DATA run --limit 3 --seed 2", "could be aligned, and 10 are needed"),
        ("finetune DATA run --start .", "holds no weights.npz"),
        ("finetune DATA DATA", "is not a run"),
        ("finetune DATA trained", "a run of another kind"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(command, cause, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("trained").mkdir()
    Path("trained/checkpoint.npz").touch()
    result = CliRunner().invoke(app, [str(data) if w == "DATA" else w for w in command.split()])
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert cause in result.stderr
    assert not list(Path().glob("run/*"))


def test_it_trains_on_from_the_shipped_weights(data, aligned, tmp_path):
    shutil.copy(aligned[0], tmp_path)
    summary = finetune_reader(
        data, tmp_path, steps=2, batch_size=2, export=False, allow_missing=True
    )
    assert (summary.step, summary.pairs) == (2, aligned[1])
    ours, shipped = (checkpoint.load(f / "weights.npz")[1]["model"] for f in (tmp_path, SHIPPED))
    assert 0 < max(np.abs(a - b).max() for a, b in zip(ours, shipped, strict=True)) < 0.01
    networks = load_weights(Networks(), tmp_path), load_weights(Networks(), SHIPPED)
    for kept, statistic in zip(*(n.non_trainable_weights for n in networks), strict=True):
        np.testing.assert_array_equal(kept.numpy(), statistic.numpy())
    assert len((tmp_path / "molecules.smi").read_text().split()) == 13
