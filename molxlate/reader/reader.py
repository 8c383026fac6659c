"""The pipeline: an ink map to a `Reading`."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from molxlate.chem.molecule import Molecule
from molxlate.core.errors import CodedWarning
from molxlate.images.geometry import turn_points
from molxlate.images.ink import Pixels
from molxlate.parallel.lockstep import pause
from molxlate.reader import early_exit
from molxlate.reader.confidence import calibrated, candidates
from molxlate.reader.coverage import Coverage
from molxlate.reader.crop import NothingToRead
from molxlate.reader.detector import AtomDetector, FullDetector, GlanceDetector, has_glance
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


class Reader:
    """The shipped networks, or those in `folder`.

    Given a `detector`, it uses that for every view, in place of its own spotters and linkers.
    """

    def __init__(self, folder: Path | None = None, detector: AtomDetector | None = None) -> None:
        run = folder or SHIPPED
        gauge, speller = OnnxNetwork(run, "gauge"), OnnxNetwork(run, "speller")
        full = FullDetector(run)
        glance = GlanceDetector(run) if has_glance(run) and not detector else None
        self._full = Predictors(gauge, detector or full, speller)
        self._glance = glance and Predictors(gauge, glance, speller)
        if folder:  # a broken run should fail now, not once for each picture
            for network in (gauge, *full.networks, speller, *(glance.networks if glance else ())):
                network.load()

    def read(self, ink: Pixels, options: Options = DEFAULTS) -> Reading:
        return with_second_try(partial(self._read, options=options), ink)

    def _read(self, ink: Pixels, options: Options) -> Reading:
        try:
            pose = estimate_pose(ink, self._full.gauge)
            if reading := self._at_a_glance(ink, pose, options):
                return reading
            votes = vote(self.views(ink, pose, options))
            if options.competition:
                return _reading(Coverage(*least_expected_distance(votes)), votes, [])
            coverage, warnings = _checked(votes[0])
            return _reading(coverage, votes, warnings)
        except NothingToRead as reason:
            return Reading(kind=reason.kind, error=str(reason))

    def views(
        self, ink: Pixels, first: Pose | None = None, options: Options = DEFAULTS
    ) -> list[View]:
        """Take views until one is sure, or the poses run out. Raises `NothingToRead`."""
        views: list[View] = []
        failures = []
        for pose in poses_to_try(first or estimate_pose(ink, self._full.gauge), views):
            try:
                views.append(View(ink, pose, self._full, options))
            except NothingToRead as failure:
                failures.append(failure)
        if not views:
            raise failures[0]
        return views

    def _at_a_glance(self, ink: Pixels, pose: Pose, options: Options) -> Reading | None:
        """The small networks' reading, if there is no reason whatever to check it."""
        if not self._glance:
            return None
        with suppress(NothingToRead):
            view = View(ink, pose, self._glance, options, early_exit.THRESHOLDS)
            if early_exit.is_clear(view):
                votes = vote([view])
                coverage, warnings = _checked(votes[0])
                return None if warnings else _reading(coverage, votes, [], is_glance=True)
        return None


def _checked(chosen: Vote) -> tuple[Coverage, list[CodedWarning]]:
    pause()
    coverage = Coverage(*chosen)
    warnings = find_warnings(coverage)
    reject(coverage, has_warnings=bool(warnings))
    return coverage, warnings


def _reading(
    chosen: Coverage, votes: Sequence[Vote], found: list[CodedWarning], *, is_glance: bool = False
) -> Reading:
    view, guess = chosen.view, chosen.guess
    molecule, warnings = guess.molecule, [*guess.molecule.warnings, *found]
    confidence = calibrated(guess.probability, len(warnings), is_glance=is_glance)
    if molecule.inchi and confidence < DOUBTFUL:
        warnings.append(LOW_CONFIDENCE)
    upright = Reading(
        inchi=molecule.inchi,
        smiles=molecule.smiles,
        molfile=molecule.molfile,
        confidence=confidence if molecule.inchi else 0.0,
        kind=_kind_of(molecule),
        box=chosen.box,
        atoms=tuple(guess.sketch.atoms),
        bonds=tuple(guess.sketch.bonds),
        candidates=candidates(votes, (view, guess), confidence),
        error=molecule.error,
        warnings=tuple(warnings),
    )
    return upright.mapped(partial(_turned_back, view)) if view.pose.turns else upright


def _kind_of(molecule: Molecule) -> Kind:
    if molecule.inchi:
        return Kind.MOLECULE
    return Kind.FRAGMENT if molecule.is_fragment else Kind.MARKUSH


def _turned_back(view: View, x: float, y: float) -> tuple[float, float]:
    """Where a point of the upright picture lies in the picture as it was given."""
    [[x, y]] = turn_points(np.array([(x, y)]), view.crop.ink.shape, -view.pose.turns).tolist()
    return x, y
