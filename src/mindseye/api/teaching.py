"""From labels to a lesson."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from mindseye import datasets
from mindseye.api.blocking import wait_for
from mindseye.api.keywords import AnswerKeywords, DataKeywords, LoopKeywords
from mindseye.api.run import PathName
from mindseye.core.model import Model
from mindseye.core.options import (
    DEFAULT_MODEL,
    DataOptions,
    LoopOptions,
    ModelOptions,
    Settings,
    ToolOptions,
    refuse_unknown,
)
from mindseye.run import teaching
from mindseye.run.loading import UserTool
from mindseye.run.teaching_account import Teaching
from mindseye.session import Strategy


class TeachKeywords(AnswerKeywords, DataKeywords, LoopKeywords, total=False):
    pass


def teach(
    labels: datasets.Source,
    out: PathName = "lesson",
    *,
    target: float | None = None,
    model: str | Model = DEFAULT_MODEL,
    strategy: str | Strategy = "auto",
    adapter: bool = False,
    without: str | Sequence[str] = (),
    tools: Sequence[UserTool] = (),
    **options: Unpack[TeachKeywords],
) -> Teaching:
    """Learn from a data file or a corrected sheet, and write a lesson: a folder that serves as a strategy.

    Gives what the lesson is worth on held-out folds. Calling again pays only for the new files.
    `options` are the flags of `mindseye teach`.
    """
    refuse_unknown(options, LoopOptions, DataOptions, Settings, ModelOptions, ToolOptions)
    folder, given = Path(out).expanduser(), {**options, "target": target}
    return wait_for(
        teaching.teach(labels, folder, model, strategy, tools, given, adapter=adapter, without=without)
    )
