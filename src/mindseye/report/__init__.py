"""From a run folder to a summary, a page and rows for other tools."""

from mindseye.report.analysis import summarise
from mindseye.report.export import export, rows, write_csv
from mindseye.report.page import publish
from mindseye.report.runs import compare_runs
from mindseye.report.summary import Summary
from mindseye.report.wording import printable

__all__ = ["Summary", "compare_runs", "export", "printable", "publish", "rows", "summarise", "write_csv"]
