"""The grammar of compound numbers: what in a line of text might be one, and how surely."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from molxlate.documents.text.words import Word, plain

# A number is a numeral between what may come before and after it: (R)-3a'-d2.
_ROMAN = r"(?:XL|L(?=[IVX]))?X{0,3}(?:IX|IV|V?I{0,3})(?<=[IVXL])(?:[a-z]|[a-h]{2}|[A-H])?"
_PREFIX = r"(?:[A-Z]{1,3}|[A-Z][a-z]{1,2})(?:[-.]\d{1,4}|\d\d?)|[A-Z]\d{3,4}"
_ARABIC = rf"(?:[1-9]\d{{0,3}}|0\d[1-9]|0[1-9]0?|{_PREFIX})(?:[a-z]{{1,3}}|[A-Z][a-z]?)?"
_STEREO = r"(?:\([-+±RSEZPMa,/\d ]{1,9}\)|rac|ent|epi|meso|cis|trans|syn|anti|endo|exo|[EZ])-"
_SUFFIX = r"[-.](?:\d{1,4}[A-Za-z]?|[A-Za-z]\d?|[A-Z][A-Za-z]{1,2})|·\d?[A-Z]\w+"
_NUMBER = rf"(?:{_STEREO})?(?:{_ARABIC}|{_ROMAN})(?:'+[a-z]?)?(?:{_SUFFIX}){{0,3}}'*"
_LABEL = rf"(?P<label>\({_NUMBER}\)|\[{_NUMBER}\]|{_NUMBER})"
_UNIT = (
    r"%|°|[xX\u00d7] ?\d|(?:[mμnk]?(?:g|[lLM]|mol|m|Da)|eq|equiv|h|hrs?|hours?|min|d|days?|atm|bar"
    r"|psi|steps?|examples?|[KCWVÅ]|mA|ppm|Hz|kcal|kJ|ee|dr|er|yield|and|or|to)\b"
)
_BEFORE_DATA = r"[,;:.] |[,;:](?=\D)|[,;:.](?=\d\d%)| ?(?=[(\[=])| (?=\S+ ?[=%])"
# Each form of line, with its cost. The first that fits is taken.
_FORMS = {
    rf"{_LABEL}[.,;:]?$": 0.0,  # 3a
    rf"{_LABEL}[,;:.]? ?(?:[RXYZn]|Ar)\d?'* ?=": 0.2,  # 3a R = H
    rf"{_LABEL}(?:{_BEFORE_DATA})(?!{_UNIT})": 0.2,  # 3a, 85%
    rf"[^=%]*[a-z]{{3}}[^=%]*\((?P<label>{_NUMBER})\)(?:$|[,;:.]| [^a-z])": 0.5,  # nicotine (3)
    rf"[^\x00-\x7f]{{2,4}} ?{_LABEL}$": 0.5,  # a word that OCR does not know, as Korean ones
    rf"{_LABEL} (?!{_UNIT})\D": 0.9,  # 3 nicotine
    rf".*(?:=.*[,;:]|%[,;]?) \(?(?P<label>{_NUMBER})\)?(?:$|[,;:]| \()": 0.9,  # R = H, 3a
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
    r"(?:\[\d{4,5}\] ?)?[\[(<【]? ?"  # a paragraph's number, and a bracket
    r"(?:(?P<of>[A-Z]\w+ (?i:of) )|(?:[A-Z][A-Za-z]+\.? ){0,2}|[^\x00-\x7f]{0,3})"  # "Reference"
    rf"(?:(?P<example>{_EXAMPLE})|{_COMPOUND})(?![A-Za-z])(?i: no\.?)?[ :#-]*"
    rf"(?P<label>\(?(?:{_NUMBER}|[A-Z])\)?) ?"
    r"(?:[\])>】:.,]?$|(?P<title>[\])>】]|[:.,](?!\d)|(?<= )[^a-z]|의|[\u3001-\u9fff]))"
)
_CLOSING = re.compile(rf"[a-z] ?\((?:(?:{_EXAMPLE}|{_COMPOUND}) ?)?(?P<label>{_NUMBER})\)[.:]?$")
_STEP = re.compile(
    r"(?:\[\d+\] ?)?(?:\W?(?i:step|stage|part|schritt|stufe|étape)\b|步骤|第.步|工程|단계"
    r"|\(?(?:[a-z]|\d|[iv]+)\) |\d+\.\d+\.? )"
)
# Figures, claims and references are numbered too.
_OTHER = re.compile(
    r"\W*(?:(?i:fig|scheme|table|chart|step|stage|entry|claim|page|method|route|ref|path|from"
    r"|(?:eq|ph|chem)\b)|I+, ?[ivx]+\b|[图図表化]|步骤|工程|청구항|단계|반응식|[도표] )"
)
# What fits the grammar and is mostly something else, with its cost unless it is bold.
_DOUBTFUL = {
    r"(?:[RXYZ]|Ar)\d\w?'*|[CHNOFSPRXYZ]": 2.7,  # a variable or an atom
    r"(?:[CNOSPB][HFOl]{1,2}|Me|Et)\d(?:[A-Z][a-z]?)?|H\d[A-Z].*": 2.7,  # a formula
    r".*\d(?:eq|min|mg|mol|nm|mM|mL|nM)|\d+\.\d\d?|\d{3,}\.\d+": 2.7,  # an amount
    r"ID|[IE]C50": 2.7,  # the head of a column
    r"\(?\d+[RSEZ]\)?|\[\d+\]|[A-Z]\d{2,4}[A-Z]": 2.7,  # a configuration, a reference, a mutant
    r"[CHNO]\d\d?'*|\d\dh": 1.0,  # an atom's number, or hours
}
_LONGEST = 200  # characters of a line that are looked at
_FORMULA = re.compile(r"[A-Z]\w*[⁰¹²³⁴-⁹₀-₉]\w*")
_FOOTNOTE = re.compile(r"[ᵃᵇᶜᵈᵉᶠᵍʰⁱ](?:,?[ᵃᵇᶜᵈᵉᶠᵍʰⁱ])*|(?<=\w)[*†‡]+|(?<=\d[a-z])[°⁰¹²³⁴-⁹]")
_LOOKALIKES = {"1": "l", "I": "li", "0": "o", "O": "o", "9": "gq"}


class Number(NamedTuple):
    text: str
    form: float = 0  # the cost of what else its line says
    spelling: float = 0  # the cost of its looking like something else
    is_named: bool = False  # by a word such as "Compound"
    is_title: bool = False  # as "Example 1" is, or "Compound 1: a name", which may head a scheme


def compound_number(words: Sequence[Word]) -> Number | None:
    """The number that a line gives to a compound, as in "3a, 85%" or "Example 12: a name"."""
    line = _tidied(" ".join(word.text for word in words)[:_LONGEST])
    if (named := _NAMED.match(line)) and named["label"] != "ID":
        label = named["label"]
        label = label if label.count("(") == label.count(")") else label.strip("()")
        return Number(label, is_named=True, is_title=any(named.group("example", "of", "title")))
    if _OTHER.match(line):
        return None
    for form, cost in _FORMS.items():
        if found := re.match(form, line):
            label = found["label"]
            own = [word for word in words if label in _tidied(word.text)]
            is_bold = any(word.is_bold for word in own)
            is_formula = any(_FORMULA.fullmatch(word.text) for word in own)
            doubts = (more for other, more in _DOUBTFUL.items() if re.fullmatch(other, label))
            doubt = 2.7 if is_formula else next(doubts, 0)
            if is_bold:
                return Number(label, 0.5 * cost, 0.7 * doubt)
            return Number(label, 1.5 * cost, doubt)
    return None


def closing_number(words: Sequence[Word]) -> str:
    """The number at the end of a title, as in "... quinoline (Compound 12):". Else it is empty."""
    found = _CLOSING.search(_tidied(" ".join(word.text for word in words)[-_LONGEST:]))
    return found["label"] if found else ""


def is_title(words: Sequence[Word]) -> bool:
    number = compound_number(words)
    return number is not None and number.is_title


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
