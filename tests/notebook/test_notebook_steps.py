"""Choices that a small run of the notebooks never meets."""

from dataclasses import asdict, replace
from pathlib import Path

import pytest

from molxlate.api.trial import Trial
from molxlate.chem.scores import is_valid
from molxlate.core.platforms import COMPETITION
from molxlate.nn import checkpoint, devices
from molxlate.notebook import runs, small_ablation, submission
from molxlate.notebook.molecules import example_drugs, example_molecules
from molxlate.notebook.records import training_data
from molxlate.notebook.trials import choose_model
from molxlate.notebook.workspace import EXAMPLE, LARGE, Workspace
from molxlate.results.reading import Reading
from molxlate.synth.molecules import parse, standard_inchi
from molxlate.translator.data.manifest import RecordsManifest, Shard
from molxlate.translator.data.splits import list_images
from molxlate.translator.folder import FORMAT
from molxlate.translator.preparation import LATEST
from molxlate.translator.translator import Translator

WATER = "InChI=1S/H2O/h1H2"


@pytest.fixture
def work(monkeypatch, tmp_path):
    """On Kaggle, with a table as long as a real job's."""
    data = tmp_path / "input" / COMPETITION
    (data / "train").mkdir(parents=True)
    rows = (f"a{number:011x},{WATER}\n" for number in range(LARGE))
    (data / "train_labels.csv").write_text("image_id,InChI\n" + "".join(rows))
    monkeypatch.setenv("MOLXLATE_KAGGLE_ROOT", str(tmp_path))
    return Workspace()


@pytest.mark.parametrize(("listed", "count"), [(example_molecules, 320), (example_drugs, 400)])
def test_the_example_molecules_all_differ(listed, count):
    inchis = {standard_inchi(parse(smiles)) for smiles in listed()}
    assert len(inchis) == count
    assert all(map(is_valid, inchis))


def test_a_real_job_stops_on_a_cpu_unless_told_not_to(work, monkeypatch, capsys):
    monkeypatch.setattr(devices, "accelerator", lambda: "cpu")
    with pytest.raises(ValueError, match="wants a TPU or GPU, but started on"):
        runs.check_devices(work)
    assert "Devices: " in capsys.readouterr().out
    runs.check_devices(work, "any")
    assert runs.suited_config(work).start_from == "builtin:translator"


def test_a_real_job_on_a_tpu_trains_base_within_the_limit(work, monkeypatch):
    monkeypatch.setattr(devices, "accelerator", lambda: "tpu")
    monkeypatch.setattr(devices, "device_count", lambda: 8)
    runs.check_devices(work)
    assert runs.suited_config(work) == runs.make_config("base")
    assert 400 < work.minutes_left < 500


@pytest.mark.parametrize("preset", [None, "base"])
def test_a_run_from_eight_devices_goes_on_with_one_in_the_same_batches(work, monkeypatch, preset):
    monkeypatch.setattr(devices, "accelerator", lambda: "tpu")
    monkeypatch.setattr(devices, "device_count", lambda: 8)
    begun = runs.suited_config(work, preset, batch_size=512)
    assert begun.accumulate == 2
    (run := work.output / "translator").mkdir(parents=True)
    checkpoint.save(run / "checkpoint.npz", {"step": 5})
    FORMAT.write(run / "translator.json", {"config": asdict(begun)})
    monkeypatch.setattr(devices, "device_count", lambda: 1)
    assert runs.suited_config(work, preset) == begun.but(accumulate=16)


def test_the_furthest_run_is_found_and_one_on_drawn_data_is_not(work, tmp_path):
    steps = {"working": 5, "input/notebooks/me/train": 9, f"input/other/{EXAMPLE}": 50}
    steps["input/other/drawn-example"] = 60
    for place, step in steps.items():
        (tmp_path / place / "translator").mkdir(parents=True)
        checkpoint.save(tmp_path / place / "translator" / "checkpoint.npz", {"step": step})
    assert runs.furthest_run(work, "translator") == tmp_path / "input/notebooks/me/train/translator"


def test_unfinished_records_and_those_of_other_data_are_refused(work, tmp_path):
    folder = tmp_path / "input" / "preprocess" / "records"
    tables = list_images(work.data, 0.01, None).digest
    manifest = RecordsManifest({"validation": 0.01, "limit": None, "tables": tables}, (32, 32), ())
    manifest.write(folder)
    with pytest.raises(ValueError, match="is unfinished"):
        training_data(work)
    manifest.finished = True
    manifest.write(folder)
    assert training_data(work) == folder
    (work.data / "train_labels.csv").write_text(f"image_id,InChI\nabc,{WATER}\n")
    with pytest.raises(ValueError, match="made from other data"):
        training_data(work)


def test_a_branch_of_the_users_run_keeps_the_split_that_it_was_trained_with(work, monkeypatch):
    samples = []
    monkeypatch.setattr(devices, "accelerator", lambda: "cpu")
    monkeypatch.setattr(small_ablation, "training_data", lambda _, sample: samples.append(sample))
    monkeypatch.setattr(small_ablation, "ablate", lambda *_, **__: None)
    (run := work.output / "translator").mkdir(parents=True)
    FORMAT.write(run / "translator.json", {"config": asdict(runs.make_config("tiny"))})
    for changes in ({}, {"start_from": run}):
        small_ablation.miniature_study(work, "study", {"convolutions": [1]}, [0], **changes)
    assert samples == [True, False]


def test_a_trunk_of_the_users_own_is_not_lost_to_a_warm_start(work, monkeypatch):
    monkeypatch.setattr(devices, "accelerator", lambda: "cpu")
    assert runs.suited_config(work, weights="mine") == runs.make_config("small", weights="mine")


def test_held_out_samples_are_apart_from_the_others(work):
    held_out = work.samples(LARGE, held_out=True)
    assert 50 < len(held_out) < 150
    assert set(held_out).isdisjoint(work.samples(LARGE))
    assert work.samples(LARGE, held_out=True, but={Path(held_out[0].path).stem}) == held_out[1:]


@pytest.mark.parametrize(("mended", "best"), [(0, "reader"), (1, "reader"), (15, "both")])
def test_the_reader_is_displaced_only_beyond_the_noise(mended, best):
    def trial(wrong):
        return Trial([Reading()] * wrong + [Reading(WATER)] * (100 - wrong), [WATER] * 100)

    trials = {"reader": trial(20), "translator": trial(90), "both": trial(20 - mended)}
    assert choose_model("best", trials) == best
    assert choose_model("translator", trials) == "translator"
    with pytest.raises(ValueError, match="one of best, reader, translator, both"):
        choose_model("tuned reader", trials)


@pytest.mark.parametrize(("later", "is_used"), [(0, True), (1, False)])
def test_a_submission_takes_only_records_that_were_prepared_as_its_translator_needs(
    work, monkeypatch, tmp_path, later, is_used
):
    shard = Shard("test", 0, 1, 0, "", [], 0, 0)
    RecordsManifest({"limit": None}, (64, 64), (), LATEST, [shard], finished=True).write(tmp_path)
    translator = Translator.__new__(Translator)
    translator.sizes = ((64, 64),)
    translator.preparation = replace(LATEST, refines=LATEST.base_version + later)
    monkeypatch.setattr(submission, "find_records", lambda _: tmp_path)
    monkeypatch.setattr(submission, "submit", lambda *_, records, **__: records)
    assert submission.submit_in_time(work, translator) == (tmp_path if is_used else None)
