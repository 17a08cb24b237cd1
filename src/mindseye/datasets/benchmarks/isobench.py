"""IsoBench, which gives each problem both as text and as an image, and mostly has no question."""

import json
from dataclasses import dataclass, replace
from typing import Any

from mindseye.datasets.benchmarks.benchmark import Benchmark, Fields, each_row, has_columns
from mindseye.datasets.table import Table
from mindseye.io.tables import Row


@dataclass(frozen=True)
class _Task:
    name: str
    columns: tuple[str, ...]
    """What states the problem. A game's moves are left out, since they show who gave mate."""
    as_text: str
    as_image: str
    choices: tuple[str, ...] = ()


_MATRIX = "adjacency matrix, with the nodes numbered from 0"
_FUNCTION = ("code", "latex", "domain")
_MAXFLOW = _Task(
    "graph_maxflow",
    ("adjacency_matrix", "source_node", "sink_node"),
    f"A directed graph has this {_MATRIX}. Row i, column j is the capacity of the edge from node i to node j."
    "\n{adjacency_matrix}\nWhat is the maximum flow from node {source_node} to node {sink_node}?",
    "The edges of this graph are labelled with their capacities. "
    "What is the maximum flow from the {source_node_color} node to the {sink_node_color} node?",
)
_CONNECTIVITY = _Task(
    "graph_connectivity",
    ("adjacency_matrix", "query_node_1", "query_node_2"),
    f"An undirected graph has this {_MATRIX}."
    "\n{adjacency_matrix}\nIs there a path between node {query_node_1} and node {query_node_2}?",
    "Is there a path between the two {query_nodes_color} nodes of this graph?",
    ("yes", "no"),
)
_ISOMORPHISM = _Task(
    "graph_isomorphism",
    ("adjacency_matrix_G", "adjacency_matrix_H"),
    "Two undirected graphs have these adjacency matrices.\nG: {adjacency_matrix_g}\nH: {adjacency_matrix_h}"
    "\nAre G and H isomorphic?",
    "Are the two graphs isomorphic?",
    ("yes", "no"),
)
_PARITY = _Task(
    "math_parity",
    _FUNCTION,
    "{formula}\nIs this function even, odd or neither?",
    "Is the plotted function even, odd or neither?",
    ("even", "odd", "neither"),
)
_CONVEXITY = _Task(
    "math_convexity",
    _FUNCTION,
    "{formula}\nIs this function convex or concave?",
    "Is the plotted function convex or concave?",
    ("convex", "concave"),
)
_BREAKPOINTS = _Task(
    "math_breakpoint",
    _FUNCTION,
    "{formula}\nAt how many points does the slope of this piecewise linear function change?",
    "At how many points does the slope of the plotted piecewise linear function change?",
)
_WINNER = _Task(
    "winner_id",
    ("fen",),
    "A game of chess ended in this position, given in FEN.\n{fen}\nWho won, or was it a draw?",
    "A game of chess ended in this position. Who won, or was it a draw?",
    ("White", "Black", "Draw"),
)


class _Cells(dict[str, str]):
    """The row's cells as the templates need them. A missing one is an error that names the column."""

    def __init__(self, row: Row) -> None:
        self._row = row

    def __missing__(self, name: str) -> str:
        row = self._row
        if name == "formula":
            domain = row.text("domain")
            return (row.text("code") or row.required("latex")) + (f", for {domain}" if domain else "")
        return json.dumps(row.get(name)) if isinstance(row.get(name), list) else row.required(name)


def _task(row: Row) -> _Task:
    for task in (_MAXFLOW, _CONNECTIVITY, _ISOMORPHISM):
        if task.columns[1].lower() in row.values:
            return task
    label, name = (row.text("label") or "").casefold(), row.text("id") or ""
    for task in (_WINNER,) if "fen" in row.values else (_PARITY, _CONVEXITY, _BREAKPOINTS):
        in_choices = label in map(str.casefold, task.choices) if task.choices else label.isdigit()
        if in_choices or task.name.removeprefix("math_") in name:
            return task
    raise row.error(f"no supported IsoBench task has the label {label!r}. Chess puzzles are not supported.")


def _structure(row: Row, task: _Task) -> dict[str, Any]:
    cells = {name: row.get(name.lower()) for name in task.columns if name.lower() in row.values}
    # A CSV file holds node numbers as text.
    return {
        name: int(cell) if "node" in name and str(cell).isdecimal() else cell for name, cell in cells.items()
    }


def _convert(row: Row, *, as_image: bool) -> Fields:
    image = row.get("image")
    if as_image and image is None:
        raise row.error("there is no image. Read this data as text, with --benchmark isobench.")
    # As text, the benchmark's own picture is a visual thought that comes with the data.
    fields: Fields = {"images": image} if as_image else {"images": None, "image": None, "thoughts": [image]}
    if "question" in row.values:
        return fields | {"context": None if as_image else row.text("description")}
    task, label = _task(row), row.text("label")
    if task.choices == ("yes", "no"):
        label = {"1": "yes", "0": "no"}.get(label or "", label)
    return fields | {
        "question": (task.as_image if as_image else task.as_text).format_map(_Cells(row)),
        "choices": list(task.choices),
        "answer": label,
        "category": task.name,
        "structure": None if as_image else _structure(row, task),
    }


_COLUMNS = has_columns(
    "adjacency_matrix source_node sink_node label",
    "adjacency_matrix query_node_1 query_node_2 label",
    "adjacency_matrix_g adjacency_matrix_h label",
    "latex code label",
    "fen label",
)


def _matches(row: Row, table: Table) -> bool:
    if "question" in row.values:
        return "description" in row.values and str(row.values.get("id")).startswith("isobench")
    return _COLUMNS(row, table)


ISOBENCH = Benchmark(
    "isobench",
    _matches,
    each_row(lambda row: _convert(row, as_image=False)),
    answer_format="index0",
    hub="isobench/IsoBench",
    split="validation",
    skipped_subsets=("puzzle",),
)
ISOBENCH_IMAGE = replace(
    ISOBENCH, name="isobench-image", converter=each_row(lambda row: _convert(row, as_image=True))
)
