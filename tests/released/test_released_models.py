"""The translators, ablations and studies that 0.1.0 trained answer alike, and go on training."""

import pytest
import released_runs as runs

import molxlate_utils as mx


@pytest.mark.parametrize("run", ["efficientnet", "reader-trunk"])
def test_a_translator_reads_the_same_and_goes_on(released, run):
    expected = released(run)
    model = runs.translator(run, beams=1)
    assert runs.readings(model) == runs.about(expected["readings"])
    assert runs.log_scores(model) == runs.about(expected["scores"])
    assert mx.train_translator("records", run, runs.translator_config(run)).finished
    assert runs.log_scores(runs.translator(run)) == runs.about(expected["trained"])


def test_a_refiner_reads_the_same(released):
    expected = released("efficientnet")["refined"]
    assert runs.readings(runs.translator("refined", refine=True)) == runs.about(expected)


def test_the_other_trunk_and_decoder_blocks_score_the_same(released):
    expected = released("t2t")
    assert runs.log_scores(runs.translator("t2t")) == runs.about(expected)


def test_an_ablation_keeps_its_rows_until_it_gains_one_and_then_scores_all_alike(released):
    expected = released("ablation")
    measured = mx.read_results("ablation").iloc[0].to_dict()
    assert runs.ablate({"convolutions": [0]}).finished
    assert mx.read_results("ablation").iloc[0].to_dict() == measured  # with its timings
    assert runs.ablate(runs.ABLATED).finished
    results = mx.read_results("ablation")
    assert results["training_seconds"][0] == measured["training_seconds"]  # not trained again
    assert results["parameters"].tolist() == [parameters for parameters, _ in expected]
    # Both runs write nothing. That is scored as `submit`'s fallback InChI, and was as empty text.
    assert measured["distance"] == expected[0][1]
    assert results["distance"].tolist() == [73.5, 73.5]


@pytest.mark.parametrize("run", ["embed", "match", "ask", "ask-drawings"])
def test_a_study_answers_the_same_and_goes_on(released, run):
    expected = released(run)
    assert runs.study_answers(run) == runs.about(expected["stored"])
    assert runs.train_study(run).finished
    assert runs.study_answers(run) == runs.about(expected["trained"])
