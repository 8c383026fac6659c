"""The tabs of the studies."""

import json
import random
from collections.abc import Callable, Iterable, Sequence
from functools import partial, wraps
from html import escape
from typing import ParamSpec

import gradio as gr
import numpy as np

from molxlate.app.studies import NO_ASKER, NO_EMBEDDER, Studies

Given = ParamSpec("Given")
_MOST_COMPARED = 12


def study_tabs(studies: Studies) -> dict[str, Callable[[], None]]:
    return {"Embed texts": partial(_embed, studies), "Ask about a story": partial(_ask, studies)}


def _embed(studies: Studies) -> None:
    if not studies.embedder:
        gr.Markdown(f"To embed and condense texts, {NO_EMBEDDER}.")
        return

    @_as_card
    def embed(box: str) -> str:
        texts = [line.strip() for line in box.splitlines() if line.strip()]
        vectors = np.array(studies.embed(texts))
        cosines = vectors @ vectors[:_MOST_COMPARED].T
        names = [f"{place}. {text}" for place, text in enumerate(texts, start=1)]
        headings = [f"cosine with {place + 1}" for place in range(cosines.shape[1])]
        listed = json.dumps(vectors.round(5).tolist())
        return (
            f"{_shaded(headings, cosines, names)}"
            f"<details><summary>The vectors, as JSON</summary><code>{listed}</code></details>"
        )

    @_as_card
    def condense(text: str, count: float) -> str:
        return "".join(f"<p>{escape(own)}</p>" for own in studies.condense(text, int(count)))

    with gr.Row():
        with gr.Column():
            texts = gr.Textbox(label="Texts, one a line", lines=8)
            gr.Button("Embed").click(embed, texts, gr.HTML(), api_visibility="private")
        if studies.embedder.config.kind == "text":
            with gr.Column():
                text = gr.Textbox(label="A long text", lines=8)
                count = gr.Slider(1, 20, 3, step=1, label="Sentences to keep")
                gr.Button("Condense").click(
                    condense, [text, count], gr.HTML(), api_visibility="private"
                )


def _ask(studies: Studies) -> None:
    if not studies.tasks:
        gr.Markdown(f"To ask about stories, {NO_ASKER}.")
        return

    def load(task: str) -> tuple[str, str, str]:
        facts, question, _ = random.choice(studies.asker(task).knowledge.samples)
        return "\n".join(facts), question, ""

    @_as_card
    def ask(task: str, story: str, question: str) -> str:
        answer = studies.ask(task, story, question)
        episodes = [f"episode {number + 1}" for number in range(len(answer.attention))]
        return (
            f'<header><h3>{escape(answer.text)}</h3><b class="confidence">confidence '
            f"{answer.confidence:.3f}</b></header>"
        ) + _shaded(episodes, answer.attention.T, answer.facts)

    first = next(iter(studies.tasks))
    sample = load(first)
    with gr.Row():
        with gr.Column():
            task = gr.Radio(list(studies.tasks), value=first, label="Task")
            story = gr.Textbox(sample[0], label="Story", lines=8)
            question = gr.Textbox(sample[1], label="Question")
            with gr.Row():
                another = gr.Button("Load a story")
                submit = gr.Button("Answer", variant="primary")
        with gr.Column():
            card = gr.HTML()
    gr.on(
        [another.click, task.change], load, task, [story, question, card], api_visibility="private"
    )
    gr.on(
        [submit.click, question.submit],
        ask,
        [task, story, question],
        card,
        api_visibility="private",
    )


def _as_card(work: Callable[Given, str]) -> Callable[Given, str]:
    """Gradio's own way to show an error would treat the user's words in it as HTML."""

    @wraps(work)
    def card(*given: Given.args, **named: Given.kwargs) -> str:
        try:
            body = work(*given, **named)
        except ValueError as error:
            body = f'<p class="error">{escape(str(error))}</p>'
        return f'<div class="molxlate"><article class="card">{body}</article></div>'

    return card


def _shaded(headings: Sequence[str], rows: Iterable[Iterable[float]], names: Sequence[str]) -> str:
    """A table of numbers up to one, each as blue as it is large."""
    lines = ["".join(f"<th>{heading}</th>" for heading in ("", *headings))]
    for name, row in zip(names, rows, strict=True):
        cells = (f'<td style="--share: {max(0, n):.2f}">{n:.2f}</td>' for n in row)
        lines.append(f"<th>{escape(name)}</th>{''.join(cells)}")
    return f'<table class="shaded">{"".join(f"<tr>{line}</tr>" for line in lines)}</table>'
