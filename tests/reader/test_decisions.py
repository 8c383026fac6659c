"""The rules that accept, decline and warn, on literal graphs."""

from dataclasses import replace

import cv2
import pytest

from literal_graphs import (
    BOND,
    MARGIN,
    coverage_of,
    ink_of,
    shifted,
    sketch_of,
    view_of,
    with_a_word,
)
from molxlate.chem.sketch import TEXT, Note, Sketch
from molxlate.reader.captions import Patch, find_notes, stray_patches
from molxlate.reader.confidence import BIAS, ConfidenceModel, candidates
from molxlate.reader.crop import NothingToRead
from molxlate.reader.features import features_of
from molxlate.reader.folder import SHIPPED
from molxlate.reader.pose import Pose
from molxlate.reader.rejection import reject
from molxlate.reader.vote import least_expected_distance, poses_to_try, vote
from molxlate.reader.warnings import find_warnings
from molxlate.results.reading import Kind

AMINE = "NCCc1ccc(Cl)cc1"


def codes(coverage):
    return [warning.code for warning in find_warnings(coverage, stray_patches(coverage))]


def captioned(text):
    sketch = sketch_of(AMINE)
    return coverage_of(sketch, with_a_word(ink_of(sketch)), text=text)


def features(coverage):
    warnings = find_warnings(coverage, stray_patches(coverage))
    return features_of(coverage, vote([coverage.view]), [coverage.view], warnings)


def cut_chain():
    """The picture ends a third of the way along the chain's last bond."""
    sketch = sketch_of("CCCCCCC(=O)O")
    ink, (first, second) = ink_of(sketch), sketch.atoms[:2]
    edge = round(second.x + (first.x - second.x) / 3)
    first.x, first.y = edge + 1, second.y + (first.y - second.y) / 3
    return coverage_of(shifted(sketch, -edge), ink[:, edge:].copy())


def test_a_molecule_that_explains_its_ink_is_accepted_without_a_warning():
    coverage = coverage_of(sketch_of(AMINE))
    reject(coverage, is_structure=0.9)
    assert (coverage.stray_share, codes(coverage)) == (0, [])


def test_the_box_holds_the_molecule_and_not_its_caption():
    coverage = captioned("Example 3")
    far = [max(getattr(atom, axis) for atom in coverage.atoms) for axis in "xy"]
    assert coverage.box == pytest.approx((MARGIN, MARGIN, *far), abs=4)


@pytest.mark.parametrize(
    ("smiles", "is_structure", "kind"),
    [
        (AMINE, 0.1, Kind.NO_STRUCTURE),
        (f"{AMINE}.Clc1ccccc1Br", 1, Kind.SEVERAL_STRUCTURES),
        (f"{AMINE}.{AMINE}", 1, Kind.SEVERAL_STRUCTURES),
    ],
)
def test_what_is_not_one_structure_is_declined(smiles, is_structure, kind):
    with pytest.raises(NothingToRead) as declined:
        reject(coverage_of(sketch_of(smiles)), is_structure)
    assert declined.value.kind is kind


def test_a_solvate_is_accepted_with_a_warning_unless_there_is_an_arrow():
    sketch = sketch_of(f"{AMINE}.CCO")
    reject(solvate := coverage_of(sketch), 1)
    assert codes(solvate) == ["mixture"]
    cv2.arrowedLine(ink := ink_of(sketch), (100, 50), (190, 50), 255, 2, tipLength=0.12)
    with pytest.raises(NothingToRead) as declined:
        reject(coverage_of(sketch, ink), 1)
    assert declined.value.kind is Kind.REACTION


@pytest.mark.parametrize(
    ("text", "warned", "is_note"),
    [
        ("Example 3", [], False),
        ("(IV)", [], False),
        ("hydrochloride", [], True),
        ("(±)-trans", [], True),
        ("trans", ["stereo-note"], False),
        ("xHCl", ["text-left-out"], False),
    ],
)
def test_a_caption_is_passed_over_or_applied_or_warned_of(text, warned, is_note):
    coverage = captioned(text)
    assert codes(coverage) == warned
    assert find_notes(coverage, stray_patches(coverage)) == [Note(text)] * is_note


@pytest.mark.parametrize(
    ("words", "notes"),
    [
        (["and", "enantiomer"], ["and enantiomer"]),
        (["1/2", "H2SO4"], ["1/2 H2SO4"]),
        (["0.3", "H2O"], []),
    ],
)
def test_the_words_of_a_line_are_one_note(words, notes):
    patches = [Patch(word, complex(place, 9), 0.4, False) for place, word in enumerate(words)]
    assert find_notes(coverage_of(sketch_of(AMINE)), patches[::-1]) == list(map(Note, notes))


def test_a_stroke_that_was_missed_is_stray_ink():
    whole = sketch_of("c1ccccc1CCCC")
    less = Sketch(whole.atoms, [b for b in whole.bonds if max(b.begin, b.end) < 9]).without({9})
    assert codes(coverage_of(less, ink_of(whole))) == ["stray-ink"]


def test_a_frame_is_not_stray_ink():
    ink = ink_of(sketch := sketch_of(AMINE))
    cv2.rectangle(ink, (20, 20), (ink.shape[1] - 20, ink.shape[0] - 20), 255, 2)
    assert codes(coverage_of(sketch, ink)) == []


def test_a_stub_at_the_edge_is_a_cut_and_a_tight_crop_is_not():
    assert codes(cut_chain()) == ["cut-off"]
    sketch = sketch_of("CCCCCCC(=O)O")
    assert codes(coverage_of(shifted(sketch, -MARGIN), ink_of(sketch)[:, MARGIN:].copy())) == []


def test_a_repair_of_valence_is_a_warning():
    assert codes(coverage_of(sketch_of(AMINE), repaired=True)) == ["valence-repair"]


def test_views_that_agree_outvote_one_that_is_surer():
    given = [("CCCO", 0.7), ("CCCN", 0.6), ("CCCN", 0.6)]
    votes = vote([view_of(sketch_of(smiles), probability=p) for smiles, p in given])
    assert [guess.molecule.smiles for _, guess in votes] == ["CCCN", "CCCO"]
    assert candidates(votes, votes[0], 0.5)[0].confidence == 0.5
    assert sum(candidate.confidence for candidate in candidates(votes, votes[0], 0.5)) <= 1


def test_the_competition_takes_the_molecule_nearest_to_the_others():
    given = [("c1ccc2ccccc2c1", 0.36), ("CCCCCO", 0.33), ("CCCCCN", 0.31)]
    views = [view_of(sketch_of(smiles), probability=p) for smiles, p in given]
    assert vote(views)[0][1].molecule.smiles == "c1ccc2ccccc2c1"
    assert least_expected_distance(vote(views))[1].molecule.smiles.startswith("CCCCC")


@pytest.mark.parametrize(("probability", "count"), [(0.9, 1), (0.5, 4)])
def test_only_an_unsure_view_calls_for_other_scales(probability, count):
    views = [view_of(sketch_of(AMINE), probability=probability)]
    assert len(list(poses_to_try(Pose(BOND, 0), views))) == count


@pytest.mark.parametrize(
    ("label", "probability", "alone", "on_a_page"),
    [("R", 0.99, 4, 1), ("Qq", 0.99, 4, 4), ("OMe", 0.01, 5, 2)],
)
def test_a_page_spends_no_views_on_a_clear_variable_or_on_what_is_hopeless(
    label, probability, alone, on_a_page
):
    sketch = sketch_of(AMINE)
    sketch.atoms[0] = replace(sketch.atoms[0], symbol=TEXT, text=label, label_id=0)
    view = view_of(sketch, probability=probability)
    assert len(list(poses_to_try(Pose(BOND, 0), [view, view]))) == alone
    view.options = replace(view.options, on_a_page=True)
    assert len(list(poses_to_try(Pose(BOND, 0), [view, view]))) == on_a_page


def test_the_shipped_confidence_falls_with_each_kind_of_bad_sign():
    model, sketch = ConfidenceModel.load(SHIPPED), sketch_of(AMINE)
    clean = model.confidence(features(coverage_of(sketch, probability=0.999)))
    assert clean > 0.5
    unsure = sketch_of(AMINE)
    unsure.bonds[0].confidence = 0.05
    assert model.confidence(features(coverage_of(unsure, probability=0.05))) < 0.5
    assert model.confidence(features(cut_chain())) < 0.5
    assert model.confidence(features(coverage_of(sketch, repaired=True))) < clean


def test_a_run_has_its_own_confidence_or_else_the_shipped_one(tmp_path):
    assert ConfidenceModel.load(tmp_path) == ConfidenceModel.load(SHIPPED)
    ConfidenceModel({BIAS: 0}, {BIAS: -2, "bonds": 1}).save(tmp_path)
    assert ConfidenceModel.load(tmp_path).confidence({"bonds": 2, "unknown": 5}) == 0.25
