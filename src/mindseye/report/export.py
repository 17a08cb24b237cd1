"""A row for each item and strategy, for other tools."""

import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from mindseye.core.usage import Usage
from mindseye.io.tables.writing import write_rows, write_text
from mindseye.store import RunFolder
from mindseye.verdict.costs import itemise
from mindseye.verdict.evidence import crops_shown
from mindseye.verdict.scoresheet import chosen_strategies

_TYPES = {
    **dict.fromkeys(["id", "strategy", "status", "prediction"], "string"),
    "correct": "bool",
    **dict.fromkeys(["answer", "category", "group", "method"], "string"),
    "judged": "bool",
    **dict.fromkeys(["error", "question", "response", "reasoning"], "string"),
    "confidence": "double",
    **{
        name: "double" if name in ("flops", "seconds", "money") else "int64"
        for name in itemise(Usage(), None)
        if name != "cached_tokens"
    },
    "score": "double",
    "cached_tokens": "int64",
    **dict.fromkeys(["image_ids", "file", "evidence", "box", "answered_by"], "string"),
}


def rows(
    folder: RunFolder, *, strategies: Sequence[str] | None = None, ids: Collection[str] | None = None
) -> Iterator[dict[str, Any]]:
    """Strategy by strategy, in the order of the items. The traces behind the controls are left out."""
    wanted = None if ids is None else set(ids)
    facts = folder.facts
    prices, seconds = facts.prices, {one.second for one in facts.cascades.values()}
    for strategy in chosen_strategies(folder, strategies):
        model = (facts.fallback if strategy in seconds else facts.settings).get("model")
        for outcome in folder.outcomes(strategy):
            if wanted is not None and outcome.id not in wanted:
                continue
            example, grade = folder.example(outcome.id), outcome.grade
            trace = folder.trace(outcome.id, strategy)
            answer = trace.answer if trace else None
            crop = next(reversed(crops_shown(example.problem, trace)), None) if trace else None
            yield {
                "id": outcome.id,
                "strategy": strategy,
                "status": grade.status,
                "prediction": grade.prediction,
                "correct": grade.correct,
                "answer": example.answer,
                "category": example.category,
                "group": example.group,
                "method": outcome.method,
                "judged": grade.judged,
                "error": grade.error,
                "question": example.problem.question,
                "response": answer.text if answer else None,
                "reasoning": answer.reasoning if answer else None,
                "confidence": answer.confidence if answer else None,
                **itemise(outcome.cost, prices),
                "score": grade.score,
                "image_ids": " ".join(image.digest for image in example.problem.images),
                "file": "\n".join(example.files) or None,
                "evidence": f"images/{crop.picture.digest}" if crop else None,
                "box": crop.box if crop else None,
                "answered_by": outcome.handover.answered_by if outcome.handover else model,
            }


def export(records: Iterable[Mapping[str, Any]], kind: str, out: Path | None) -> None:
    """With no `out`, text goes to standard output."""
    if out is not None:
        write_rows(records, _TYPES, out, kind)
    else:
        write_text(records, _TYPES, sys.stdout, kind)
