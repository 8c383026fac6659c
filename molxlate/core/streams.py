"""Standard streams that are closed, as after `2>&-`, or that cannot spell every name.

The command and its workers begin with this module, so it imports little.
"""

import io
import os
import sys
from typing import TextIO


def reserve_descriptors() -> None:
    """Point each closed standard descriptor at the null device.

    Otherwise the next file that is opened takes its number, and native code prints into that file.
    """
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


def prepare_streams() -> None:
    """For a process of our own: after this, no message can fail for its stream's sake."""
    reserve_descriptors()
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w", errors="backslashreplace")  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def printable(text: str) -> str:
    """With an escape for each character that standard output's encoding lacks."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
