"""M3CoT, CoMT, ScienceQA and BIG-Bench Mistake."""

import re
from pathlib import Path

from mindseye.datasets.benchmarks.benchmark import Benchmark, Fields, each_row, has_columns
from mindseye.datasets.cells import as_list, unflatten
from mindseye.datasets.choices import split_off_choices
from mindseye.io.tables import Row, cell_text


def _m3cot(row: Row) -> Fields:
    return {"category": row.text("domain")}


def _comt(row: Row) -> Fields:
    kind = row.required("type")
    listed = unflatten(row.get("image"))
    if not isinstance(listed, dict):
        entries = (str(entry).partition(":") for entry in as_list(listed))
        listed = {mark.strip(): name for mark, _, name in entries}
    marks = sorted((mark for mark, name in listed.items() if name), key=lambda mark: (len(str(mark)), mark))
    if marks[:1] != ["IMAGE0"]:
        raise row.error('column \'image\' names no IMAGE0. Write it as {"IMAGE0": "name"}.')
    # The images after the first are steps of the rationale, not part of the question.
    first, *later = (Path(kind, cell_text(listed[mark]) or "") for mark in marks)
    if isinstance(options := unflatten(row.get("option")), list):
        options = [cell_text(option) or "(blank)" for option in options]
    return {"images": first, "thoughts": later, "choices": options, "category": kind}


def _scienceqa(row: Row) -> Fields:
    fields: Fields = {"context": row.text("hint"), "category": row.text("subject")}
    if isinstance(image := row.get("image"), str) and re.fullmatch(r"image\.\w+", image):
        fields["images"] = Path(row.required("split"), row.required("id"), image)
    return fields


def _big_bench_mistake(row: Row) -> Fields:
    # `answer` is what a model said, and `target` is the truth.
    question, options = split_off_choices(row.required("input"))
    return {"question": question, "choices": options, "answer": row.get("target")}


M3COT = Benchmark(
    "m3cot",
    has_columns("question choices answer rationale domain topic"),
    each_row(_m3cot),
    hub="LightChen2333/M3CoT",
    split="test",
)
COMT = Benchmark(
    "comt", has_columns("question option answer image rationale type"), each_row(_comt), hub="czh-up/CoMT"
)
SCIENCEQA = Benchmark(
    "scienceqa",
    has_columns("question choices answer hint lecture solution"),
    each_row(_scienceqa),
    answer_format="index0",
    hub="derek-thomas/ScienceQA",
    split="test",
    file_of_all_splits="problems.json",
    unique_ids=False,
)
BIG_BENCH_MISTAKE = Benchmark(
    "big-bench-mistake",
    has_columns("input steps target mistake_index"),
    each_row(_big_bench_mistake),
    unique_ids=False,
)
