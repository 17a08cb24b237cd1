"""MMVP, V*Bench, BLINK and PuzzleVQA."""

import re
from string import ascii_uppercase

from mindseye.core.record import digest_of
from mindseye.datasets.benchmarks.benchmark import Benchmark, Fields, each_row, has_columns
from mindseye.datasets.choices import choices_of, split_off_choices
from mindseye.datasets.columns import columns_by_field
from mindseye.datasets.table import Table
from mindseye.io.tables import Row


def mmvp_pair(index: str) -> str | None:
    """Questions 1 and 2 are the first pair."""
    return str((int(index) + 1) // 2) if re.fullmatch(r"\d{1,9}", index) else None


def _is_mmvp(row: Row, table: Table) -> bool:
    # Anyone might choose these column names, so the way that the cells are written has to match too.
    columns = has_columns("index question options correct_answer", "lndex question options correct_answer")
    return columns(row, table) and row.get("correct_answer") in ("(a)", "(b)")


def _mmvp(row: Row) -> Fields:
    index = row.text("lndex") or row.required("index")
    has_images = columns_by_field(tuple(row.values))["images"]
    images = {} if has_images else {"images": f"MMVP Images/{index}.jpg"}
    return {"id": index, "group": mmvp_pair(index), **images}


def _is_vstar(row: Row, table: Table) -> bool:
    flat = has_columns("text label category question_id")(row, table) and "\n(A)" in str(row.get("text"))
    return flat or (
        has_columns("target_object bbox question options")(row, table) and "answer" not in row.values
    )


def _vstar(row: Row) -> Fields:
    if "text" in row.values:
        question, options = split_off_choices(row.required("text"))
        return {"question": question, "choices": options}
    # The first option is always the right one. The order depends on the item alone, so runs agree.
    written = choices_of(row)
    if not written:
        raise row.error("there are no options.")
    order = sorted(written, key=lambda option: digest_of([row.text("question"), row.get("bbox"), option]))
    return {"choices": order, "answer": f"({ascii_uppercase[order.index(written[0])]})"}


def _blink(row: Row) -> Fields:
    # Only `prompt` says what the marks and the several images are.
    prompt, _ = split_off_choices(row.text("prompt") or row.required("question"))
    question = re.sub(r"Select from the following (?:choices|options)[.:]?\s*$", "", prompt)
    answer = None if row.text("answer") == "hidden" else row.get("answer")
    return {"question": question, "answer": answer, "category": row.text("sub_task")}


def _puzzlevqa(row: Row) -> Fields:
    return {"thoughts": [row.text("caption")]}


_LETTER = "Answer with the option's letter from the given choices directly."
MMVP = Benchmark("mmvp", _is_mmvp, each_row(_mmvp), hub="MMVP/MMVP", instruction=_LETTER)
VSTAR = Benchmark("vstar", _is_vstar, each_row(_vstar), hub="craigwu/vstar_bench", instruction=_LETTER)
BLINK = Benchmark(
    "blink",
    has_columns("idx question sub_task image_1 choices"),
    each_row(_blink),
    hub="BLINK-Benchmark/BLINK",
    split="val",
)
PUZZLEVQA = Benchmark(
    "puzzlevqa",
    has_columns("question options answer caption explanation deduction"),
    each_row(_puzzlevqa),
    answer_format="text",
    unique_ids=False,
)
