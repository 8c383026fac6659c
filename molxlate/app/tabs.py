"""The app's page. To add a tab, add to `TABS` a function that places Gradio components."""

from collections.abc import Callable

import gradio as gr

from molxlate.app.figures import LEGEND
from molxlate.app.studies import Studies
from molxlate.app.study_tabs import study_tabs
from molxlate.app.templates import page_file


def _drawing() -> None:
    # Gradio's own inputs would not do: its image is re-encoded, its file cannot be pasted, and
    # both leave copies on disk. This one posts the bytes to `api/cards`.
    gr.HTML(
        html_template=page_file("drawing.html").replace("<!-- legend -->", LEGEND),
        js_on_load=page_file("drawing.js"),
        apply_default_css=False,
    )


TABS: dict[str, Callable[[], None]] = {"Read a drawing": _drawing}


def page(studies: Studies) -> gr.Blocks:
    blocks = gr.Blocks(title="molxlate", analytics_enabled=False, fill_width=True)
    with blocks:
        for title, place_components in (TABS | study_tabs(studies)).items():
            with gr.Tab(title):
                place_components()
    blocks.vibe_mode = False  # GRADIO_VIBE_MODE would add an editor of the app's own code
    return blocks
