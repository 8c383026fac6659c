from random import Random

import numpy as np
import pytest

from molxlate.chem.sketch import TEXT, Bond
from molxlate.reader.confidence import BIAS, ConfidenceModel
from molxlate.reader.folder import SHIPPED
from molxlate.reader.train.confidence.answers import answer_of, drawn_molecule
from molxlate.reader.train.confidence.examples import SyntheticExamples, markush_example
from molxlate.reader.train.confidence.fit import Outcome, fit, outcome, refit
from molxlate.synth.drawing import Drawing, Glyph

PRIOR = ConfidenceModel({BIAS: 9}, {BIAS: 1, "margin": 2})


def outcomes(count, bias):
    """Right with the log odds `bias + 2 * margin`."""
    rng = np.random.default_rng(0)
    return [
        Outcome({"margin": margin}, True, True, bool(rng.logistic() < bias + 2 * margin))
        for margin in rng.normal(size=count)
    ]


def test_the_fit_finds_the_true_weights():
    assert fit(outcomes(5000, 1)).right == pytest.approx(PRIOR.right, abs=0.15)


def test_a_refit_follows_many_pairs_and_is_held_back_with_few():
    assert refit(PRIOR, []) == PRIOR
    assert refit(PRIOR, outcomes(3000, -1)).right[BIAS] == pytest.approx(-1, abs=0.15)
    contrary = [each._replace(is_right=not each.is_right) for each in outcomes(20, 1)]
    assert refit(PRIOR, contrary).right["margin"] > 1.3


def test_a_refit_settles_when_sure_answers_are_all_wrong():
    wrong = [Outcome({"margin": 6}, True, True, False)] * 300
    assert 0.001 < refit(PRIOR, wrong).confidence({"margin": 6}) < 0.1


def test_a_drawing_gives_its_markush_structure():
    points = np.array([(10, 50), (50, 30), (90, 50)], float)
    glyphs = [
        Glyph(c, left, left + 10, 50) for c, left in zip("MeOR²", (-15, -5, 5, 85, 95), strict=True)
    ]
    truth = points, [TEXT, "C", TEXT], [0] * 3, [0, 2, 0], [Bond(0, 1), Bond(1, 2)]
    ink = np.zeros((99, 99), np.uint8)
    assert answer_of(drawn_molecule(Drawing(ink, 45, *truth, glyphs))) == "*COC R2"
    with pytest.raises(ValueError, match="not known"):
        drawn_molecule(Drawing(ink, 45, *truth))


def test_markush_structures_can_be_read_right():
    made = [markush_example(["CC(=O)Nc1ccc(Cl)cc1C"], (), Random(seed)) for seed in range(8)]
    assert all("*" in each.answer for each in made)
    right = [o for each in made if (o := outcome(SHIPPED, each)) and o.is_right]
    assert len(right) >= 3
    assert all(each.features["indefinite"] for each in right)


def test_a_cache_gives_the_same_examples_without_drawing(tmp_path, monkeypatch):
    (tmp_path / "list.smi").write_text("OCc1ccc(Br)cc1\n")
    cached = SyntheticExamples(tmp_path / "list.smi", cache=tmp_path / "cache")
    drawn = {n: made for n in range(6) if (made := SyntheticExamples(tmp_path / "list.smi")(n))}
    assert sum(cached(number) is not None for number in drawn) >= 4
    monkeypatch.setattr(SyntheticExamples, "_draw", None)
    for number, (ink, answer) in drawn.items():
        assert np.array_equal(cached(number).ink, ink)
        assert cached(number).answer == answer
