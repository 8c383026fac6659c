"""Each region read as a drawing. What is read shows which regions to part, and which to join."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from molxlate.chem.mixtures import is_salt_of
from molxlate.core.errors import BlankImageError
from molxlate.documents.cutouts import Cutout, cut_out
from molxlate.documents.detector import Layout
from molxlate.documents.pages import PageSource
from molxlate.documents.regions import Points, Region, find_regions
from molxlate.reader.reader import Reader
from molxlate.results.options import Options
from molxlate.results.reading import Box, Reading

_SALT_REACH = 3.0  # bond lengths


class Drawn(NamedTuple):
    """A structure on a page. The reading is in the page's units."""

    region: Region
    cutout: Cutout
    reading: Reading

    @property
    def box(self) -> Box:
        return self.reading.box or self.region.box


@dataclass(frozen=True)
class RegionReader:
    page: PageSource
    layout: Layout
    reader: Reader
    options: Options

    def drawings(self) -> list[Drawn]:
        """Whatever the detector found, with or without a molecule."""
        found = [drawn for region in find_regions(self.layout) for drawn in self._parted(region)]
        return self._with_salts_joined(found)

    def read(self, region: Region) -> Drawn:
        cutout = cut_out(self.page, self.layout, region)
        reading = self.reader.read(cutout.ink, replace(self.options, on_a_page=True))
        return Drawn(region, cutout, reading.mapped(cutout.on_page))

    def _parted(self, region: Region) -> Iterator[Drawn]:
        try:
            drawn = self.read(region)
            if len(groups := skeletons(drawn.reading)) > 1:
                yield from map(self.read, region.split(groups))
            else:
                yield drawn
        except BlankImageError:
            return

    def _with_salts_joined(self, found: list[Drawn]) -> list[Drawn]:
        """The nearest pairs first, so that each row of a list of salts keeps its own ions."""
        pairs = [
            (one.region.gap(other.region), one, other)
            for one, other in combinations(found, 2)
            if one.region.is_near(other.region, _SALT_REACH)
            and is_salt_of(one.reading.smiles, other.reading.smiles)
            and not self.layout.has_sign_between(one.box, other.box)
        ]
        by_region = {drawn.region: drawn for drawn in found}
        for _, one, other in sorted(pairs, key=lambda pair: pair[0]):
            if one.region in by_region and other.region in by_region:
                salt = self.read(one.region.joined(other.region))
                if salt.reading.smiles:
                    del by_region[one.region], by_region[other.region]
                    by_region[salt.region] = salt
        return list(by_region.values())


def skeletons(reading: Reading) -> list[Points]:
    """The atoms and the middles of the bonds of each connected part that has a bond."""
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
