"""Reading, from Python and from the command line."""

import statistics
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice

import molxlate
from features import floors
from features.floors import DECODING
from features.inputs import Inputs
from features.rows import Row, command, median_seconds, seconds
from measure import on_cores

_LIBRARIES = "importing its libraries"
_IMPORTS = "import cv2, numpy, onnxruntime, PIL.Image, rdkit.Chem"
_FEW = 20


def read(inputs: Inputs) -> Iterator[Row]:
    files, times = inputs.files, inputs.size(5, 1)
    cold = floors.python("import sys, molxlate; molxlate.read(sys.argv[1])", files[0], times=times)
    yield Row("`read`, cold", 1, "image", cold, _LIBRARIES, floors.python(_IMPORTS, times=times))

    molxlate.read(files[0])
    for name, some in inputs.by_size().items():
        warm = median_seconds(partial(molxlate.read, file) for file in some)
        floor = floors.decoding(some, 1, cores=1)
        yield Row(f"`read`, warm, a {name} file", 1, "image", warm, DECODING, floor)


def read_many(inputs: Inputs) -> Iterator[Row]:
    molxlate.read(inputs.files[0])
    for count in _FEW, inputs.size(600, 100):
        files = list(islice(cycle(inputs.files), count))
        taken = seconds(partial(list, molxlate.read_many(files)))
        yield Row("`read_many`", count, "image", taken, DECODING, floors.decoding(files, count))


def predict(inputs: Inputs) -> Iterator[Row]:
    files, times = inputs.files, inputs.size(5, 1)
    cold = statistics.median(command("predict", files[0]).seconds for _ in range(times))
    yield Row("`predict`, cold", 1, "image", cold, _LIBRARIES, floors.python(_IMPORTS, times=times))

    count, costs = inputs.size(5000, 100), {}
    images = inputs.competition(test=count) / "test"
    for cores, name in (1, "one core"), (2, "two cores"):
        with on_cores(cores):
            costs[cores] = command("predict", images, "-o", inputs.folder() / "answers.csv")
        floor = floors.decoding(files, count, cores)
        yield Row.of(f"`predict`, {name}", count, "image", costs[cores], DECODING, floor)
    yield Row.of("`predict`, one core", count, "image", costs[1], "two cores", costs[2].seconds)


def submit(inputs: Inputs) -> Iterator[Row]:
    for count in _FEW, inputs.size(600, 100):
        data = inputs.competition(test=count, sideways=True)
        cost = command("submit", data, "-o", inputs.folder() / "submission.csv")
        floor = floors.decoding(inputs.files, count)
        yield Row.of("`submit`, half sideways", count, "image", cost, DECODING, floor)


def translate(inputs: Inputs) -> Iterator[Row]:
    """Nothing without a trained run, as the time depends on what the weights write."""
    if inputs.run:
        floor = floors.python("import molxlate.nn.backend", times=1)
        for count in 1, inputs.size(256, 8):
            images = inputs.competition(test=count) / "test"
            cost = command("predict", images, "--model", inputs.run)
            what = "`predict --model`, a translator"
            yield Row.of(what, count, "image", cost, "importing Keras", floor)
