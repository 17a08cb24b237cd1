"""NLGraph, whose gold answers are sentences. Each is cut down to the part that has one right value."""

import logging
import re

from mindseye.datasets.benchmarks.benchmark import Benchmark, Convert, Fields
from mindseye.datasets.table import Table
from mindseye.io.tables import Row

log = logging.getLogger(__name__)

_YES_OR_NO = re.compile(r"Is there a (?:cycle|path between)")
_NUMERIC = (
    # What was asked, what is asked instead, and where the gold sentence has the number.
    (r"(What is the maximum flow .*)", r"\1", r"(\d+)\.?$"),
    (
        r"Give the shortest path (from node \d+ to node \d+)\.",
        r"What is the total weight of the shortest path \1?",
        r"total weight of (\d+)",
    ),
    (
        r"Find an assignment of jobs to applicants.*",
        "What is the largest number of applicants who can each be given a job that they are interested in?",
        r"(\d+) applicants? can find",
    ),
)


def _graph_and_question(prompt: str) -> tuple[str, str] | None:
    graph, mark, asked = prompt.strip().rpartition("\nQ:")
    return (graph, asked.removesuffix("A:").strip()) if mark and asked.endswith("\nA:") else None


def _matches(row: Row, _: Table) -> bool:
    prompt = row.values.get("question")
    if not isinstance(prompt, str) or "answer" not in row.values or not _graph_and_question(prompt):
        return False
    return "numbered from 0" in prompt or ("difficulty" in row.values and "node" in prompt)


def _reduce(asked: str, gold: str) -> tuple[str, str, list[str]] | None:
    if _YES_OR_NO.match(asked) and (word := re.search(r"\b(yes|no|true|false)\b", gold, re.IGNORECASE)):
        return asked, word[1], ["yes", "no"]
    for pattern, instead, number in _NUMERIC:
        if (match := re.fullmatch(pattern, asked, re.DOTALL)) and (found := re.search(number, gold)):
            return match.expand(instead), found[1], []
    return None


def _converter(table: Table) -> Convert:
    warned = False

    def convert(row: Row) -> Fields:
        nonlocal warned
        written = row.required("question")
        if not (parts := _graph_and_question(written)):
            raise row.error("an NLGraph question ends with the lines 'Q: ...' and 'A:'.")
        graph, asked = parts
        reduced = _reduce(asked, row.required("answer"))
        if reduced is None and not warned:
            warned = True
            log.warning("%s: this task cannot be graded by one gold answer, so it is given none.", row.where)
        asked, answer, choices = reduced or (asked, None, [])
        return {
            "question": f"{graph}\n{asked}",
            "choices": choices,
            "answer": answer,
            "category": table.part or row.text("difficulty"),
            "structure": {"question": written},
        }

    return convert


NLGRAPH = Benchmark("nlgraph", _matches, _converter, answer_format="text", unique_ids=False)
