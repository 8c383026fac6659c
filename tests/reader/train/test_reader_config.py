import pytest

from molxlate.nn.config import parse_settings
from molxlate.reader.train.config import make_config
from molxlate.synth.stream import DrawingStream
from molxlate.synth.styles import SHARES, Style


def test_a_file_changes_the_defaults_and_settings_change_the_file(tmp_path):
    path = tmp_path / "run.yml"
    path.write_text(
        "Steps: 50\nbatch size: 4\nrate: 1e-3\nnetworks: [Speller]\nstyles:\n  Hand: 0\n"
    )
    config = make_config(path, steps=7)
    assert (config.steps, config.batch_size, config.rate) == (7, 4, 0.001)
    assert (config.networks, config.style_shares) == (("speller",), SHARES | {Style.HAND: 0})
    changed = make_config(config, **parse_settings(["styles={pen: 2, rdkit: 0}"]))
    assert changed.styles == {"pen": 2, "rdkit": 0}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("stepz: 3", "did you mean steps"),
        ("styles: {hands: 0}", "did you mean hand"),
        ("styles: [hand]", "styles must be pairs"),
        ("styles: {pen: -1}", "0 or more"),
        (f"styles: {dict.fromkeys(map(str, Style), 0)}", "not all 0"),
        ("networks: []", "must name some"),
        ("networks: [eye]", "must be one of gauge"),
        ("drawings_share: 1", "to below 1"),
    ],
)
def test_a_mistake_is_named_with_its_file(text, cause, tmp_path):
    (tmp_path / "run.yml").write_text(text)
    with pytest.raises(ValueError, match=rf"run\.yml: .*{cause}"):
        make_config(tmp_path / "run.yml")


def test_a_style_that_is_left_out_is_not_drawn(tmp_path):
    (tmp_path / "list.smi").write_text("CCO\n")
    shares = make_config(styles=dict.fromkeys(Style, 0) | {"pen": 1, "hand": 1}).style_shares
    chunk = DrawingStream(tmp_path / "list.smi", 12, shares=shares).chunk(0)
    assert {style for style, _ in chunk} == {Style.PEN, Style.HAND}
