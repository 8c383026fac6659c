import json
from types import SimpleNamespace

import pandas as pd
import pytest

from molxlate.ablation import measurements, metrics, runner
from molxlate.ablation.comparison import compare, findings, read_positions, read_results
from molxlate.ablation.design import MAIN_STUDY, Study
from molxlate.nn import checkpoint
from molxlate.synth.dataset import synth
from molxlate.translator.config import PRESETS
from molxlate.translator.data.preprocess import preprocess
from molxlate.translator.preparation import PREPARATIONS

BASE = PRESETS["tiny"].but(steps=3, width=8, heads=2, decoder_layers=1, batch_size=2, encoder="t2t")


def test_the_main_ablation_is_fifteen_runs_that_differ_in_one_thing_each():
    design = Study.load(MAIN_STUDY / "study.yml")
    runs = {arm.run: arm.config for arm in design.arms()}
    assert len(runs) == 15
    assert len(design.arms()) == 27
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
    assert "+2.0 points ± 0.1 over 3 seeds, which is beyond" in steady
    assert "+10.0 points ± 43.0 over 3 seeds, which is within" in noisy
    assert "one seed cannot tell" in findings(results[results["seed"] == 0])[0]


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
