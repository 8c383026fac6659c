"""Which of the labelled drawings may guide development, and which labels are wrong."""

import hashlib
from functools import cache
from pathlib import Path

from molxlate.io.tables import read_table


def is_set_aside(image_id: str) -> bool:
    """True for a third of each set, which is never fitted on, and whose failures nobody sees."""
    return hashlib.sha256(image_id.encode()).digest()[0] % 3 == 0


@cache
def contradicted() -> set[str]:
    """The ids whose labels, in a model's judgement, are not what is drawn."""
    table = Path(__file__).with_name("contradicted_labels.csv")
    return {image_id for _, image_id, _ in read_table(table, "image_id", "reason")}
