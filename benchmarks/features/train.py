"""A training step beside its arithmetic, and its input beside the step, each timed alone."""

from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from features import floors
from features.data import CANVAS
from features.inputs import Inputs
from features.rows import Row, command, seconds, warm_seconds
from molxlate.nn.train.feed import Batch, prefetched
from molxlate.parallel.cores import usable_cores

Batches = Generator[Batch, None, None]
_ON_A_CPU = 4  # images in a step of `base`: its own 256 need an accelerator's memory
_IMAGES_FED = 2048  # far more than are made ahead


def reader(inputs: Inputs) -> Iterator[Row]:
    from molxlate.nn.train.plan import Plan
    from molxlate.reader.manifest import CURRENT
    from molxlate.reader.train.examples import Examples
    from molxlate.reader.train.objective import Objective

    examples, count = Examples.of(inputs.short_list, 16), inputs.size(20, 4)
    model = Objective(CURRENT)
    step = _step("the reader", model, examples(0), Plan(1, 1e-4, 1))
    yield step
    batches = prefetched(examples, 0, workers=max(1, usable_cores() - 1))
    yield _input("the reader, drawn as it goes", batches, count, step)


def translator(inputs: Inputs) -> Iterator[Row]:
    from molxlate.nn.train.plan import Plan
    from molxlate.translator.config import PRESETS
    from molxlate.translator.data.labels import Labels
    from molxlate.translator.data.mixture import Mixture
    from molxlate.translator.data.sources import open_source
    from molxlate.translator.networks.build import new_network
    from molxlate.translator.spec import fitted
    from molxlate.translator.train.training_set import TrainingSet

    records, cache = inputs.folder(), inputs.folder()
    command("preprocess", inputs.competition(64), records, "--size", CANVAS, "--validation", 0)
    source = Mixture(open_source(records), {})
    labels = Labels(source, "inchi")
    configs = {
        "`tiny`": PRESETS["tiny"],
        "`tiny` with `augment`": PRESETS["tiny"].but(augment=True),
        "`small`": PRESETS["small"],
        "`base`": PRESETS["base"],  # `big` has the same input, and a slower step
    }
    for name, preset in islice(configs.items(), inputs.size(len(configs), 1)):
        config = fitted(preset, labels).but(length_buckets=1)  # each length compiles anew
        network, _ = new_network(config, source.image_size, source.vocabulary)
        feed = TrainingSet(network, source, labels, cache, report=lambda _: None)
        with closing(feed.trimmed_batches(0)) as batches:
            rows = None if config.has_fixed_trunk else _ON_A_CPU
            batch = {key: array[:rows] for key, array in next(batches).items()}
        # A fixed trunk is then most of the step, and has no backward pass.
        runs_fixed_trunk = config.augment and config.has_fixed_trunk
        plan = Plan(1, config.rate, 1, muon=config.muon)
        step = _step(name, network, batch, plan, passes=1 if runs_fixed_trunk else 3)
        yield step
        origin = "records" if config.augment else "kept features"
        count = _IMAGES_FED // config.batch_size
        yield _input(f"{name}, from {origin}", feed.trimmed_batches(0), count, step)
        if runs_fixed_trunk:
            drawn = open_source(inputs.short_list, source.image_size)
            batches = drawn.batches(0, batch_size=config.batch_size, seed=0, augment=True)
            yield _input(f"{name}, drawn as it goes", batches, 16, step)


def _step(name: str, model: Any, batch: Batch, plan: Any, passes: int = 3) -> Row:
    """Its arithmetic is `passes` times that of a forward pass: a backward one counts as two."""
    from molxlate.nn.train.steps import stepper
    from molxlate.nn.train.update import Update

    engine, rate = stepper(Update(model, plan)), floors.operations_a_second()
    taken = warm_seconds(lambda: float(engine.step(batch, 1e-4, False)["loss"]), 2)
    floor = passes * _operations(model, batch) / rate
    beside = f"its arithmetic at {rate / 1e9:.0f} GFLOP/s"
    return Row(f"a training step, {name}", _rows(batch), "image", taken, beside, floor)


def _input(name: str, batches: Batches, count: int, step: Row) -> Row:
    with closing(batches):
        size = _rows(next(batches))  # and its workers start
        taken = seconds(lambda: [_rows(next(batches)) for _ in range(count)]) / count
    steps = step.seconds * size / step.count
    return Row(f"the training input, {name}", size, "image", taken, "the step", steps)


def _operations(model: Any, batch: Batch) -> int:
    """Of a forward pass, as TensorFlow counts them in its graph."""
    import tensorflow as tf

    tf.get_logger().setLevel("ERROR")
    profiler = tf.compat.v1.profiler
    graph = tf.function(model, autograph=False).get_concrete_function(batch).graph
    options = profiler.ProfileOptionBuilder(profiler.ProfileOptionBuilder.float_operation())
    return int(profiler.profile(graph, options=options.with_empty_output().build()).total_float_ops)


def _rows(batch: Batch) -> int:
    return len(next(iter(batch.values())))
