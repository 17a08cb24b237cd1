"""From a run folder to a summary, a page and rows for other tools."""

from mindseye.report.analysis import summarise
from mindseye.report.export import export, rows, write_csv
from mindseye.report.page import notebook_html, publish
from mindseye.report.runs import compare_runs
from mindseye.report.summary import Summary

__all__ = ["Summary", "compare_runs", "export", "notebook_html", "publish", "rows", "summarise", "write_csv"]
