"""The pipeline: an ink map to a `Reading`."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from molxlate.chem.molecule import InvalidMolecule, to_molecule
from molxlate.core.errors import CodedWarning
from molxlate.images.geometry import turn_points
from molxlate.images.ink import Pixels
from molxlate.parallel.lockstep import pause
from molxlate.reader.captions import find_notes, stray_patches
from molxlate.reader.confidence import ConfidenceModel, candidates
from molxlate.reader.coverage import Coverage
from molxlate.reader.crop import NothingToRead
from molxlate.reader.detector import AtomDetector, OnnxDetector
from molxlate.reader.features import Features, features_of
from molxlate.reader.folder import SHIPPED
from molxlate.reader.pose import Pose, estimate_pose
from molxlate.reader.rejection import reject
from molxlate.reader.runtime import OnnxNetwork
from molxlate.reader.small_molecules import with_second_try
from molxlate.reader.view import Predictors, View
from molxlate.reader.vote import Vote, least_expected_distance, poses_to_try, vote
from molxlate.reader.warnings import find_warnings
from molxlate.results.options import DEFAULTS, Options
from molxlate.results.reading import DOUBTFUL, LOW_CONFIDENCE, Kind, Reading


class Choice(NamedTuple):
    """The chosen molecule on its ink, and all that its confidence depends on."""

    coverage: Coverage
    votes: list[Vote]
    warnings: list[CodedWarning]
    features: Features


class Reader:
    """The shipped networks, or those in `folder`.

    Given a `detector`, it uses that for every view, in place of its own spotter and linker.
    """

    def __init__(self, folder: Path | None = None, detector: AtomDetector | None = None) -> None:
        run = folder or SHIPPED
        gauge, speller = OnnxNetwork(run, "gauge"), OnnxNetwork(run, "speller")
        own = OnnxDetector(run)
        self._predictors = Predictors(gauge, detector or own, speller)
        self._confidence = ConfidenceModel.load(run)
        if folder:  # a broken run should fail now, not once for each picture
            for network in (gauge, *own.networks, speller):
                network.load()

    def read(self, ink: Pixels, options: Options = DEFAULTS) -> Reading:
        return with_second_try(partial(self._read, options=options), ink)

    def _read(self, ink: Pixels, options: Options) -> Reading:
        try:
            choice = self.choose(ink, options)
            if not options.competition:
                reject(choice.coverage, self._confidence.is_structure(choice.features))
            return _reading(choice, self._confidence.confidence(choice.features))
        except NothingToRead as reason:
            return Reading(kind=reason.kind, error=str(reason))

    def choose(self, ink: Pixels, options: Options = DEFAULTS) -> Choice:
        """The best molecule, however unlikely. Raises `NothingToRead` if there is none."""
        views = self.views(ink, options=options)
        votes = vote(views)
        view, guess = least_expected_distance(votes) if options.competition else votes[0]
        pause()
        coverage, warnings = Coverage(view, guess), []
        if not options.competition:
            pause()
            patches = stray_patches(coverage)
            warnings = find_warnings(coverage, patches)
            if notes := find_notes(coverage, patches):
                with suppress(InvalidMolecule):
                    sketch = replace(guess.sketch, notes=notes)
                    molecule = to_molecule(sketch, options.groups)
                    guess = replace(guess, sketch=sketch, molecule=molecule)
                    coverage.guess, votes = guess, [(view, guess)]
        warnings = [*guess.molecule.warnings, *warnings]
        pause()
        return Choice(coverage, votes, warnings, features_of(coverage, votes, views, warnings))

    def views(
        self, ink: Pixels, first: Pose | None = None, options: Options = DEFAULTS
    ) -> list[View]:
        """Take views until one is sure, or the poses run out. Raises `NothingToRead`."""
        views: list[View] = []
        failures = []
        for pose in poses_to_try(first or estimate_pose(ink, self._predictors.gauge), views):
            try:
                views.append(View(ink, pose, self._predictors, options))
            except NothingToRead as failure:
                failures.append(failure)
        if not views:
            raise failures[0]
        return views


def _reading(choice: Choice, confidence: float) -> Reading:
    view, guess = choice.coverage.view, choice.coverage.guess
    molecule = guess.molecule
    is_answer = bool(molecule.inchi) or view.options.on_a_page
    is_doubtful = is_answer and confidence < DOUBTFUL
    upright = Reading(
        inchi=molecule.inchi,
        smiles=molecule.smiles,
        molfile=molecule.molfile,
        confidence=confidence if is_answer else 0.0,
        kind=Kind.of(molecule),
        box=choice.coverage.box,
        atoms=tuple(guess.sketch.atoms),
        bonds=tuple(guess.sketch.bonds),
        notes=tuple(guess.sketch.notes),
        candidates=candidates(choice.votes, (view, guess), confidence),
        error=molecule.error,
        warnings=(*choice.warnings, *[LOW_CONFIDENCE] * is_doubtful),
    )
    return upright.mapped(partial(_turned_back, view)) if view.pose.turns else upright


def _turned_back(view: View, x: float, y: float) -> tuple[float, float]:
    """Where a point of the upright picture lies in the picture as it was given."""
    [[x, y]] = turn_points(np.array([(x, y)]), view.crop.ink.shape, -view.pose.turns).tolist()
    return x, y
