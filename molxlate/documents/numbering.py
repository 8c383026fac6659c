"""The grammar of compound numbers: what in a line of text might be one, and how surely."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from molxlate.documents.text import Word, plain

_ROMAN = r"(?=[IVXL])(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})(?<=[IVXL])"
_STEREO = r"(?:(?:\([-+±RSEZPM,/\d ]{1,9}\)|rac|ent|epi|meso|cis|trans|syn|anti|endo|exo|[EZ])-)"
_DIGITS = r"[1-9]\d{0,3}"
_CORE = rf"(?:{_DIGITS}|{_ROMAN}|[A-Z][A-Za-z]{{0,2}}[A-Z]?\.?-?\d{{1,4}}|[A-Z]{{1,3}}(?=-))"
_TAIL = (
    r"(?:[a-z]{1,3}|[A-Z][A-Za-z]?)?(?:[-.](?:\d{1,4}[A-Za-z]?|[A-Za-z]|[A-Z][A-Za-z]{1,2})){0,3}"
)
_NUMBER = rf"{_STEREO}?{_CORE}{_TAIL}'{{0,3}}"
_LABEL = rf"(?P<label>\((?:{_NUMBER})\)|\[(?:{_NUMBER})\]|{_NUMBER})"
_WORD = (
    r"(?:(?:[A-Z][A-Za-z]+\.? ){0,2}(?i:compound|example|preparation|intermediate|formula|structure"
    r"|description|ligand|catalyst|verbindung|beispiel|formel|composé|exemple|formule|compuesto"
    r"|ejemplo|(?:ex|cpd|cmpd|compd|comp|int|prep|no)\b\.?)(?i: no\.?)?"
    r"|\w{0,4}(?:化合物|[实実實]施例|[制製][备造備]例|参考例|合成例|中[间間]体|式|화합물|화학식|실시예|제조예|합성예|중간체))"
)
_ANY_CASE = rf"(?P<label>\(?(?:{_NUMBER}|[A-Z]{{1,2}})\)?)"
_UNITS = (
    r"%|°|[xX\u00d7] ?\d|(?:[mµμnk]?(?:g|[lLM]|mol|m|Da)|mol%|eq|equiv|h|hrs?|hours?|min|d|days?|atm|bar"
    r"|psi|steps?|examples?|[KCWVÅ]|mA|ppm|Hz|kcal|kJ|ee|dr|er|yield)\b"
)
_HEADING = re.compile(
    rf"[\[(<【]? ?{_WORD}[ :#-]*{_ANY_CASE} ?(?:[\])>】]|$|[:.]( |$)|(?= [A-Z\d(-]))"
)
# Each form of line, with its cost. The first that fits is taken.
_FORMS = [
    (re.compile(pattern), cost)
    for pattern, cost in (
        (rf"{_LABEL}[.,;:]?$", 0.0),  # 3a
        (rf"{_LABEL}(?: ?[,;] ?|: | (?=[(\[=]|\S+ ?[=%])|(?=\(|:\D))(?!{_UNITS})", 0.2),  # 3a, 85%
        (rf"[^=%]*[A-Za-z]\S* ?\((?P<label>{_NUMBER})\)(?:$|[,;:.]| [^a-z])", 0.5),  # nicotine (3)
        (rf"{_LABEL} (?!{_UNITS})\D", 0.9),  # 3 nicotine
        (rf".*(?:=.*[,;:]|%[,;]?) \(?(?P<label>{_NUMBER})\)?(?:$|[,;:]| \()", 0.9),  # R = H, 3a
        (rf"[^=%]*[^\d ,] {_LABEL}(?:$|[,;:] | \()", 1.2),  # amine 3
        (r"(?P<label>[A-Z]'*|\([A-Z]'*\))$", 1.2),  # A
    )
]
# Figures, claims and steps are numbered too; and so are variables, atoms and solvents.
_OTHER = re.compile(
    r"\W*(?:(?i:fig|scheme|table|chart|step|stage|entry|claim|page|method|route|ref|eq|ph\b|chem\b)"
    r"|[图図表化]|步骤|工程|청구항|단계|반응식|[도표] )"
)
_NO_LABEL = re.compile(
    r"[RXYZ]\d|Ar\d|[CHNO]-?\d\d?'*|.*\d(?:eq|min|mg|mol|nm|mM|mL|nM)|\d+\.\d+|[CHNOFSPRXYZ]"
)
_STEP = re.compile(
    r"(?:\[\d+\] ?)?(?:\W?(?i:step|stage|part|schritt|stufe|étape)\b|步骤|第.步|工程|단계|\(?(?:[a-z]|\d|[iv]+)\) |\d+\.\d+\.? )"
)
_FOOTNOTE = re.compile(r"[ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖ](?:,?[ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖ])*|(?<=\w)[*†‡]+")
_SCRIPT = re.compile(r"[⁰¹²³⁴⁵⁶⁷⁸⁹₀-₉]")


class Number(NamedTuple):
    text: str
    cost: float  # 0 if the line could hardly be anything else
    is_named: bool  # by a word such as "Example"


def compound_number(words: Sequence[Word]) -> Number | None:
    """The number that a line gives to a compound, as in "3a, 85%" or "Example 12: a name"."""
    marked = _FOOTNOTE.sub("", " ".join(word.text for word in words))
    line = _tidied(marked)
    if heading := _HEADING.match(line):
        return Number(_balanced(heading["label"]), 0.0, True)
    if _OTHER.match(line):
        return None
    for form, cost in _FORMS:
        if found := form.match(line):
            label = found["label"]
            holders = [word for word in words if label in _tidied(word.text)]
            is_bold = any(word.is_bold for word in holders)
            is_formula = any(
                _SCRIPT.search(w.text) and len(w.text) <= len(label) + 1 for w in holders
            )
            doubt = 2.0 * is_formula + 2.0 * bool(_NO_LABEL.fullmatch(label))
            return Number(label, cost * (0.5 if is_bold else 1.5) + doubt, False)
    return None


def is_step(words: Sequence[Word]) -> bool:
    """Whether a line opens one step of an example, which need not make the example's compound."""
    return bool(_STEP.match(plain(" ".join(word.text for word in words))))


def _tidied(text: str) -> str:
    """Undo what typesetting and OCR add: spaces in brackets, curly primes, and l or 1 for I."""
    text = re.sub(r"(?<=[(\[]) | (?=[)\]])", "", plain(text))
    text = re.sub("[\u2019\u2032`]", "'", text).replace('"', "''")
    text = re.sub(r"(?<=[A-Z\d]) ?- ?(?=\d)", "-", text)
    return re.sub(
        r"(?<![\w-])(?:[Il|]*[VX][IVXl|1]*|[Il|][Il|1]*|1[Il|][Il|1]+)(?=[a-h]?\b)",
        lambda found: re.sub("[l|1]", "I", found[0]),
        text,
    )


def _balanced(label: str) -> str:
    return label if label.count("(") == label.count(")") else label.strip("()")
