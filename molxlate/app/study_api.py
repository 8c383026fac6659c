"""The studies' routes: JSON for the HTTP API, and HTML for their tabs."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np
from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool

from molxlate.app.bodies import Body, Shape, parsed
from molxlate.app.studies import Studies
from molxlate.app.templates import macro

_MOST_COMPARED = 12


class _Embed(Body):
    texts: list[str]


class _Condense(Body):
    text: str
    sentences: int = 3


class _Ask(Body):
    story: str
    question: str
    task: str = ""


class _Task(Body):
    task: str


def study_routes(studies: Studies) -> APIRouter:
    router = APIRouter()

    def route(path: str, shape: type[Shape], work: Callable[[Shape], object]) -> None:
        @router.post(path)
        async def handle(request: Request) -> Response:
            return JSONResponse(await run_in_threadpool(work, await parsed(shape, request)))

    def condense(body: _Condense) -> dict[str, Any]:
        return {"sentences": studies.condense(body.text, body.sentences)}

    def ask(body: _Ask) -> dict[str, Any]:
        answer = studies.ask(body.task, body.story, body.question)
        return {
            "answer": answer.text,
            "confidence": answer.confidence,
            "facts": answer.facts,
            "attention": answer.attention.tolist(),
        }

    def compare(body: _Embed) -> str:
        vectors = np.array(studies.embed(body.texts))
        cosines = vectors @ vectors[:_MOST_COMPARED].T
        return macro("cosines", body.texts, cosines.tolist(), vectors.round(5).tolist())

    def sample(body: _Task) -> dict[str, str]:
        facts, question, _ = random.choice(studies.asker(body.task).knowledge.samples)
        return {"story": "\n".join(facts), "question": question}

    route("/api/embed", _Embed, lambda body: {"vectors": studies.embed(body.texts)})
    route("/api/condense", _Condense, condense)
    route("/api/ask", _Ask, ask)
    route("/tabs/embed", _Embed, compare)
    route("/tabs/condense", _Condense, lambda body: macro("condensed", **condense(body)))
    route("/tabs/ask", _Ask, lambda body: macro("answered", **ask(body)))
    route("/tabs/story", _Task, sample)
    return router
