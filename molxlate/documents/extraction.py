"""The pipeline: a page to its structures, the compounds that it defines, and its reactions."""

from dataclasses import replace

from molxlate.documents.finding.detector import detect
from molxlate.documents.finding.drawings import RegionReader
from molxlate.documents.finding.order import reading_order
from molxlate.documents.labels.assignment import find_labels
from molxlate.documents.labels.notes import nearby_lines, with_notes
from molxlate.documents.pages import PageSource, in_fractions
from molxlate.documents.r_groups.compounds import with_compounds
from molxlate.documents.reactions.assembly import with_reactions
from molxlate.documents.text.page_text import PageText
from molxlate.reader.reader import Reader
from molxlate.results.document import Contents, Structure
from molxlate.results.options import Options


def read_page(page: PageSource, reader: Reader, options: Options) -> Contents:
    layout = detect(page)
    drawings = RegionReader(page, layout, reader, options).drawings()
    found = [drawn for drawn in drawings if drawn.is_structure]
    if not found:
        return Contents()
    found = [found[index] for index in reading_order([drawn.box for drawn in found], layout)]
    drawn = tuple(
        Structure(number, in_fractions(each.box, page), each.reading.as_result())
        for number, each in enumerate(found, start=1)
    )
    contents, stage = Contents(drawn), "labels"
    try:
        text = PageText(page, [each.box for each in found])
        labels = find_labels(text)
        described = zip(drawn, found, labels, nearby_lines(found, text, layout), strict=True)
        structures = []
        for structure, each, label, lines in described:
            reading = with_notes(each.reading, [label.text, *lines], options.groups).as_result()
            structures.append(replace(structure, reading=reading, label=label.text))
        contents, stage = Contents(tuple(structures)), "R groups"
        structures = with_compounds(structures, text, layout, options)
        contents, stage = Contents(tuple(structures)), "reactions"
        boxes = [label.box for label in labels]
        return with_reactions(structures, boxes, found, text, layout, page, options)
    except Exception as error:  # noqa: BLE001 - what the earlier stages found is still good
        return contents._replace(error=f"reading the page's {stage} failed: {error!r}")
