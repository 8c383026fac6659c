"""A page's reactions: one for each arrow, and one for each product of a scope figure."""

from collections.abc import Iterator, Sequence

from molxlate.chem.equations import are_alike
from molxlate.chem.ligands import is_metal
from molxlate.chem.substitution import variables_of
from molxlate.documents.finding.detector import Layout
from molxlate.documents.finding.drawings import Drawn
from molxlate.documents.pages import PageSource
from molxlate.documents.reactions.arrows import may_have_arrows
from molxlate.documents.reactions.conditions import conditions_of, written_reactants
from molxlate.documents.reactions.equation import Equation
from molxlate.documents.reactions.scope import Scope
from molxlate.documents.reactions.steps import find_steps
from molxlate.documents.reactions.strokes import Strokes
from molxlate.documents.reactions.surroundings import Surroundings
from molxlate.documents.text.page_text import PageText
from molxlate.results.document import Contents, Structure
from molxlate.results.options import Options
from molxlate.results.reading import Box, Kind

_UNLIKE = 0.5  # the certainty of a reaction whose sides have little in common


def with_reactions(
    structures: Sequence[Structure],
    labels: Sequence[Box | None],
    drawings: Sequence[Drawn],
    text: PageText,
    layout: Layout,
    source: PageSource,
    options: Options,
) -> Contents:
    """The first structures are the `drawings`. Worked-out reactants are added."""
    if not may_have_arrows(layout, drawings):
        return Contents(tuple(structures))
    page = Surroundings(text, Strokes(layout, drawings))
    drawn = list(_drawn(structures, [page.upright(box) for box in labels if box], page, options))
    scope = Scope(structures, drawn, page, source, options.groups)
    equations = [*drawn, *scope.equations()]
    reactions = (each.numbered(number, source) for number, each in enumerate(equations, start=1))
    return Contents(tuple(scope.structures), tuple(reactions))


def _drawn(
    structures: Sequence[Structure], labels: list[Box], page: Surroundings, options: Options
) -> Iterator[Equation]:
    def among(items: frozenset[int]) -> tuple[Structure, ...]:
        return tuple(structures[item] for item in sorted(items) if item in page.structures)

    def variables(side: Sequence[Structure]) -> set[str]:
        general = (each.reading.sketch for each in side if each.kind is Kind.MARKUSH)
        return {name for sketch in general for name in variables_of(sketch, options.groups)}

    seen = set()
    for step in sorted(find_steps(page), key=lambda step: (min(step.after.items), -step.certainty)):
        reactants, products = among(step.before.items | step.beside), among(step.after.items)
        sides = step.before.items | step.beside, step.after.items
        if sides in seen or (step.arrow.is_two_way and not _is_change(reactants, products)):
            continue
        before, after = ([each.reading for each in side] for side in (reactants, products))
        is_alike = are_alike(before, after)
        if not is_alike and step.is_far:
            continue
        seen.add(sides)
        wanted = variables(products) - variables(reactants)
        if not (reactants or wanted):
            continue
        conditions = conditions_of(step, page, labels)
        formulas = written_reactants(step, page, conditions, wanted, options.groups)
        if reactants or any(not formula.inchi for formula in formulas):
            box = page.text.shown(step.arrow.box)
            certainty = step.certainty * (1 if is_alike else _UNLIKE)
            sources = *before, *formulas, *after
            yield Equation(reactants, formulas, products, conditions, certainty, sources, box)


def _is_change(before: Sequence[Structure], after: Sequence[Structure]) -> bool:
    """Whether an arrow with two heads is neither resonance nor an equilibrium of complexes."""
    if any(is_metal(atom) for each in (*before, *after) for atom in each.reading.atoms):
        return False
    one, other = ({each.inchi or each.smiles for each in side} for side in (before, after))
    return one != other
