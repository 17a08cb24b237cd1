"""The tab-separated files in which VLMEvalKit keeps its benchmarks."""

import re
from functools import cache
from typing import Any

from mindseye.datasets.benchmarks.benchmark import Benchmark, Convert, Fields, has_columns
from mindseye.datasets.benchmarks.perception import mmvp_pair
from mindseye.datasets.choices import choices_of, split_off_choices
from mindseye.datasets.table import Table
from mindseye.io.tables import Row

_CIRCULAR = re.compile("mmbench|ccbench|circular|mmcr")
_ROTATION_STEP = 1_000_000
_REFERENCE = re.compile(r"[^./\\]{1,64}")


def _matches(row: Row, table: Table) -> bool:
    columns = has_columns("index question image", "index question image_path")
    return table.path.suffix.lower() == ".tsv" and columns(row, table)


def _converter(table: Table) -> Convert:
    name = table.path.stem.casefold()

    @cache
    def images_by_index() -> dict[str | None, Any]:
        return {row.text("index"): row.get("image") for row in table.rows()}

    def convert(row: Row) -> Fields:
        index = row.text("index") or ""
        fields: Fields = {"context": row.text("hint")}
        if "image" in row.values:
            image = row.text("image")
            # A short cell is the index of the row that holds the image, which may come later.
            if image and _REFERENCE.fullmatch(image):
                image = images_by_index().get(image, image)
            fields["images"] = image
        if "answer_option" in row.values and choices_of(row):
            fields["question"], _ = split_off_choices(row.required("question"))
            fields["answer"] = row.get("answer_option")
        if name == "mmvp":
            fields["group"] = mmvp_pair(index)
        elif _CIRCULAR.search(name) and re.fullmatch(r"\d{1,18}", index):
            fields["group"] = row.text("g_index") or str(int(index) % _ROTATION_STEP)
        return fields

    return convert


VLMEVALKIT = Benchmark("vlmevalkit", _matches, _converter, unique_ids=False)
