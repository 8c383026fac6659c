"""A document's structures as a table to filter and sort."""

import pandas as pd

from molxlate.results.document import REACTION_COLUMNS, STRUCTURE_COLUMNS, Document


def structure_table(document: Document) -> pd.DataFrame:
    """The rows of `molxlate extract`, with their columns even if there is no row."""
    table = pd.DataFrame(document.export(), columns=list(STRUCTURE_COLUMNS))
    return table.astype(dict.fromkeys(("page", "structure", "template"), "Int64"))


def reaction_table(document: Document) -> pd.DataFrame:
    """Likewise, the rows of its `--reactions`."""
    table = pd.DataFrame(document.export_reactions(), columns=list(REACTION_COLUMNS))
    return table.astype(dict.fromkeys(("page", "reaction", "template"), "Int64"))
