"""Small data that is made on the spot, so that each study can be tried without any download."""

import csv
import re
from pathlib import Path
from pydoc_data.topics import topics
from random import Random

from molxlate.core.paths import StrPath
from molxlate.studies.match.pairs import Pair
from molxlate.studies.texts import sentences_of

_PLAIN_SENTENCE = re.compile(r'[A-Z][\w ,"()-]{20,160}\.')
_CHEMISTS = ("Ada", "Boris", "Chen", "Dara")
_ROOMS = ("lab", "store", "library", "canteen", "workshop")
_THINGS = ("flask", "notebook", "pipette")


def example_sentences() -> list[str]:
    """The prose of Python's own help, which every installation has."""
    sentences = (own for topic in topics.values() for own in sentences_of(topic))
    return list(dict.fromkeys(filter(_PLAIN_SENTENCE.fullmatch, sentences)))


def write_example_stories(path: StrPath, count: int = 3000, seed: int = 0) -> Path:
    """Chemists carry things from room to room. To say where one is takes two sentences."""
    rng = Random(seed)
    stories = (enumerate(_story(rng), start=1) for _ in range(count))
    lines = (f"{number} {line}\n" for story in stories for number, line in story)
    with Path(path).open("w", encoding="utf-8") as file:
        file.writelines(lines)
    return Path(path)


def _story(rng: Random) -> list[str]:
    """Seven sentences, with a question after each from which on it can be answered."""
    rooms, holders, lines = dict[str, str](), dict[str, str](), []
    for _ in range(7):
        chemist, free = rng.choice(_CHEMISTS), [thing for thing in _THINGS if thing not in holders]
        if free and rng.random() < 0.3:
            holders[thing := rng.choice(free)] = chemist
            lines.append(f"{chemist} took the {thing}.")
        else:
            rooms[chemist] = rng.choice(_ROOMS)
            lines.append(f"{chemist} went to the {rooms[chemist]}.")
        if known := [thing for thing, holder in holders.items() if holder in rooms]:
            thing = rng.choice(known)
            lines.append(f"Where is the {thing}?\t{rooms[holders[thing]]}")
    return lines


def example_pairs() -> list[Pair]:
    """Model-labelled phrases of the laboratory, on the competition's scale."""
    with Path(__file__).with_name("phrases.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    rng, pairs = Random(0), []
    for row in rows:
        anchor, context = row["anchor"], row["context"]
        strangers = rng.sample([other for other in rows if other["context"] != context], 2)
        rated = {f"the {anchor}": 1, row["synonym"]: 0.75, row["broader"]: 0.5}
        rated |= {row["related"]: 0.25} | {other["synonym"]: 0 for other in strangers}
        pairs += [Pair(anchor, target, context, score) for target, score in rated.items()]
    return [pair._replace(id=f"pair-{number}") for number, pair in enumerate(pairs)]
