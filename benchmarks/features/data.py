"""Making data: `synth` and `preprocess`."""

from collections.abc import Iterator

from features import floors
from features.floors import DECODING
from features.inputs import Inputs
from features.rows import Row, command

CANVAS = "288x512"  # what `preprocess` chooses for the competition
_TEST_SHARE = 0.4  # as in the competition


def synth(inputs: Inputs) -> Iterator[Row]:
    jobs = [("competition", 20), ("competition", inputs.size(600, 100))]
    for style, count in *jobs, ("mixed", inputs.size(300, 100)):
        options = "--limit", count, "--style", style
        cost = command("synth", inputs.short_list, inputs.folder(), *options)
        floor = floors.rdkit_drawing(inputs.smiles, count)
        yield Row.of(f"`synth`, {style}", count, "molecule", cost, "RDKit's own drawing", floor)


def preprocess(inputs: Inputs) -> Iterator[Row]:
    """The last row leaves out the start-up, and so is the rate of a long job."""
    few, many, taken = 500, inputs.size(6500, 1000), []
    for count in few, many:
        test = round(_TEST_SHARE * count)
        data = inputs.competition(count - test, test, sideways=True)
        cost = command("preprocess", data, inputs.folder(), "--size", CANVAS)
        taken.append(cost.seconds)
        floor = floors.decoding(inputs.files, count)
        yield Row.of("`preprocess`, a fifth sideways", count, "image", cost, DECODING, floor)
    floor = floors.decoding(inputs.files, many - few)
    what = "`preprocess`, the second less the first"
    yield Row(what, many - few, "image", taken[1] - taken[0], DECODING, floor)
