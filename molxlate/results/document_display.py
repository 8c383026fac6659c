"""Pages with their boxes, each crop beside its molecule, and reactions, for notebooks."""

from collections.abc import Sequence
from html import escape
from io import BytesIO

from PIL import Image, ImageDraw, ImageFont

from molxlate.results.display import (
    as_drawn,
    image_html,
    in_few_colours,
    molecule_png,
    reaction_png,
)
from molxlate.results.document import Page, Reaction, Structure
from molxlate.results.reading import Kind

# A notebook stores what it shows.
MOST_PAGES, MOST_STRUCTURES = 5, 60
MOST_REACTIONS = 8  # of a page

_COLOURS = {Kind.MOLECULE: "#0072b2", Kind.MARKUSH: "#009e73", Kind.FRAGMENT: "#8e44ad"}
_FAILED = "#d55e00"
_PICTURE_WIDTH = 260  # in a table's cell


def pages_html(pages: Sequence[Page]) -> str:
    """The first pages that have anything to show, and a count of what is left out."""
    filled = [page for page in pages if page.structures or page.error]
    parts, shown = [], 0
    for page in filled[:MOST_PAGES]:
        structures = page.structures[: MOST_STRUCTURES - shown]
        parts.append(_page_html(page, structures))
        if (shown := shown + len(structures)) == MOST_STRUCTURES:
            break
    total, failed = sum(len(page.structures) for page in pages), sum(bool(p.error) for p in pages)
    reactions = sum(len(page.reactions) for page in pages)
    summary = (
        (f"{escape(pages[0].path)}<br>" if pages and pages[0].path else "")
        + f"Pages: {len(pages):,}"
        + f", of which {failed:,} failed" * bool(failed)
        + f". Structures: {total:,}"
        + f", of which the first {shown} are shown" * (shown < total)
        + f". Reactions: {reactions:,}" * bool(reactions)
    )
    return f"<div><p>{summary}.</p>{''.join(parts)}</div>"


def structures_html(structures: Sequence[Structure]) -> str:
    heads = "".join(f"<th>{name}</th>" for name in ("", "label", "drawing", "molecule", ""))
    return f"<table><tr>{heads}</tr>{''.join(map(_row_html, structures))}</table>"


def reactions_html(reactions: Sequence[Reaction]) -> str:
    heads = "".join(f"<th>{name}</th>" for name in ("", "label", "reaction", ""))
    return f"<table><tr>{heads}</tr>{''.join(map(_reaction_row_html, reactions))}</table>"


def _page_html(page: Page, structures: Sequence[Structure]) -> str:
    more = max(len(page.reactions) - MOST_REACTIONS, 0)
    return (
        f"<h4>Page {page.number}</h4>"
        + f"<p>{escape(page.error)}</p>" * bool(page.error)
        + (image_html(_with_boxes(page), "jpeg", "the page") if page.preview else "")
        + (structures_html(structures) if structures else "")
        + (reactions_html(page.reactions[:MOST_REACTIONS]) if page.reactions else "")
        + f"<p>And {more} more in the page's <code>reactions</code>.</p>" * bool(more)
    )


def _row_html(structure: Structure) -> str:
    reading = structure.reading
    molecule = as_drawn(reading.molfile, reading.atoms, reading.bonds)
    facts = (
        f"{structure.kind}, confidence {structure.confidence:.2f}",
        f"made from structure {structure.template}" * bool(structure.template),
        f"{structure.formula}, {structure.weight} g/mol" * bool(structure.formula),
        *(structure.smiles, structure.inchikey, structure.error, structure.warning),
    )
    pngs = {"the drawing": structure.crop, "the molecule": molecule and molecule_png(molecule)}
    pictures = [
        image_html(in_few_colours(png), "png", alt) if png else "" for alt, png in pngs.items()
    ]
    return _cells_html(structure, pictures, facts)


def _reaction_row_html(reaction: Reaction) -> str:
    sides = (" + ".join(map(str, side)) for side in (reaction.reactants, reaction.products))
    facts = (
        f"structures {' → '.join(sides)}, confidence {reaction.confidence:.2f}",
        f"made from reaction {reaction.template}" * bool(reaction.template),
        reaction.conditions,
    )
    picture = image_html(reaction_png(reaction.smiles), "png", "the reaction")
    return _cells_html(reaction, [picture], facts)


def _cells_html(item: Structure | Reaction, pictures: list[str], facts: Sequence[str]) -> str:
    lines = "<br>".join(f"<code>{escape(fact)}</code>" for fact in facts if fact)
    cells = str(item.number), escape(item.label), *pictures, lines
    width = 2 * _PICTURE_WIDTH // len(pictures)
    style = f"text-align:left;overflow-wrap:anywhere;max-width:{width}px"
    return "<tr>" + "".join(f'<td style="{style}">{cell}</td>' for cell in cells) + "</tr>"


def _with_boxes(page: Page) -> bytes:
    """Drawn into the picture, since many viewers of notebooks strip what would place them on it."""
    image = Image.open(BytesIO(page.preview)).convert("RGB")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(13)
    for structure in page.structures:
        if structure.box:
            colour = _FAILED if structure.error else _COLOURS[structure.kind]
            x0, y0, x1, y1 = (a * b for a, b in zip(structure.box, image.size * 2, strict=True))
            pen.rectangle((x0 - 3, y0 - 3, x1 + 3, y1 + 3), outline=colour, width=2)
            place, number = (max(x0 - 3, 0), max(y0 - 19, 0)), str(structure.number)
            pen.text(place, number, colour, font, stroke_width=2, stroke_fill="white")
    image.save(jpeg := BytesIO(), "JPEG", quality=80)
    return jpeg.getvalue()
