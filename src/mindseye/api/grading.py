"""Replies made elsewhere."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Unpack

from mindseye.api.blocking import wait_for
from mindseye.api.keywords import ModelKeywords
from mindseye.api.run import PathName, Run
from mindseye.core.model import Model
from mindseye.core.options import AnswerFormat, DataOptions, ModelOptions, ScoreOptions, pick, refuse_unknown
from mindseye.errors import InputError
from mindseye.grading import Scorer
from mindseye.registry.scorers import load_scorer
from mindseye.run.loading import model_from
from mindseye.run.replies import grade_file


def grade(
    file: PathName,
    out: PathName,
    *,
    model_name: str | None = None,
    judge: str | Model | None = None,
    scorer: str | Scorer | None = None,
    score_by: Literal["item", "group"] | None = None,
    answer_format: AnswerFormat = "auto",
    images: PathName | None = None,
    command: Sequence[str] | None = None,
    **options: Unpack[ModelKeywords],
) -> Run:
    """Grade a table of replies into the run folder `out`. `command` is shown in the report."""
    refuse_unknown(options, ModelOptions)
    if judge is None and options:
        flags = " and ".join(f"--{name}".replace("_", "-") for name in options)
        raise InputError(f"Only a judge uses {flags}. Add --judge openai/NAME.")
    work = grade_file(
        Path(file).expanduser(),
        Path(out).expanduser(),
        model_name=model_name,
        scoring=None if scorer is None else load_scorer(scorer, judged=judge is not None),
        score_by=pick(ScoreOptions, {"score_by": score_by}).score_by or "item",
        answer_format=pick(DataOptions, {"answer_format": answer_format}).answer_format,
        images=None if images is None else Path(images),
        judge=wait_for(model_from(judge, options)) if judge else None,
        command=command,
        progress=True,
    )
    run = Run(wait_for(work))
    run.report()
    return run
