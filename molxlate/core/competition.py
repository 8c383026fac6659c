"""The layout of the Bristol-Myers Squibb competition's files."""

from pathlib import Path

LABELS, SAMPLE = "train_labels.csv", "sample_submission.csv"


def image_path(data: Path, split: str, image_id: str) -> Path:
    """Where an image of the "train" or "test" split lies: `split/a/b/c/abc….png`."""
    return data.joinpath(split, *image_id[:3], f"{image_id}.png")
