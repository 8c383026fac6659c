"""The grammar of compound numbers: what in a line of text might be one, and how surely."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from molxlate.documents.words import Word, plain

_ROMAN = r"(?:XL|L(?=[IVX]))?X{0,3}(?:IX|IV|V?I{0,3})(?<=[IVXL])(?:[a-z]|[a-h]{2}|[A-H])?"
_ARABIC = r"(?:[1-9]|[A-Z][A-Za-z]{0,3}[-.]?\d)\d{0,3}(?:[a-z]{1,3}|[A-Z][A-Za-z]?)?"
_STEREO = r"(?:\([-+±RSEZPMa,/\d ]{1,9}\)|rac|ent|epi|meso|cis|trans|syn|anti|endo|exo|[EZ])-"
_SUFFIX = r"[-.](?:\d{1,4}[A-Za-z]?|[A-Za-z]\d?|[A-Z][A-Za-z]{1,2})"
NUMBER = rf"(?:{_STEREO})?(?:{_ARABIC}|{_ROMAN})(?:'+[a-z]?)?(?:{_SUFFIX}){{0,3}}'*"
_LABEL = rf"(?P<label>\({NUMBER}\)|\[{NUMBER}\]|{NUMBER})"
_UNIT = (
    r"%|°|[xX\u00d7] ?\d|(?:[mμnk]?(?:g|[lLM]|mol|m|Da)|eq|equiv|h|hrs?|hours?|min|d|days?|atm|bar"
    r"|psi|steps?|examples?|[KCWVÅ]|mA|ppm|Hz|kcal|kJ|ee|dr|er|yield|and|or|to)\b"
)
# Each form of line, with its cost. The first that fits is taken.
_FORMS = {
    rf"{_LABEL}[.,;:]?$": 0.0,  # 3a
    rf"{_LABEL}(?:[,;:] |[,;:](?=\D|\d+%)| ?(?=[(\[=])| (?=\S+ ?[=%]))(?!{_UNIT})": 0.2,  # 3a, 85%
    rf"[^=%]*[a-z]{{3}}[^=%]*\((?P<label>{NUMBER})\)(?:$|[,;:.]| [^a-z])": 0.5,  # nicotine (3)
    rf"[^\x00-\x7f]{{2,4}} ?{_LABEL}$": 0.5,  # a word that OCR does not know, as Korean ones
    rf"{_LABEL} (?!{_UNIT})\D": 0.9,  # 3 nicotine
    rf".*(?:=.*[,;:]|%[,;]?) \(?(?P<label>{NUMBER})\)?(?:$|[,;:]| \()": 0.9,  # R = H, 3a
    rf"[^=%]*[^\d ,:] {_LABEL}(?:$|[,;:] | \()": 1.2,  # amine 3
    r"(?P<label>\([A-Z]'*\))$": 0.4,  # (A)
    r"(?P<label>[A-Z]'*)$": 1.2,  # A
}
_EXAMPLE = (
    r"(?i:example|preparation|description|beispiel|exemple|ejemplo|ex\.?|prep\.?)"
    r"|[实実實]施例|[制製][备造備]例|参考例|合成例|실시예|제조예|합성예"
)
_COMPOUND = (
    r"(?i:compound|intermediate|formula|structure|ligand|catalyst|verbindung|formel|composé|formule"
    r"|compuesto|fórmula|(?:cpd|cmpd|compd|comp|no)\.?|int\.|int )"
    r"|化合物|中[间間]体|式|화합물|화학식|중간체"
)
_NAMED = re.compile(
    rf"(?:\[\d{{4,5}}\] ?)?[\[(<【]? ?(?:(?:[A-Z][A-Za-z]+\.? ){{0,2}}|[^\x00-\x7f]{{0,3}})"
    rf"(?:(?P<example>{_EXAMPLE})|{_COMPOUND})(?![A-Za-z])(?i: no\.?)?[ :#-]*"
    rf"(?P<label>\(?(?:{NUMBER}|[A-Z])\)?) ?"
    r"(?:[\])>】:.,]?$|(?P<title>[\])>】]|[:.,](?!\d)|(?<= )[^a-z]|의|[\u3001-\u9fff]))"
)
_STEP = re.compile(
    r"(?:\[\d+\] ?)?(?:\W?(?i:step|stage|part|schritt|stufe|étape)\b|步骤|第.步|工程|단계"
    r"|\(?(?:[a-z]|\d|[iv]+)\) |\d+\.\d+\.? )"
)
# Figures, claims and references are numbered too, and so are variables and atoms.
_OTHER = re.compile(
    r"\W*(?:(?i:fig|scheme|table|chart|step|stage|entry|claim|page|method|route|ref|path|from"
    r"|(?:eq|ph|chem)\b)|[图図表化]|步骤|工程|청구항|단계|반응식|[도표] )"
)
_DOUBTFUL = re.compile(
    r"(?:[RXYZ]|Ar)\d\w?'*|[CHNO]-?\d\d?'*|[CHNOFSPRXYZ]|ID|[IE]C50|\d+\.\d+|\(?\d+[RSEZ]\)?"
    r"|.*\d(?:eq|min|mg|mol|nm|mM|mL|nM)|(?:[CNOSPB][HFOl]{1,2}|H|Me|Et)\d[A-Z]?[a-z]?"
)
_FORMULA = re.compile(r"[A-Z]\w*[⁰¹²³⁴-⁹₀-₉]\w*")
_FOOTNOTE = re.compile(r"[ᵃᵇᶜᵈᵉᶠᵍʰⁱ](?:,?[ᵃᵇᶜᵈᵉᶠᵍʰⁱ])*|(?<=\w)[*†‡]+")
_LOOKALIKES = {"1": "l", "I": "li", "0": "o", "O": "o", "9": "gq"}


class Number(NamedTuple):
    text: str
    cost: float  # 0 if the line could hardly be anything else
    is_named: bool = False  # by a word such as "Compound"
    is_title: bool = False  # as "Example 1" is, or "Compound 1: a name", which may head a scheme


def compound_number(words: Sequence[Word]) -> Number | None:
    """The number that a line gives to a compound, as in "3a, 85%" or "Example 12: a name"."""
    line = _tidied(" ".join(word.text for word in words))
    if (named := _NAMED.match(line)) and named["label"] != "ID":
        label = named["label"]
        label = label if label.count("(") == label.count(")") else label.strip("()")
        return Number(label, 0.0, True, bool(named["example"] or named["title"]))
    if _OTHER.match(line):
        return None
    for form, cost in _FORMS.items():
        if found := re.match(form, line):
            label = found["label"]
            own = [word for word in words if label in _tidied(word.text)]
            is_bold = any(word.is_bold for word in own)
            is_formula = any(_FORMULA.fullmatch(word.text) for word in own)
            is_doubtful = is_formula or bool(_DOUBTFUL.fullmatch(label))
            return Number(label, cost * (0.5 if is_bold else 1.5) + 2.2 * is_doubtful)
    return None


def is_step(words: Sequence[Word]) -> bool:
    """Whether a line opens one step of an example, which need not make the example's compound."""
    return bool(_STEP.match(plain(" ".join(word.text for word in words))))


def in_series(number: str, others: Collection[str]) -> str:
    """OCR's "21" is "2l" if the page has such as "2k" and "2m", and no other "2l"."""
    stem = number[:-1]
    for letter in _LOOKALIKES.get(number[-1:], ""):
        near = [stem + chr(ord(letter) + step) in others for step in (-2, -1, 1, 2)]
        if stem and sum(near) >= 2 and stem + letter not in others:
            return stem + letter
    return number


def _tidied(text: str) -> str:
    """Without footnotes' marks, curly primes, and the spaces that typesetting and OCR add."""
    text = plain(_FOOTNOTE.sub("", text)).translate(str.maketrans("\u2019\u2032`", "'''"))
    text = re.sub(r"(?<=[(\[]) | (?=[)\],;])", "", text.replace('"', "''"))
    return re.sub(r"(?<=[A-Z\d]) ?- ?(?=\d)", "-", text)
