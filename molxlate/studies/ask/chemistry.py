"""The questions that can be asked of a drawing, and their true answers."""

from collections.abc import Callable
from functools import partial

from rdkit import Chem

from molxlate.studies.ask.stories import words_of

_MOST = 6


def _counted(count: int) -> str:
    return str(count) if count < _MOST else f"{_MOST} or more"


def _rings(molecule: Chem.Mol) -> str:
    """The fewest bonds that must be cut to leave none."""
    parts = len(Chem.GetMolFrags(molecule))
    return _counted(molecule.GetNumBonds() - molecule.GetNumAtoms() + parts)


def _has(smarts: str, molecule: Chem.Mol) -> str:
    return "yes" if molecule.HasSubstructMatch(Chem.MolFromSmarts(smarts)) else "no"


def _count(smarts: str, molecule: Chem.Mol) -> str:
    return _counted(len(molecule.GetSubstructMatches(Chem.MolFromSmarts(smarts))))


QUESTIONS: dict[str, Callable[[Chem.Mol], str]] = {
    "How many rings are there?": _rings,
    "How many nitrogen atoms are there?": partial(_count, "[#7]"),
    "How many oxygen atoms are there?": partial(_count, "[#8]"),
    "Is there a halogen?": partial(_has, "[F,Cl,Br,I]"),
    "Is there a fluorine?": partial(_has, "F"),
    "Is there a chlorine?": partial(_has, "Cl"),
    "Is there a sulfur?": partial(_has, "[#16]"),
    "Is there a triple bond?": partial(_has, "*#*"),
}
_FILLERS = set(words_of("a an any are atom atoms does drawing has have in is it of the there this"))
_FILLERS |= {"contain", "molecule", "picture", "present", "structure"}


def answers_about(molecule: Chem.Mol) -> list[tuple[str, str]]:
    return [(question, answer(molecule)) for question, answer in QUESTIONS.items()]


def gist(question: str) -> tuple[str, ...]:
    """The same for "How many rings?" and "how many rings does it have"."""
    words = words_of(question.casefold().replace("sulph", "sulf"))
    return tuple(word.removesuffix("s") for word in words if word not in _FILLERS)
