"""Each region read as a drawing. What is read shows which regions to part, and which to join."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from molxlate.chem.mixtures import is_salt_of, net_charge
from molxlate.chem.sketch import ANYWHERE
from molxlate.core.errors import BlankImageError
from molxlate.documents.finding.cutouts import Cutout, cut_out
from molxlate.documents.finding.detector import Layout
from molxlate.documents.finding.regions import (
    Points,
    Region,
    find_regions,
    nearest,
    shapes,
    taken_cells,
)
from molxlate.documents.pages import PageSource
from molxlate.images.ink import Pixels
from molxlate.images.marks import Mark
from molxlate.parallel.lockstep import in_lockstep
from molxlate.reader.reader import Reader
from molxlate.results.options import Options
from molxlate.results.reading import DOUBTFUL, Box, Kind, Reading

_SALT_REACH, _BREAK = 3.0, 1.0  # bond lengths
_CERTAIN = 0.9


class Drawn(NamedTuple):
    """A structure on a page. The reading is in the page's units."""

    region: Region
    cutout: Cutout
    reading: Reading

    @property
    def box(self) -> Box:
        return self.reading.box or self.region.box

    @property
    def is_structure(self) -> bool:
        """The reader's confidence may make up for some of the detector's doubt.

        It counts for less without a ring or an open bond, as any curve reads as a chain.
        """
        bonds = self.reading.bonds
        has_ring = len(bonds) > sum(len(own) - 1 for own in skeletons(self.reading))
        power = 1 if has_ring or self.reading.kind is Kind.FRAGMENT else 3
        support = self.reading.confidence**power if bonds else 0
        return bool(self.region.certainty + 0.4 * support > 0.93)


@dataclass(frozen=True)
class RegionReader:
    page: PageSource
    layout: Layout
    reader: Reader
    options: Options

    def drawings(self) -> list[Drawn]:
        """Whatever the detector found, with or without a molecule."""
        found = [drawn for own in in_lockstep(self._parted, self._regions) for drawn in own]
        return self._with_counter_ions(self._joined(found))

    def read(self, region: Region) -> Drawn:
        cutout = cut_out(self.page, self.layout, region, self._taken)
        try:
            reading = self.reader.read(cutout.ink, replace(self.options, on_a_page=True))
        except Exception as error:  # noqa: BLE001 - one odd drawing must not cost the others
            reading = Reading(kind=Kind.UNREADABLE, error=f"reading failed: {error!r}")
        return Drawn(region, cutout, reading.mapped(cutout.on_page))

    @cached_property
    def _regions(self) -> list[Region]:
        return find_regions(self.layout)

    @cached_property
    def _taken(self) -> Pixels:
        return taken_cells(self.layout, self._regions)

    def _parted(self, region: Region) -> list[Drawn]:
        parts = list[Drawn]()
        with suppress(BlankImageError):
            drawn = self.read(region)
            if len(groups := _neighbours(drawn.reading)) < 2:
                return [drawn]
            parts += map(self.read, region.split(groups))
        return parts

    def _joined(self, found: list[Drawn]) -> list[Drawn]:
        """The nearest pairs first, so that each row of a list of salts keeps its own ions."""
        current = {drawn.region: drawn for drawn in found}  # by the region that was found
        pairs = [pair for pair in combinations(current, 2) if Region.is_near(*pair, _SALT_REACH)]
        for first, second in sorted(pairs, key=lambda pair: Region.gap(*pair)):
            one, other = current[first], current[second]
            if one is not other and (both := self._as_one(one, other)):
                current = {k: both if v is one or v is other else v for k, v in current.items()}
        return list({drawn.region: drawn for drawn in current.values()}.values())

    def _as_one(self, one: Drawn, other: Drawn) -> Drawn | None:
        """A salt's two ions, or the pieces of a structure that the detector was unsure of."""
        is_unsure = any(d.region.certainty < _CERTAIN or not d.reading.bonds for d in (one, other))
        if is_unsure and one.region.is_near(other.region, _BREAK):
            both = self.read(one.region.joined(other.region))
            # If it reads as either does alone, the other is no part of it.
            is_new = both.reading.smiles not in ("", one.reading.smiles, other.reading.smiles)
            least = DOUBTFUL * min(
                d.reading.confidence * bool(d.reading.bonds) for d in (one, other)
            )
            if is_new and "." not in both.reading.smiles and both.reading.confidence > least:
                return both
        is_salt = is_salt_of(one.reading.smiles, other.reading.smiles)
        if is_salt and not self.layout.has_sign_between(one.box, other.box):
            both = self.read(one.region.joined(other.region))
            return both if both.reading.smiles else None
        return None

    def _with_counter_ions(self, found: list[Drawn]) -> list[Drawn]:
        """Only a written ion that balances a charge: much else that is written looks like one."""
        charged = {drawn.region: drawn for drawn in found if net_charge(drawn.reading.smiles)}
        regions = [drawn.region for drawn in found if drawn.reading.bonds]
        for ion in shapes(self.layout, Mark.ION) if charged else ():
            if (owner := nearest(regions, ion, _SALT_REACH)) and owner in charged:
                before = charged[owner]
                salt = self.read(before.region.joined(ion))
                charges = [abs(net_charge(drawn.reading.smiles)) for drawn in (salt, before)]
                if "." in salt.reading.smiles and charges[0] < charges[1]:
                    charged[owner] = salt
        return [charged.get(drawn.region, drawn) for drawn in found]


def _neighbours(reading: Reading) -> list[Points]:
    """The skeletons, if they are not one drawing. A bond into a ring's middle stands alone too."""
    groups = skeletons(reading)
    is_whole = any(atom.symbol == ANYWHERE for atom in reading.atoms)
    return [] if is_whole or min(map(len, groups), default=0) < 3 else groups


def skeletons(reading: Reading) -> list[Points]:
    """The atoms of each connected part that has a bond."""
    points = np.array([(atom.x, atom.y) for atom in reading.atoms])
    parts = [{bond.begin, bond.end} for bond in reading.bonds]
    labels = [atom.label_id for atom in reading.atoms]
    parts += [
        {at for at, own in enumerate(labels) if own == label} for label in set(labels) - {None}
    ]
    groups: list[set[int]] = []
    for part in parts:
        groups = [own for own in groups if not own & part] + [
            part.union(*(own for own in groups if own & part))
        ]
    return [points[sorted(own)] for own in groups if len(own) > 1]
