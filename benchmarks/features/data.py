"""Making data: `synth` and `preprocess`."""

from collections.abc import Iterator

from features import floors
from features.floors import DECODING
from features.material import TrainingSet
from features.rows import Row, command

CANVAS = "288x512"  # what `preprocess` chooses for the competition
_TEST_SHARE = 0.4  # as in the competition


def synth(material: TrainingSet) -> Iterator[Row]:
    jobs = [("competition", 20), ("competition", material.size(600, 100))]
    for style, count in *jobs, ("mixed", material.size(300, 100)):
        options = "--limit", count, "--style", style
        cost = command("synth", material.short_list, material.folder(), *options)
        floor = floors.rdkit_drawing(material.smiles, count)
        yield Row.of(f"`synth`, {style}", count, "molecule", cost, "RDKit's own drawing", floor)


def preprocess(material: TrainingSet) -> Iterator[Row]:
    """The last row leaves out the start-up, and so is the rate of a long job."""
    few, many, taken = 500, material.size(6500, 1000), []
    for count in few, many:
        test = round(_TEST_SHARE * count)
        data = material.competition(count - test, test, sideways=True)
        cost = command("preprocess", data, material.folder(), "--size", CANVAS)
        taken.append(cost.seconds)
        floor = floors.decoding(material.files, count)
        yield Row.of("`preprocess`, a fifth sideways", count, "image", cost, DECODING, floor)
    floor = floors.decoding(material.files, many - few)
    what = "`preprocess`, the second less the first"
    yield Row(what, many - few, "image", taken[1] - taken[0], DECODING, floor)
