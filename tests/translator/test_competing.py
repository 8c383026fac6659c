"""Warm starts, the SMILES target, folds and mixtures."""

import shutil
from contextlib import closing
from itertools import islice

import numpy as np
import pytest
from rdkit import Chem
from typer.testing import CliRunner

import molxlate_utils as mx
from molxlate.cli.main import app
from molxlate.nn.backend import ops
from molxlate.translator.data.examples import Fold
from molxlate.translator.data.labels import Labels
from molxlate.translator.data.mixture import Mixture, shares_of
from molxlate.translator.data.records import Records
from molxlate.translator.tokens import SMILES_VOCABULARY, VOCABULARY
from molxlate.translator.train import training_set


def labels_in(batches, count):
    with closing(batches):
        return [list(map(VOCABULARY.decode, batch["tokens"])) for batch in islice(batches, count)]


@pytest.fixture(scope="module")
def others(trained, tmp_path_factory):
    """Records of the same size, of two other molecules."""
    root = tmp_path_factory.mktemp("others")
    (root / "list.smi").write_text("CCCCCC(C)(C)Br\nCCI")
    mx.synth(root / "list.smi", root / "data")
    size = Records(trained.records).image_size
    return mx.preprocess(root / "data", root / "records", validation=0, size=size).records


def test_added_layers_and_blocks_begin_by_changing_nothing(trained):
    same = mx.make_config(start_from=trained.run)
    grown = same.but(convolutions=2, serial_blocks=3, encoder_layers=2, positions="learned")
    first, second = (mx.build_network(trained.records, config) for config in (same, grown))
    batch = mx.first_batch(trained.records, first)
    assert float(first(batch)["accuracy"]) == 1
    assert float(second(batch)["loss"]) == pytest.approx(float(first(batch)["loss"]), abs=1e-5)
    assert (same.rate, same.width) == (trained.config.rate / 4, trained.config.width)
    with pytest.raises(ValueError, match="another value of width"):
        mx.build_network(trained.records, same.but(width=32))
    with pytest.raises(ValueError, match="another value of weights"):
        mx.build_network(trained.records, same.but(weights="my-reader"))


def test_a_fold_does_not_start_from_weights_that_were_trained_on_it(trained, others, tmp_path):
    config = mx.make_config(start_from=trained.run, folds=2, fold=1)
    with pytest.raises(ValueError, match="not trained with fold 1 of 2 held out"):
        mx.build_network(trained.records, config)
    mx.train_translator(others, tmp_path, config.but(steps=1, refiner_steps=0, validation_size=0))
    config = config.but(start_from=tmp_path)
    assert mx.build_network(others, config).config.fold == 1
    with pytest.raises(ValueError, match="not trained with fold 0 of 2 held out"):
        mx.build_network(others, config.but(fold=0))


def test_a_warm_start_at_another_size_learns_to_write_smiles(trained, tmp_path):
    records, run = tmp_path / "records", tmp_path / "run"
    mx.preprocess(trained.data, records, validation=0, size=(128, 160))
    start = shutil.copytree(trained.run, tmp_path / "start")
    arguments = ["train", records, run, "--start-from", start, "--steps", 120]
    arguments += ["--set", "target=smiles", "--set", "refiner_steps=0", "--set", "rate=0.004"]
    result = CliRunner().invoke(app, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    start.rename(tmp_path / "gone")
    assert "already finished" in CliRunner().invoke(app, list(map(str, arguments))).output
    translator = mx.Translator(run, batch_size=8)
    assert translator.sizes == ((128, 160),)
    readings = mx.read_many(trained.images, model=translator, min_confidence=0)
    assert [reading.inchi for reading in readings] == trained.inchis
    right, wrong, invalid = translator.score(trained.images[0], [*trained.inchis[:2], "InChI=1S/?"])
    assert right > 0.5 > wrong > invalid == 0
    with pytest.raises(ValueError, match="the same target"):
        mx.Translator(run, trained.run)


@pytest.mark.parametrize(
    "smiles", ["C[C@@H](N)/C=C\\c1cc[nH]c1", "[13CH3][Sn](C)(C)Cl.[Na+]", "C%10CCSc1ccccc1%10"]
)
def test_any_smiles_is_spelt_without_loss(smiles):
    assert SMILES_VOCABULARY.decode(SMILES_VOCABULARY.encode(smiles)) == smiles


def test_a_label_that_has_no_smiles_counts_for_nothing(trained):
    labels = Labels(Records(trained.records), "smiles")
    tokens = np.zeros((2, labels.longest), np.int32)
    for row, inchi in zip(tokens, [trained.inchis[0], "InChI=1S/C2H6O/c1-9"], strict=True):
        row[: len(VOCABULARY.encode(inchi))] = VOCABULARY.encode(inchi)
    with pytest.warns(UserWarning, match="passed over"):
        good, bad = labels.converted(tokens)
    assert Chem.MolToInchi(Chem.MolFromSmiles(labels.vocabulary.decode(good))) == trained.inchis[0]
    assert not ops.any(bad)


def test_each_image_is_held_out_of_exactly_one_fold(trained):
    held_out = []
    for number in range(3):
        records = Records(trained.records, Fold(3, number))
        own = [example.inchi for example in records.examples("validation")]
        count = records.count("train")
        epoch = labels_in(records.batches(1, batch_size=count, seed=0, augment=False), 1)[0]
        assert len(own) == records.count("validation")
        assert sorted([*own, *epoch]) == sorted(trained.inchis)
        held_out += own
    assert sorted(held_out) == sorted(trained.inchis)


@pytest.mark.parametrize("augment", [False, True], ids=["cached features", "images"])
def test_a_mixture_gives_each_source_its_share_and_goes_on_from_any_step(
    trained, others, tmp_path, augment
):
    network = mx.build_network(trained.records, trained.config.but(augment=augment), {others: 3})
    source = Mixture(Records(trained.records), {others: 3})
    data = training_set.TrainingSet(network, source, Labels(source, "inchi"), tmp_path, len)
    batches = labels_in(data.batches(0), 4)
    assert [sum(label in trained.inchis for label in batch) for batch in batches] == [2] * 4
    assert len({label for batch in batches for label in batch}) == 8 + 2
    assert labels_in(data.batches(3), 1) == batches[3:]


@pytest.mark.filterwarnings("error:labels that RDKit")
@pytest.mark.parametrize("target", ["inchi", "smiles"])
@pytest.mark.parametrize("other", ["records", "data/train_labels.csv"])
def test_what_is_mixed_in_does_not_teach_the_held_out_labels(trained, tmp_path, other, target):
    mix = {trained.root / other: 3}
    source = Mixture(Records(trained.records, Fold(2, 0)), mix)
    network = mx.build_network(trained.records, trained.config.but(target=target), mix)
    labels = Labels(source, target)
    with closing(training_set.TrainingSet(network, source, labels, tmp_path, len).batches(0)) as it:
        texts = {labels.vocabulary.decode(row) for b in islice(it, 4) for row in b["tokens"]}
    assert "" in texts
    taught = {
        t if target == "inchi" else Chem.MolToInchi(Chem.MolFromSmiles(t)) for t in texts - {""}
    }
    assert taught == set(trained.inchis) - {e.inchi for e in source.examples("validation")}


def test_a_fold_also_holds_out_the_labels_of_the_validation_split(trained, tmp_path):
    records = mx.preprocess(trained.data, tmp_path / "records", validation=0.5).records
    split, fold = (
        {example.inchi for example in Records(records, fold).examples("validation")}
        for fold in (None, Fold(2, 0))
    )
    assert split - fold
    assert Records(records, Fold(2, 0)).held_out_labels() == split | fold


@pytest.mark.parametrize(
    ("weights", "shares"), [([1], [8]), ([1, 1, 2], [2, 2, 4]), ([1, 0.001], [7, 1])]
)
def test_no_source_is_rounded_away(weights, shares):
    assert shares_of(8, weights) == shares


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--mix", "OTHERS=1"], "mix): give the same ones"),
        (["--set", "folds=2"], "other settings (records)"),
        (["--mix", "OTHERS"], "--mix takes PATH=WEIGHT"),
        (["--mix", "OTHERS=0"], "must be more than 0"),
        (["--set", "fold=1"], "folds must be at least 2"),
        (["--start-from", "builtin:translator"], "has begun, and not from builtin:translator"),
    ],
)
def test_a_mistake_or_other_data_for_a_run_is_named(trained, others, tmp_path, more, message):
    arguments = ["train", trained.records, tmp_path / "run", "--resume-from", trained.run]
    arguments += ["--preset", "tiny", "--set", "batch_size=8", "--set", "decoder_layers=1", *more]
    result = CliRunner().invoke(app, [str(a).replace("OTHERS", str(others)) for a in arguments])
    assert result.exit_code == 2
    assert message in result.output


def test_a_refiner_learns_from_held_out_images_that_nothing_is_scored_on(
    trained, tmp_path, monkeypatch
):
    monkeypatch.setattr(training_set, "FEWEST_SPARE", 2)
    source = Mixture(Records(trained.records, Fold(2, 0)), {})
    network = mx.build_network(trained.records, trained.config.but(validation_size=1, reserved=2))
    data = training_set.TrainingSet(network, source, Labels(source, "inchi"), tmp_path, len)
    held_out = [example.inchi for example in source.examples("validation")]
    assert set(labels_in(data.unseen_batches(0), 1)[0]) == set(held_out[2:])


def test_a_last_leg_finishes_a_long_schedule_cold(trained, tmp_path):
    config = trained.config.but(steps=10**6, warmup_steps=1, refiner_steps=0, accumulate=2)
    run = tmp_path / "run"
    assert not mx.train_translator(trained.records, run, config, minutes=1e-4).finished
    summary = mx.train_translator(trained.records, run, config, minutes=0.1, last_leg=True)
    assert summary.finished
    assert mx.train_translator(trained.records, run, config, minutes=1, last_leg=True) == summary
