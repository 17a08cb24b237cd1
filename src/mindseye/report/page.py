"""report.html: one file that works offline."""

import html
from collections.abc import Collection, Sequence

from mindseye.report.analysis import summarise
from mindseye.report.files import replacing
from mindseye.report.summary import Summary
from mindseye.store import RunFolder


def publish(
    folder: RunFolder, *, strategies: Sequence[str] | None = None, ids: Collection[str] | None = None
) -> Summary:
    summary = summarise(folder, strategies=strategies, ids=ids)
    out = folder.path / "report.html"
    with replacing(out) as path:
        path.write_text(f"<!doctype html><meta charset=utf-8><pre>{html.escape(str(summary))}</pre>", "utf-8")
    return summary.model_copy(update={"report": out})
