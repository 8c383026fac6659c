import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from molxlate.ablation import measurements, metrics, runner
from molxlate.ablation.comparison import compare, findings, read_positions, read_results
from molxlate.ablation.design import MAIN_STUDY, Study
from molxlate.ablation.intervals import margin
from molxlate.nn import checkpoint
from molxlate.synth.dataset import synth
from molxlate.translator.config import PRESETS
from molxlate.translator.data.preprocess import preprocess
from molxlate.translator.networks.build import load_network
from molxlate.translator.parts import register
from molxlate.translator.preparation import PREPARATIONS
from molxlate.translator.train.run import train_translator

BASE = PRESETS["tiny"].but(steps=3, width=8, heads=2, decoder_layers=1, batch_size=2, encoder="t2t")


def test_the_main_ablations_runs_differ_in_one_thing_each():
    design = Study.load(MAIN_STUDY / "study.yml")
    runs = {arm.run: arm.config for arm in design.arms()}
    assert len(design.arms()) == len(read_results(MAIN_STUDY))
    for arm in design.arms():
        base = vars(runs[f"base-seed{arm.seed}"])
        changed = {name for name, value in vars(arm.config).items() if value != base[name]}
        assert changed <= {arm.factor, "refiner_steps"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("factors: {convolution: [1]}", "did you mean convolutions"),
        ("factor: {heads: [1]}", "did you mean factors"),
        ("factors: {steps: [1, 2]}", "steps cannot be a factor"),
        ("factors: {heads: 2}", "heads must be a list"),
        ("factors: {heads: [3]}", "divide by 4 and by the 3 heads"),
        ("factors: {search: [refiner]}", "needs refiner_steps"),
        ("factors: {search: [beams]}", "one of greedy, beam, refiner"),
        ("base: {preset: tiny}", "needs a factor"),
        ("factors: [heads]", "indented"),
        ("base: {start_from: 'builtin:translator'}\nfactors: {heads: [1]}", "another's weights"),
    ],
)
def test_a_mistake_in_an_ablation_is_found_before_any_training(tmp_path, text, message):
    (tmp_path / "study.yml").write_text(text)
    with pytest.raises(ValueError, match=message):
        Study.load(tmp_path / "study.yml")


def test_only_first_mistakes_count():
    counts = metrics.first_mistakes([[5, 6, 2], [5, 7, 7, 7], [2]], [[5, 6, 2]] * 3)
    assert counts == {"reached": [3, 2, 1], "wrong": [1, 1, 0]}


def test_a_difference_is_compared_with_its_spread_over_seeds():
    exact = {"0": [0.5, 0.6, 0.7], "1": [0.52, 0.62, 0.721], "2": [0.7, 0.5, 0.9]}
    costs = dict.fromkeys(
        ["parameters", "training_seconds", "images_per_second", "decoded_per_second"], 1
    )
    results = pd.DataFrame(
        {"factor": "f", "value": value, "seed": seed, "baseline": value == "0", "exact": score}
        | {"distance": 1 - score, **costs}
        for value, scores in exact.items()
        for seed, score in enumerate(scores)
    )
    assert compare(results)["exact_margin"][0] == pytest.approx(4.303 * 0.1 / 3**0.5, rel=1e-3)
    steady, noisy = findings(results)
    assert "+2.0 ± 0.1 points, distance -0.02 ± 0.00; better" in steady
    assert "+10.0 ± 43.0 points, distance -0.10 ± 0.43; not settled" in noisy
    assert "one seed cannot tell" in findings(results[results["seed"] == 0])[0]
    swapped = results[results["value"] != "2"].assign(baseline=lambda rows: ~rows["baseline"])
    assert findings(swapped)[0].endswith("; worse.")
    same = results.assign(exact=0.5, distance=results["seed"] + 1)
    assert findings(same)[0].endswith("; no gain that would matter.")


@pytest.mark.parametrize("spreads", [(0, 0, 1), (0.1, 0, 1), (0, 1, 0.3), (0.1, 1, 1)])
def test_an_interval_over_seeds_and_images_holds_the_truth_95_times_in_100(spreads):
    rng, shapes = np.random.default_rng(0), [(3, 1), (1, 200), (3, 200)]
    tables = (
        sum(rng.normal(0, spread, shape) for spread, shape in zip(spreads, shapes, strict=True))
        for _ in range(600)
    )
    errors, margins = np.transpose([(abs(table.mean()), margin(table)) for table in tables])
    assert np.mean(errors < margins) > 0.93
    assert np.median(margins) < 2.5 * np.quantile(errors, 0.95)


def test_branches_with_a_registered_mask_are_scored_by_image_and_on_other_drawings(tmp_path):
    @register
    def blind(length):
        return np.eye(length)

    (tmp_path / "list.smi").write_text("\n".join("C" * n + e for n in (1, 2, 3) for e in "NOS"))
    data, records, folder = (tmp_path / name for name in ("data", "records", "study"))
    synth(tmp_path / "list.smi", data)
    held_out = preprocess(data, records, validation=0.4).validation
    train_translator(records, tmp_path / "start", BASE.but(validation_size=0))
    design = Study(BASE.but(start_from=tmp_path / "start", rate=1e-9), {"mask": [blind]}, [0])
    assert runner.ablate(records, folder, design, drawings=data, workers=2).finished

    results = read_results(folder)
    assert results["value"].tolist() == ["causal_mask", "blind"]
    assert list(map(len, results["distances"])) == [held_out] * 2
    assert results["drawings_distances"].map(np.mean).tolist() == pytest.approx(
        results["drawings_distance"], abs=1e-3
    )
    assert "On the drawings" in findings(results)[0]
    start, branch = (
        load_network(run)[0] for run in (tmp_path / "start", folder / "runs/mask-blind-seed0")
    )
    assert np.allclose(start.encoder.project.kernel, branch.encoder.project.kernel)
    assert not branch.decoder.mask[0, 0, 1, 0]

    @register
    def blind(length):
        return np.tri(length)

    with pytest.raises(ValueError, match="the code of blind"):
        runner.ablate(records, folder, Study(design.base, {"mask": [blind]}, [0]))


def test_an_ablation_stops_goes_on_elsewhere_and_grows(tmp_path, monkeypatch):
    (tmp_path / "list.smi").write_text("\n".join("C" * n + e for n in (1, 2, 3) for e in "NOS"))
    synth(tmp_path / "list.smi", tmp_path / "data")
    records, first, second = (tmp_path / name for name in ("records", "first", "second"))
    preprocess(tmp_path / "data", records, validation=0.4)
    design = Study(BASE, {"search": ["greedy"]}, seeds=[4])

    assert not runner.ablate(records, first, design, minutes=1e-9).finished
    assert not (first / "results.csv").exists()
    assert runner.ablate(records, first, design).finished
    before = {path: path.stat().st_mtime_ns for path in first.rglob("*")}

    wider = Study(BASE, {"serial_blocks": [2], "search": ["greedy"]}, seeds=[4])
    assert runner.ablate(records, second, wider, resume_from=first).rows == 3
    assert before == {path: path.stat().st_mtime_ns for path in first.rglob("*")}
    assert checkpoint.load_header(second / "runs/serial_blocks-2-seed4/best.npz")["step"] == 3
    results, positions = read_results(second), read_positions(second)
    assert results[["value", "baseline"]].to_numpy().tolist() == [
        ["1", True],
        ["2", False],
        ["greedy", True],
    ]
    assert results["parameters"][1] > results["parameters"][0]
    assert results["training_seconds"][0] == read_results(first)["training_seconds"][0]
    assert set(positions[positions["value"] == "2"]["block"]) == {0, 1}

    with pytest.raises(ValueError, match=r"other settings \(steps\)"):
        runner.ablate(records, second, Study(BASE.but(steps=4), {"heads": [1]}))
    (second / "ablation.json").unlink()
    with pytest.raises(ValueError, match="no ablation's"):
        runner.ablate(records, second, wider)


def test_no_run_begins_on_another_shipped_reader_than_the_earlier_runs_had(tmp_path, monkeypatch):
    source = SimpleNamespace(preparation=PREPARATIONS[1], identity=dict)
    design, on_reader = Study(BASE, {"heads": [1]}), BASE.but(encoder="reader")

    def opened():
        return measurements.Measurements(tmp_path, None, design, source)

    opened().require_same_trunk([on_reader])
    for name in ("spotter.onnx", "linker.onnx"):
        (tmp_path / name).write_text("retrained")
    monkeypatch.setattr(measurements, "SHIPPED", tmp_path)
    opened().require_same_trunk([BASE, on_reader.but(weights="mine")])
    with pytest.raises(ValueError, match=r"other settings \(shipped reader\)"):
        opened().require_same_trunk([on_reader])

    stored = json.loads((tmp_path / "ablation.json").read_text())
    del stored["shipped reader"], stored["terms"]["preparation"]  # as 0.1.0 wrote it
    (tmp_path / "ablation.json").write_text(json.dumps(stored))
    with pytest.raises(ValueError, match="shipped reader"):
        opened().require_same_trunk([on_reader])
    monkeypatch.setattr(measurements, "SHIPPED", PREPARATIONS[1].folder)
    opened().require_same_trunk([on_reader])
