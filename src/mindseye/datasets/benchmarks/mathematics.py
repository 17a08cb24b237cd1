"""MathVista, MATH-Vision and Geometry3K."""

from mindseye.datasets.benchmarks.benchmark import Benchmark, Fields, each_row, has_columns
from mindseye.datasets.cells import as_list, unflatten
from mindseye.datasets.columns import columns_by_field
from mindseye.io.tables import Row


def _mathvista(row: Row) -> Fields:
    question, kind = row.required("question"), row.text("answer_type")
    if unit := row.text("unit"):
        question += f" (Unit: {unit})"
    places = row.text("precision") if kind == "float" else None
    if places:
        question += f"\nRound to {places} decimal place{'' if places == '1' else 's'}."
    elif row.text("question_type") == "free_form" and kind in ("integer", "list"):
        question += "\nGive a whole number." if kind == "integer" else "\nGive a list, such as [1, 2]."
    metadata = unflatten(row.get("metadata"))
    task = metadata.get("task") if isinstance(metadata, dict) else None
    return {"question": question, "precision": places, "category": task}


def _geometry3k(row: Row) -> Fields:
    question, form = row.required("problem_text"), unflatten(row.get("logic_form"))
    if not isinstance(form, dict):
        raise row.error(
            "column 'logic_form' should be an object with diagram_logic_form and point_positions."
        )
    facts = [str(fact) for fact in as_list(form.get("diagram_logic_form")) if fact]
    # Without the diagram, its facts are the only way to know the figure.
    if facts and not any(row.get(name) for name in columns_by_field(tuple(row.values))["images"]):
        question = "\n".join(["A geometry diagram has these facts:", *facts, question])
    return {"question": question, "structure": {"logic_form": form}}


MATHVISTA = Benchmark(
    "mathvista",
    has_columns("pid question question_type answer_type"),
    each_row(_mathvista),
    answer_format="text",
    hub="AI4Math/MathVista",
    split="testmini",
)
MATHVISION = Benchmark(
    "mathvision",
    has_columns("id question options answer solution level subject"),
    each_row(lambda _: {}),
    hub="MathLLMs/MathVision",
    split="test",
)
GEOMETRY3K = Benchmark("geometry3k", has_columns("problem_text choices logic_form"), each_row(_geometry3k))
