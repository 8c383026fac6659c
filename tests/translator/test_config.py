from contextlib import closing
from itertools import count, islice
from types import SimpleNamespace

import numpy as np
import pytest

from molxlate.nn.config import parse_settings
from molxlate.translator.config import PRESETS, make_config
from molxlate.translator.data.buckets import bucket_lengths, by_length
from molxlate.translator.spec import equal_shares, fitted


def from_text(tmp_path, text, **options):
    (tmp_path / "config.yml").write_bytes(text.encode() if isinstance(text, str) else text)
    return make_config(file=tmp_path / "config.yml", **options)


def test_base_and_big_follow_the_paper():
    sizes = {n: (c.decoder_layers, c.width, c.heads, c.dropout) for n, c in PRESETS.items()}
    assert (sizes["base"], sizes["big"]) == ((6, 512, 8, 0.1), (6, 1024, 16, 0.3))
    assert PRESETS["base"].rate == pytest.approx((512 * 4000) ** -0.5, rel=0.01)


@pytest.mark.parametrize(
    "text",
    [
        "preset: tiny\nrate: 0.001\nserial_blocks: 2\naugment: true\n",
        "\ufeff# mine\r\nPreset: Tiny\r\n\r\nRate: 1e-3\r\nserial-blocks: '2'\r\naugment: yes\r\n",
        'preset: tiny\nrate: "0.001"\nserial blocks: 2.0\naugment: "True"'.encode("utf-16"),
    ],
)
def test_a_config_as_people_save_it(tmp_path, text):
    assert from_text(tmp_path, text) == PRESETS["tiny"].but(
        rate=1e-3, serial_blocks=2, augment=True
    )


def test_what_is_left_blank_keeps_its_default(tmp_path):
    assert from_text(tmp_path, "# steps: 5") == from_text(tmp_path, "weights:") == PRESETS["small"]


def test_options_beat_the_file_which_beats_the_preset(tmp_path):
    config = from_text(tmp_path, "preset: tiny\nsteps: 5\nwidth: 32", preset="base", steps=7)
    assert config == PRESETS["base"].but(steps=7, width=32)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("convolution: 1", "no setting convolution: did you mean convolutions"),
        ("presets: tiny", "did you mean preset"),
        ("preset: huge", "preset must be one of tiny, small, base, big"),
        ("steps: 1\nSteps: 2", "steps is given twice"),
        ("steps: 1.5", "steps must be a whole number"),
        ("steps: yes", "steps must be a whole number"),
        ("rate: 0,001", "rate must be a number"),
        ("rate: .nan", "rate must be a number"),
        ("steps:", "steps must be a whole number"),
        ("steps:5", "space after the colon"),
        ("a:\n\tb: 1", "not valid YAML"),
        ("steps: !!python/object/apply:os.getpid []", "not valid YAML"),
        ("encoder: vit", "encoder must be one of efficientnet, t2t, reader"),
        ("heads: 5", "divide by 4 and by the 5 heads"),
        ("dropout: 10", "dropout must be from 0 to below 1"),
        ("boundaries: [4]", "one fewer than serial_blocks"),
        ("serial_blocks: 3\nboundaries: [9, 4]", "rise"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, text, message):
    with pytest.raises(ValueError, match=f"config.yml.*{message}"):
        from_text(tmp_path, text)


def test_settings_from_a_command_line():
    settings = parse_settings(["serial-blocks=3", "boundaries=[4, 9]", "finetune=true"])
    config = make_config("tiny", **settings)
    assert (config.boundaries, config.finetune) == ((4, 9), True)
    with pytest.raises(ValueError, match="NAME=VALUE"):
        parse_settings(["width"])


def test_serial_blocks_get_equal_shares_of_the_tokens_and_not_of_the_positions():
    lengths = np.bincount([10] * 9 + [30]).tolist()  # 120 tokens, 100 in the first ten positions
    assert equal_shares(lengths, 1) == ()
    assert equal_shares(lengths, 2) == (6,)
    assert equal_shares(lengths, 4) == (3, 6, 9)


def test_a_label_that_is_too_long_is_reported_and_never_cut():
    source = SimpleNamespace(lengths=np.bincount([10, 10, 30, 31]).tolist(), longest=31)
    assert fitted(PRESETS["tiny"], source).max_tokens >= 31
    with pytest.raises(ValueError, match="max_tokens is 20, but 2 training labels are longer"):
        fitted(PRESETS["tiny"].but(max_tokens=20), source)


def test_regrouping_by_length_loses_nothing_and_goes_on_from_any_step():
    def batches(first):
        for step in count(first):
            sizes = np.random.default_rng(step).integers(1, 21, 8)
            yield {"tokens": (np.arange(20) < sizes[:, None]).astype(int), "size": sizes}

    def taken(first, number):
        with closing(by_length(batches, cuts, len(cuts), first)) as stream:
            return list(islice(stream, number))

    cuts = bucket_lengths([0] + [1] * 20, longest=20, buckets=3)
    regrouped = taken(0, 9)
    assert {batch["tokens"].shape[1] for batch in regrouped} == set(cuts)
    assert all(np.array_equal(batch["tokens"].sum(axis=1), batch["size"]) for batch in regrouped)
    sizes = [np.concatenate([b["size"] for b in own]) for own in (regrouped, islice(batches(0), 9))]
    assert sorted(sizes[0]) == sorted(sizes[1])
    assert np.array_equal(taken(4, 1)[0]["tokens"], regrouped[4]["tokens"])
