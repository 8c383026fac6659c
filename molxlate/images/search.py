"""Finding the images under files and folders."""

from collections.abc import Iterable, Sequence

from molxlate.core.paths import StrPath
from molxlate.images.formats import HEAD, READ, format_by_content, format_by_name
from molxlate.io.folders import Wanted, find_files

IMAGES = Wanted(format_by_name, format_by_content, HEAD)  # in any format, read or not
# One drawing is often exported in several formats. The usual ones stay its first choice.
_SECOND_CHOICES = "AVIF", "HEIC", "JPEG2000", "SVG"
_RANKS = {None: 1} | {each: 2 if each.name in _SECOND_CHOICES else 3 for each in READ}


def find_images(paths: Iterable[StrPath]) -> list[str]:
    """The files that are named, and the images anywhere under the folders, sorted by name."""
    return find_files(paths, IMAGES).files


def most_readable(namesakes: Sequence[str]) -> list[str]:
    """Of files that share an id, those likeliest to be read: x.png, x.svg, x and then x.eps."""
    ranks = [_RANKS.get(known, 0) for known in map(format_by_name, namesakes)]
    best = max(ranks, default=0)
    return [file for file, rank in zip(namesakes, ranks, strict=True) if rank == best]
