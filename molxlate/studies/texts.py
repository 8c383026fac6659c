"""Text files, and the sentences of a text."""

import re
from pathlib import Path

# After a full stop, unless it ends an initial or a common abbreviation; or at a blank line.
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Z]|Dr|Mrs?|Ms|Prof|St|Figs?|Eq|No|vs|cf|ca|approx|al)|\be\.g|\bi\.e)\.$"
)
_BREAK = re.compile(r"""([.!?]["'”’)\]]*)\s+(?=[^a-z\s])|([。！？])""")  # noqa: RUF001
_PARAGRAPH = re.compile(r"\n\s*\n|\n(?=\s*[-*•] )")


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
            if not _ABBREVIATION.search(paragraph[max(start, end - 9) : end]):
                sentences.append(paragraph[start:end])
                start = found.end()
        sentences.append(paragraph[start:])
    return [sentence.strip() for sentence in sentences if sentence.strip()]
