"""Text files, and the sentences of a text."""

import re
from pathlib import Path

_BREAK = re.compile(r"""([.!?]["'”’)\]]*)\s+|([。！？])""")  # noqa: RUF001
# A full stop after these ends no sentence. A capital after a number or a degree is a unit.
_ABBREVIATION = re.compile(
    r"((?<![\d°])(?<![\d°] )\b[A-Z]|\b(Dr|Mrs?|Ms|Prof|St|Figs?|Eq|vs|cf|ca|approx|al|e\.g|i\.e)"
    r"|^\d+)\.$"
)
_PARAGRAPH = re.compile(r"\n\s*\n|\n(?=[ \t]*(?:[-*•]|\d{1,2}[.)]) )")


def read_text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ValueError(f"{path} is not UTF-8 text: save it as that")
    return text


def read_lines(path: Path) -> list[str]:
    """Those that are not blank."""
    if not (lines := [line.strip() for line in read_text(path).split("\n") if line.strip()]):
        raise ValueError(f"{path} is empty")
    return lines


def sentences_of(text: str) -> list[str]:
    """A single line break does not end a sentence, as text is often wrapped."""
    sentences = []
    for paragraph in _PARAGRAPH.split(text):
        paragraph, start = " ".join(paragraph.split()), 0
        for found in _BREAK.finditer(paragraph):
            end = found.end(found.lastindex or 0)
            if not _ABBREVIATION.search(paragraph[max(start, end - 12) : end]):
                sentences.append(paragraph[start:end])
                start = found.end()
        sentences.append(paragraph[start:])
    return [sentence.strip() for sentence in sentences if sentence.strip()]
