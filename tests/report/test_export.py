import csv
import io

import pyarrow.parquet
import pytest
from support.cli import mindseye
from support.runs import item, new_run, save

IDS = ["007", "=1+1", " @SUM(A1)", "-5", "-5+cmd", 'é,\n"x"']


@pytest.fixture
def run(tmp_path):
    with new_run(tmp_path / "run", [item(name) for name in IDS]) as folder:
        save(folder, "direct", "AB?!AA", text="=HYPERLINK(1)")
        save(folder, "control/sample-0", "AAAAAA")
    return folder.path


def test_jsonl_is_printed_by_default(run):
    rows = mindseye("export", run).rows()
    assert [row["id"] for row in rows] == IDS
    assert [(row["status"], row["prediction"], row["correct"]) for row in rows[:4]] == [
        ("ok", "A", True),
        ("ok", "B", False),
        ("unparsed", None, False),
        ("error", None, None),
    ]
    assert (rows[0]["tokens"], rows[0]["flops"]) == (100, None)


def test_csv_keeps_formulas_as_text(run, tmp_path):
    printed = mindseye("export", run, "--format", "csv").out
    rows = list(csv.DictReader(io.StringIO(printed, newline="")))
    assert [row["id"] for row in rows] == ["007", "'=1+1", "' @SUM(A1)", "-5", "'-5+cmd", IDS[-1]]
    assert rows[0]["response"] == "'=HYPERLINK(1)"
    mindseye("export", run, "--out", tmp_path / "new" / "rows.CSV")
    assert (tmp_path / "new" / "rows.CSV").read_bytes() == printed.encode("utf-8-sig")


def test_parquet_holds_the_same_rows(run):
    assert mindseye("export", run, "--format", "parquet").code == 0
    assert pyarrow.parquet.read_table(run / "results.parquet").to_pylist() == mindseye("export", run).rows()


@pytest.mark.parametrize("kind", ["jsonl", "csv", "parquet"])
def test_an_output_that_cannot_be_written(run, kind):
    for out in (run, run / "run.sqlite" / "rows", run / "run.sqlite"):
        done = mindseye("export", run, "--format", kind, "--out", out)
        assert (done.code, "Cannot write" in done.err) == (2, True)
    assert len(mindseye("export", run).rows()) == len(IDS)


def test_an_ending_that_names_no_format(run, tmp_path):
    assert "--format" in mindseye("export", run, "--out", tmp_path / "rows.xlsx").err
