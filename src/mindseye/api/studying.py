"""Several models and image sizes on one set of questions, to find the cheapest that is good enough."""

from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import Any

from mindseye.api.evaluation import evaluate
from mindseye.api.loading import load_model
from mindseye.api.run import PathName
from mindseye.core.options import ModelOptions
from mindseye.report.study import PrintedStudy, publish_study
from mindseye.run.study_commands import commands_for
from mindseye.run.study_file import read_study
from mindseye.store import RunFolder
from mindseye.verdict.study import weigh


def study(file: PathName, out: PathName | None = None) -> PrintedStudy:
    """Run each combination of a study file in a run folder of its own under `out`, and recommend one."""
    plan = read_study(Path(file).expanduser())
    top = plan.out if out is None else Path(out).expanduser()
    done = []
    for (name, loading), runs in groupby(plan.runs, key=lambda run: (run.model, run.only(ModelOptions))):
        # Loading a local model takes seconds, and the quick checks of the first run should not wait for it.
        model: Any = name
        for number, run in enumerate(runs):
            options = run.options
            if number and not options.get("ray"):
                model = load_model(name, **loading) if number == 1 else model
                options = {key: options[key] for key in options if key == "device" or key not in loading}
            done.append(evaluate(plan.data, model=model, out=top / run.name, **options))
    with ExitStack() as opened:
        folders = [opened.enter_context(RunFolder(one.folder)) for one in done]
        summaries = [one.summary for one in done]
        commands = {
            str(folder.path): commands_for(run, folder, summary.strategies)
            for run, folder, summary in zip(plan.runs, folders, summaries, strict=True)
        }
        return publish_study(weigh(folders, summaries, commands), top)
