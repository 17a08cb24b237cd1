"""From a file of replies made elsewhere to a run folder."""

import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from mindseye.controls.control import PREFIX, is_control
from mindseye.core.model import Model
from mindseye.core.options import AnswerFormat
from mindseye.core.outcome import Grade
from mindseye.core.problem import Example
from mindseye.datasets.replies import Replies, read_replies
from mindseye.errors import InputError
from mindseye.grading import Grader, Scoring
from mindseye.grading.scorers import BUILT_IN
from mindseye.io.pool import work_through
from mindseye.io.progress import Progress
from mindseye.registry.scorers import load_scorer
from mindseye.session import Journal
from mindseye.store import RunFolder
from mindseye.store.facts import Data, Facts
from mindseye.verdict import take_look

# A file of replies is data, so it can name no Python file to be run.
_BUILT_IN_SCORER = re.compile(rf"(?:auto|{'|'.join(BUILT_IN)})(?:\(\w+ ?= ?[\d.]+\))?")


async def grade_file(
    path: Path,
    out: Path,
    *,
    model_name: str | None = None,
    judge: Model | None = None,
    scoring: Scoring | None = None,
    score_by: Literal["item", "group"] = "item",
    answer_format: AnswerFormat = "auto",
    images: Path | None = None,
    command: Sequence[str] | None = None,
    progress: bool = False,
) -> Path:
    """Grade the replies in `path` into the run folder `out`, which then holds those and no others.

    `model_name` labels the run. By default it comes from the column `model`, or is the file's name.
    """
    replies = read_replies(path, answer_format, images)
    if taken := next(filter(is_control, replies.strategies), None):
        raise InputError(f"{path}: names that start with {PREFIX!r} are kept for controls. Rename {taken!r}.")
    scorings = _scorings(replies, scoring, judged=judge is not None)
    used = sorted(set(scorings.values()), key=lambda one: (one.scorer is None, one.name))
    with RunFolder(out, writable=True) as folder:
        _refuse_other_replies(folder, replies, path)
        name = model_name or ", ".join(sorted(replies.models)) or path.stem
        folder.pin_settings({"model": name, "replies": "made elsewhere"})
        _let_images_change(folder, replies)
        folder.pin_examples(list(replies.examples.values()))
        for strategy in replies.strategies:
            folder.pin_strategy(strategy, {})
        graders = {one: Grader(judge, Journal(folder), one) for one in used}
        graded_by = "; ".join(one.name for one in graders.values())
        versions = {"mindseye": version("mindseye"), "grader": graded_by}
        folder.record(
            Facts(
                **folder.facts.commands_with(command),
                data=Data(name=path.name),
                versions=versions,
                scorer=" and ".join(one.name for one in used),
                score_by=score_by,
            )
        )
        shown = Progress(shown=progress and judge is not None)
        grades = await _grade(replies, {item: graders[one] for item, one in scorings.items()}, shown)
        # One transaction, so that a stop never leaves the grades of two graders side by side.
        folder.save_results(((*key, trace, grades[key]) for key, trace in replies.traces.items()), graded_by)
        take_look(folder, whole=True)
    return out


def _scorings(replies: Replies, given: Scoring | None, *, judged: bool) -> dict[str, Scoring]:
    """By item: the one that was given, or else that of its row, or else the usual one."""
    has_fields = not judged and all(example.problem.fields for example in replies.examples.values())
    by_name: dict[str, list[Example]] = {}
    for item, example in replies.examples.items():
        name = given.name if given else replies.scorers.get(item, "fields" if has_fields else "auto")
        by_name.setdefault(name, []).append(example)
    found: dict[str, Scoring] = {}
    for name, examples in by_name.items():
        if not (given or _BUILT_IN_SCORER.fullmatch(name)):
            raise InputError(
                f"{replies.places[examples[0].id]}: the column 'scorer' has {name[:60]!r}, and takes one of "
                f"auto, {', '.join(BUILT_IN)}. Mend it, or score every row in one way with --scorer."
            )
        scoring = given or load_scorer(name)
        scoring.check(examples, replies.places)
        found |= dict.fromkeys((example.id for example in examples), scoring)
    return found


async def _grade(
    replies: Replies, graders: Mapping[str, Grader], progress: Progress
) -> dict[tuple[str, str], Grade]:
    grades = {}

    async def one(key: tuple[str, str]) -> None:
        grades[key] = await graders[key[0]].grade(replies.as_asked(key), replies.traces[key])
        advance()

    with progress.stage("Grading", len(replies.traces)) as advance:
        await work_through(replies.traces, one, max(grader.concurrency for grader in graders.values()))
    return grades


def _let_images_change(folder: RunFolder, replies: Replies) -> None:
    """No grade rests on them, so they may be found later. The replies are all saved again."""
    changed = []
    for old in folder.examples():
        new = replies.examples[old.id].problem
        if old.problem.model_copy(update={"images": new.images}) != new:
            # Such a file may yet be refused, and must then have cost no result.
            return
        changed += [old.id] * (old.problem != new)
    for strategy in folder.strategies():
        folder.forget(strategy, changed)


def _refuse_other_replies(folder: RunFolder, replies: Replies, path: Path) -> None:
    """A file may gain rows, mend its errors and change its labels. Anything else is another run."""
    strategies = replies.strategies
    for example in folder.examples():
        if example.id not in replies.examples:
            raise folder.mismatch(f"item {example.id!r}, which {path} does not have")
    for strategy in folder.strategies():
        if strategy not in strategies:
            raise folder.mismatch(f"the strategy {strategy!r}, which {path} does not have")
        for outcome in folder.outcomes(strategy):
            old, new = folder.trace(outcome.id, strategy), replies.traces.get((outcome.id, strategy))
            if new is None or (old and old.answer and old.answer != new.answer):
                raise folder.mismatch(
                    f"a reply of {strategy!r} to item {outcome.id!r} that is not the one in {path}"
                )
