"""The items and their traces, as JSON for the page's script."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from mindseye.core.cells import Cell
from mindseye.core.image import Image
from mindseye.core.problem import Corners
from mindseye.core.trace import ModelCall, Thought, ToolCall, Trace
from mindseye.report.privacy import without_paths
from mindseye.report.thumbnails import MAX_PICTURES, edge_for, shows_as_seen, thumbnails
from mindseye.store import RunFolder
from mindseye.verdict import wording
from mindseye.verdict.evidence import crops_shown, pages_shown
from mindseye.verdict.scoresheet import Scoresheet

MAX_ITEMS = 10_000
MAX_TRACE_CHARACTERS = 80_000_000
# Prompts repeat the question and the thoughts, so only small runs have room for them.
_MAX_TRACES_WITH_PROMPTS = 3_000
_MAX_TEXT = 6_000
# Replies made elsewhere do not say which pages of a document they saw.
_IMPORTED_PAGES = 3


class Gallery:
    """Read `items` to its end before `pictures` and `omissions`."""

    def __init__(self, folder: RunFolder, results: Scoresheet) -> None:
        self._folder = folder
        self._results, self._imported = results, folder.facts.imported
        self._pictures: dict[Image, int] = {}
        self._without_traces = self._longest_edge = 0
        self._with_prompts = len(results.rows) * len(results.strategies) <= _MAX_TRACES_WITH_PROMPTS

    def items(self) -> Iterator[str]:
        ids, room = list(self._results.rows), MAX_TRACE_CHARACTERS
        for row in self._most_telling_first()[:MAX_ITEMS]:
            self._without_traces += room <= 0
            text = to_script(self._item(ids[row], row, with_traces=room > 0))
            room -= len(text)
            yield text

    def pictures(self) -> Iterator[str]:
        images = list(islice(self._pictures, MAX_PICTURES))
        for image, url in zip(images, thumbnails(images, self._folder), strict=True):
            name = image.digest if url and shows_as_seen(image, self._folder) else None
            yield json.dumps(url and _filled({"url": url, "name": name, "page": image.page}))

    def reductions(self) -> Iterator[str]:
        if not self._with_prompts:
            yield f"Prompts are left out of runs with over {_MAX_TRACES_WITH_PROMPTS:,} results."
        if self._longest_edge > (edge := edge_for(min(len(self._pictures), MAX_PICTURES))):
            yield f"Pictures are shrunk to {edge:,} pixels. Click one for its original, if it has a file."

    def omissions(self) -> Iterator[str]:
        if (items := len(self._results.rows)) > MAX_ITEMS:
            yield f"This list holds {MAX_ITEMS:,} of the {items:,} items."
        if self._without_traces:
            yield f"The traces of {wording.count(self._without_traces, 'item')} are left out."
        if len(self._pictures) > MAX_PICTURES:
            yield f"{wording.count(len(self._pictures) - MAX_PICTURES, 'picture')} had no room."

    def _most_telling_first(self) -> list[int]:
        """Where room runs out, it goes to the items on which strategies disagree or fail."""
        telling = np.zeros(len(self._results.rows), dtype=bool)
        columns = self._results.strategies.values()
        if columns:
            scores = np.array([column.scores for column in columns])
            telling = np.fmax.reduce(scores) > np.fmin.reduce(scores)
        for column in columns:
            telling[list(column.failures)] = True
        return [int(row) for row in np.argsort(~telling, kind="stable")]

    def _item(self, item_id: str, row: int, *, with_traces: bool) -> dict[str, Any]:
        example = self._folder.example(item_id)
        own = {image.digest: image for image in example.problem.images}
        # A document may have hundreds of pages. Only those that were shown or hold a value are rendered.
        pages: set[int | None] = set()
        results: list[dict[str, Any] | None] = []
        for name, column in self._results.strategies.items():
            if (status := column.status[row]) is None:
                results.append(None)
                continue
            score, cost = column.scores[row], column.cost(self._results.unit)[row]
            result: dict[str, Any] = {
                "status": status,
                "score": None if np.isnan(score) else round(float(score), 9),
                "prediction": _clip(column.predictions[row] or ""),
                "missed": [field for field, right in column.fields.get(row, {}).items() if not right],
                "judged": row in column.judged,
                "error": _clip(without_paths(column.failures.get(row, ""))),
                "cost": None if np.isnan(cost) else wording.item_cost(cost, self._results.unit),
            }
            if with_traces and (trace := self._folder.trace(item_id, name)):
                cells = trace.answer.cells if trace.answer else {}
                places = {
                    field: own[one.place.image]
                    for field, one in cells.items()
                    if one.place and one.place.image in own
                }
                pages |= {*pages_shown(example.problem, trace), *(image.page for image in places.values())}
                result |= self._trace(trace)
                result["cells"] = [
                    self._cell(field, one, column.fields.get(row, {}).get(field), places.get(field))
                    for field, one in cells.items()
                ]
                result["crops"] = [
                    self._box(crop.of, crop.window) for crop in crops_shown(example.problem, trace)
                ]
            results.append(_filled(result))
        # An image that `grade` did not find has no size.
        found = [image for image in example.problem.images if image.width]
        if self._imported:
            pages = {image.page for image in found[:_IMPORTED_PAGES]}
        images = [image for image in found if not image.document or image.page in pages]
        with_gold = [image for image in example.problem.images[:1] if image in images]
        return _filled(
            {
                "row": row,
                "id": without_paths(item_id),
                "question": _clip(example.problem.question),
                "choices": [_clip(choice) for choice in example.problem.choices],
                "answer": example.answer and _clip(example.answer),
                "accepted": [_clip(other) for other in example.also_accepted[:50]],
                "boxes": [self._box(image, box) for image in with_gold for box in example.boxes],
                "files": list(map(without_paths, example.files)),
                "category": example.category,
                "images": self._numbers(images),
                "unseen": len(found) - len(images) or None,
                "lost": len(example.problem.images) - len(found) or None,
                "evidencePages": example.evidence_pages,
                "results": results,
            }
        )

    def _trace(self, trace: Trace) -> dict[str, Any]:
        calls = [call for call in trace.calls if self._with_prompts or isinstance(call, ToolCall)]
        steps = {"thoughts": [*map(self._thought, trace.thoughts)], "calls": [*map(self._call, calls)]}
        # A tool's error may name a file, and thoughts and prompts repeat it.
        if any(isinstance(call, ToolCall) and call.error for call in trace.calls):
            for step in (*steps["thoughts"], *steps["calls"]):
                step |= {key: without_paths(step[key]) for key in ("asked", "text") if key in step}
        shown: dict[str, Any] = dict(steps)
        if answer := trace.answer:
            shown |= {
                "reasoning": _clip(answer.reasoning),
                "reply": _clip(answer.text),
                "method": answer.method,
            }
            shown["confidence"] = answer.confidence and round(answer.confidence, 3)
        return shown

    def _cell(self, name: str, cell: Cell, right: bool | None, image: Image | None) -> dict[str, Any]:
        return _filled(
            {
                "name": name,
                "written": _clip(cell.written or ""),
                "first": cell.replaced and _clip(cell.replaced.written or "nothing"),
                "correct": None if right is None else int(right),
                "confidence": None if cell.confidence is None else f"{cell.confidence:.3f}",
                "reason": without_paths(cell.reason or ""),
                "place": image
                and cell.place
                and self._box(image, cell.place.xyxy(image.width, image.height)),
            }
        )

    def _thought(self, thought: Thought) -> dict[str, Any]:
        kind = thought.kind + f", page {', '.join(map(str, thought.pages))}" * bool(thought.pages)
        return _filled({"kind": kind, "text": _clip(thought.text), "images": self._numbers(thought.images)})

    def _call(self, call: ModelCall | ToolCall) -> dict[str, Any]:
        if isinstance(call, ToolCall):
            asked = json.dumps(call.arguments, ensure_ascii=False)
            kind, text, images = call.tool, call.error or call.result.text, call.result.images
        else:
            parts = (part for message in call.request.messages for part in message.parts)
            asked = "\n\n".join(part for part in parts if isinstance(part, str))
            kind, text, images = "model", call.request.start + call.reply.text, call.request.images
        return _filled(
            {"kind": kind, "asked": _clip(asked), "text": _clip(text), "images": self._numbers(images)}
        )

    def _box(self, image: Image, corners: Corners) -> list[float]:
        """The picture's number, and then the corners as shares of it."""
        sizes = (image.width, image.height) * 2
        return [
            *self._numbers([image]),
            *(round(edge / (size or 1), 4) for edge, size in zip(corners, sizes, strict=True)),
        ]

    def _numbers(self, images: Sequence[Image]) -> list[int]:
        self._longest_edge = max([self._longest_edge, *(max(image.width, image.height) for image in images)])
        return [self._pictures.setdefault(image, len(self._pictures)) for image in images]


def to_script(value: object) -> str:
    """JSON that cannot end the script element that holds it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value or type(value) in (int, float)}


def _clip(text: str) -> str:
    """Keeps the end too, since that is where a reply gives its answer."""
    if len(text) <= _MAX_TEXT + 100:
        return text
    half = _MAX_TEXT // 2
    return f"{text[:half]}\n[{len(text) - _MAX_TEXT:,} characters left out]\n{text[-half:]}"
