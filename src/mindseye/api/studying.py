"""Several models and image sizes on one or more data sets, to find the cheapest that is good enough."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from mindseye.api.blocking import blocking
from mindseye.api.run import PathName, Run
from mindseye.report.study import PrintedStudy, publish_study
from mindseye.run import study_estimate
from mindseye.run.study import StudyRuns
from mindseye.run.study_commands import asking_flags, commands_for
from mindseye.run.study_file import Planned, StudyFile, read_study
from mindseye.store import RunFolder
from mindseye.verdict.study import weigh
from mindseye.verdict.study_sets import Finished


@blocking
async def study(file: PathName, out: PathName | None = None, **keys: Any) -> PrintedStudy:
    """Run each combination of a study file in a run folder of its own under `out`, and recommend one.

    `keys` take the place of the file's, as in `model="openai/NAME"` or `limit=10`.
    """
    plan, top = _read(file, out, keys)
    runs, done = StudyRuns(plan.runs, top), []
    for planned in plan.runs:
        async with runs.prepared(planned) as evaluation:
            reached = await evaluation.run()
            run = Run(evaluation.out, list(evaluation.experiment.strategies), reached.ids, reached.against)
            run.report()
            if reached.stop is not None:
                raise reached.stop
        done.append((planned, run, reached.ids))
    return _publish(done, plan, top)


@blocking
async def estimate_study(
    file: PathName, out: PathName | None = None, **keys: Any
) -> study_estimate.StudyEstimate:
    """The calls, tokens and money that `study` would still spend. Nothing is called or written."""
    plan, top = _read(file, out, keys)
    return await study_estimate.estimate_study(plan.runs, top)


def _read(file: PathName, out: PathName | None, keys: Mapping[str, Any]) -> tuple[StudyFile, Path]:
    plan = read_study(Path(file).expanduser(), keys)
    return plan, plan.out if out is None else Path(out).expanduser()


def _publish(done: Sequence[tuple[Planned, Run, set[str]]], plan: StudyFile, top: Path) -> PrintedStudy:
    with ExitStack() as opened:
        folders = [opened.enter_context(RunFolder(run.folder)) for _, run, _ in done]
        asking = asking_flags(dict(zip((one.data for one in plan.runs), folders, strict=True)).values())
        finished = [
            Finished(
                planned.data.name,
                folder,
                run.summary,
                ids,
                commands_for(planned, folder, run.summary.strategies, asking),
            )
            for (planned, run, ids), folder in zip(done, folders, strict=True)
        ]
        return publish_study(weigh(finished, plan.published), top)
