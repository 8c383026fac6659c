"""`evaluate`, on a good submission and on a poor one."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from random import Random

from features import floors
from features.inputs import Inputs, image_ids, write_table
from features.rows import Row, command


def evaluate(inputs: Inputs) -> Iterator[Row]:
    inchis = [inchi for inchi in inputs.inchis if "/i" not in inchi]
    for count, shares in (1000, [0.03]), (inputs.size(1_600_000, 20_000), [0.03, 0.9]):
        folder, ids = inputs.folder(), image_ids(count)
        labels = write_table(folder / "labels.csv", zip(ids, cycle(inchis)))
        for share in shares:
            answers = write_table(
                folder / "answers.csv", zip(ids, _answers(inchis, share), strict=False)
            )
            cost, floor = command("evaluate", answers, labels), floors.parsing(answers, labels)
            what = f"`evaluate`, {share:.0%} wrong"
            yield Row.of(what, count, "row", cost, "parsing the two CSVs", floor)


def _answers(inchis: Sequence[str], wrong_share: float) -> Iterator[str]:
    """Wrong ones are other molecules, made distinct by isotopes, which RDKit has to parse whole."""
    rng = Random(0)
    layers = ["/i1+{},2+{},3+{}".format(*str(n)) for n in range(111, 1000) if "0" not in str(n)]
    for inchi in cycle(inchis):
        yield rng.choice(inchis) + rng.choice(layers) if rng.random() < wrong_share else inchi
