"""A row for each item and strategy, for other tools."""

import csv
import json
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from mindseye.core.usage import Usage
from mindseye.errors import InputError
from mindseye.io.files import replacing
from mindseye.io.text import inert, printable
from mindseye.report.costs import itemise
from mindseye.report.scoresheet import chosen_strategies
from mindseye.store import RunFolder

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
    },
    "score": "double",
    "image_ids": "string",
}


def rows(
    folder: RunFolder, *, strategies: Sequence[str] | None = None, ids: Collection[str] | None = None
) -> Iterator[dict[str, Any]]:
    """Strategy by strategy, in the order of the items. The traces behind the controls are left out."""
    wanted = None if ids is None else set(ids)
    prices = folder.facts.prices
    for strategy in chosen_strategies(folder, strategies):
        for outcome in folder.outcomes(strategy):
            if wanted is not None and outcome.id not in wanted:
                continue
            example, grade = folder.example(outcome.id), outcome.grade
            trace = folder.trace(outcome.id, strategy)
            answer = trace.answer if trace else None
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
            }


def export(records: Iterable[Mapping[str, Any]], kind: str, out: Path | None) -> None:
    """Write `rows` as jsonl, csv or parquet. With no `out`, the first two go to standard output."""
    if kind == "parquet":
        if out is None:
            raise InputError("Parquet is not text. Name a file for it with --out.")
        _write_parquet(iter(records), out)
    elif out is None:
        _write_text(records, kind, sys.stdout)
    elif kind == "csv":
        write_csv(records, list(_TYPES), out)
    else:
        with replacing(out) as path, path.open("w", encoding="utf-8") as stream:
            _write_text(records, kind, stream)


def write_csv(records: Iterable[Mapping[str, Any]], columns: Sequence[str], out: Path) -> None:
    # Excel reads a file as UTF-8 only if it starts with the byte-order mark.
    with replacing(out) as path, path.open("w", encoding="utf-8-sig", newline="") as stream:
        _write_cells(records, columns, stream)


def _write_text(records: Iterable[Mapping[str, Any]], kind: str, stream: TextIO) -> None:
    if kind == "csv":
        _write_cells(records, list(_TYPES), stream)
    else:
        stream.writelines(json.dumps(record) + "\n" for record in records)


def _write_cells(records: Iterable[Mapping[str, Any]], columns: Sequence[str], stream: TextIO) -> None:
    writer = csv.writer(stream)
    writer.writerow(columns)
    on_screen = stream.isatty()
    for record in records:
        cells = [inert(record[column]) for column in columns]
        writer.writerow([printable(cell) if on_screen and isinstance(cell, str) else cell for cell in cells])


def _write_parquet(records: Iterator[Mapping[str, Any]], out: Path) -> None:
    import pyarrow
    import pyarrow.parquet

    schema = pyarrow.schema([(name, pyarrow.type_for_alias(kind)) for name, kind in _TYPES.items()])
    with (
        replacing(out) as path,
        path.open("wb") as stream,
        pyarrow.parquet.ParquetWriter(stream, schema) as writer,
    ):
        while batch := list(islice(records, 10_000)):
            writer.write_table(pyarrow.Table.from_pylist(batch, schema))
