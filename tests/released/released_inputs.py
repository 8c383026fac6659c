"""The texts, molecules and tiny pretrained models from which the archives were made."""

import string
from itertools import product
from pathlib import Path

MOLECULES = """CCO CC(C)N OC1CC1 CC(Cl)CO NCCS c1ccoc1 CCC#N C[C@H](F)Br CC(=O)O CCCO CCCN CC(C)O
    NC1CC1 CCCCl CC(C)=O CCOC c1ccncc1"""


def write_inputs():
    pairs = product(("acid", "flask", "salt"), (("base", 0.25), ("glass", 0.5), ("acid salt", 1)))
    things, events = ("salt", "flask", "sample"), ("dissolves", "is warm", "was weighed")
    texts = {
        "molecules.smi": MOLECULES.split(),
        "sentences.txt": [f"The {thing} {event}." for thing, event in product(things, events)],
        "pairs.csv": ["anchor,target,context,score", *(f"{a},{t},c,{s}" for a, (t, s) in pairs)],
        "stories.txt": [
            f"1 Ada is in the {one}.\n2 Bo is in the {other}.\n3 Where is Bo?\t{other}"
            for one, other in product(("lab", "hall", "yard"), repeat=2)
        ],
    }
    for name, lines in texts.items():
        Path(name).write_text("\n".join(lines) + "\n")
    return list(texts)


def write_pretrained():
    """They are left out of the archives, since a run that goes on must not need them."""
    import keras
    import keras_hub

    keras.utils.set_random_seed(0)
    marks = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ";", *string.ascii_lowercase]
    marks += [f"##{letter}" for letter in string.ascii_lowercase]
    keras_hub.models.BertBackbone(len(marks), 1, 2, 8, 8, max_sequence_length=128).save_to_preset(
        "bert"
    )
    keras_hub.tokenizers.BertTokenizer(marks, lowercase=True).save_to_preset("bert")
    stacks = {"kernel_sizes": 3, "num_repeats": 1, "input_filters": 8, "output_filters": 8}
    stacks |= {"expansion_ratios": 1, "squeeze_and_excite_ratios": 0.25, "strides": 2}
    stacks |= {"block_types": "v1", "width_coefficients": 1, "depth_coefficients": 1}
    stacks |= {"force_input_filters": 0, "nores_option": False}
    layout = {f"stackwise_{name}": [value] * 4 for name, value in stacks.items()}
    keras_hub.models.EfficientNetBackbone(**layout).save_to_preset("backbone")
