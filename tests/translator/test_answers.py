import math
import os

import pytest

from molxlate.core.errors import CodedWarning
from molxlate.parallel.isolation import Isolated
from molxlate.results.reading import LOW_CONFIDENCE, Candidate, Kind, Reading
from molxlate.translator.answers import Hypothesis, answers
from molxlate.translator.reranker import reranked

ETHANOL, ETHER = "InChI=1S/C2H6O/c1-2-3/h3H,2H2,1H3", "InChI=1S/C2H6O/c1-3-2/h1-2H3"
MISORDERED, BROKEN = "InChI=1S/C2H6O/c1-2-3/h1H3,3H,2H2", "InChI=1S/C2H6O/c1-2-9"
PARSER = Isolated(1)


def answer(texts, **options):
    return answers([texts], PARSER, **options)[0]


def text(inchi, probability, is_finished=True):
    return Hypothesis(inchi, math.log(probability), is_finished)


def test_the_best_valid_beam_is_taken_and_its_low_confidence_is_shown():
    reading = answer([text(BROKEN, 0.6), text(ETHER, 0.3), text(ETHANOL, 0.1)])
    assert (reading.inchi, reading.smiles, reading.warning) == (ETHER, "COC", LOW_CONFIDENCE.text)
    assert [c.confidence for c in reading.candidates] == pytest.approx([0.3, 0.1])


def test_another_spelling_is_normalised_and_adds_to_the_same_molecule():
    reading = answer([text(ETHER, 0.4), text(MISORDERED, 0.3), text(ETHANOL, 0.25)])
    assert (reading.inchi, reading.confidence) == (ETHANOL, pytest.approx(0.55))


def test_a_text_that_crashes_the_parser_costs_only_itself(monkeypatch):
    crashing = lambda text, **_: os._exit(1) if text == ETHANOL else (text, "COC")  # noqa: E731
    monkeypatch.setattr("molxlate.translator.answers.normalised", crashing)
    assert answer([text(ETHANOL, 0.6), text(ETHER, 0.3)]).inchi == ETHER


def test_beams_that_spell_one_text_in_other_tokens_add_up():
    reading = answer([text(ETHANOL, 0.9), text(ETHER, 0.01), text(ETHANOL, 0.001)])
    assert (reading.inchi, reading.confidence) == (ETHANOL, pytest.approx(0.901))


def test_a_text_that_is_given_twice_counts_once():
    assert answer([text(ETHER, 0.4)] * 2).confidence == pytest.approx(0.4)


def test_without_a_valid_text_only_the_competition_gets_an_answer():
    assert answer([text(BROKEN, 0.9)]) == Reading(
        kind=Kind.INVALID, error="the translator wrote no valid InChI"
    )
    assert answer([text(BROKEN, 0.9)], competition=True).inchi == BROKEN
    assert answer([text("InChI=1S/", 0.9)], competition=True).inchi == ""
    assert answer([text("C2", 0.9)], competition=True).inchi == ""


def test_a_text_that_was_cut_off_is_no_answer_even_if_it_parses():
    assert "longer than" in answer([text(ETHANOL, 0.9, is_finished=False)]).error


def test_reranking_keeps_the_drawings_atoms_only_with_its_molecule():
    candidates = Candidate(ETHANOL, "CCO", 0.45), Candidate(ETHER, "COC", 0.45)
    first = Reading(
        ETHANOL, "CCO", "as drawn", 0.45, atoms=("C",), candidates=candidates, path="a.png",
        warnings=(CodedWarning("stray-ink", "stray ink"), LOW_CONFIDENCE),
    )  # fmt: skip
    agreed, changed = reranked(first, [0.9, 0]), reranked(first, [0, 0.9])
    assert (agreed.molfile, agreed.atoms, agreed.warning) == ("as drawn", ("C",), "stray ink")
    assert (changed.inchi, changed.atoms, changed.path) == (ETHER, (), "a.png")
    assert sum(c.confidence for c in changed.candidates) == pytest.approx(0.9)
    assert reranked(first, [1e-9, 1e-5]).confidence == pytest.approx(0.45, abs=0.01)


def test_a_translator_that_scores_every_candidate_zero_leaves_the_readers_choice():
    candidates = Candidate(ETHANOL, "CCO", 0.5), Candidate(ETHER, "COC", 0.4)
    assert reranked(Reading(ETHER, "COC", candidates=candidates), [0, 0]).inchi == ETHER


def test_a_single_enantiomers_molfile_has_the_chiral_flag():
    lactic_acid = "InChI=1S/C3H6O3/c1-2(4)3(5)6/h2,4H,1H3,(H,5,6)/t2-/m0/s1"
    counts = answer([text(lactic_acid, 0.9)]).molfile.splitlines()[3]
    assert counts[12:15] == "  1"
