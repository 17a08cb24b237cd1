"""The jobs that fill a sheet, and their answers, which are kept by the content of each file."""

import asyncio
import re
from collections.abc import Mapping
from pathlib import Path

from mindseye.core.problem import Example
from mindseye.core.record import digest_of
from mindseye.core.trace import Trace
from mindseye.errors import InputError
from mindseye.io.pages import split_pages
from mindseye.io.text import storable
from mindseye.registry.strategies import strategy_settings
from mindseye.run.experiment import Experiment
from mindseye.run.loop import Job
from mindseye.run.pinning import run_settings
from mindseye.sheet.answers import Answered, read_trace
from mindseye.sheet.inputs import Subject
from mindseye.sheet.sheet import Key
from mindseye.sheet.sights import keep_sights
from mindseye.store import RunFolder

# Each holds a whole decoded picture and a copy.
_DECODING_AT_ONCE = 2


class Filling:
    def __init__(self, experiment: Experiment, folder: RunFolder | None, evidence: Path) -> None:
        self._strategies, self._folder, self._evidence = experiment.strategies, folder, evidence
        [(name, strategy)] = experiment.strategies.items()
        tools = {name: dict(tool.settings) for name, tool in experiment.tools.items()}
        self.setup = digest_of([run_settings(experiment), name, strategy_settings(strategy), tools])
        self._decoding = asyncio.Semaphore(_DECODING_AT_ONCE)
        self.answers: dict[Key, Answered] = {}

    def jobs(self, subjects: Mapping[Key, Subject]) -> list[Job]:
        """What is saved goes straight into `answers`, and its file is not decoded."""
        jobs = []
        for key, subject in subjects.items():
            pages = [subject.page, *(repr(split_pages(str(file))[1]) for file in subject.files)]
            asked = [subject.problem.fingerprint(), subject.category]
            name = digest_of([self.setup, subject.content, pages, asked])
            saved = self._folder and not subject.fault and self._folder.recall(name, Answered)
            if saved and (not saved.evidence or (self._evidence / saved.evidence).exists()):
                self.answers[key] = saved
            else:
                jobs.append(self._job(key, subject, name))
        return jobs

    def _job(self, key: Key, subject: Subject, name: str) -> Job:
        async def open() -> Example:
            async with self._decoding:
                problem = await asyncio.to_thread(subject.opened)
            return Example(id=name, problem=problem, category=subject.category)

        async def keep(example: Example, strategy: str, trace: Trace) -> None:
            stem = re.sub(r"[^\w-]", "_", subject.files[0].stem if subject.files else "item")[:40]
            start = self._evidence / (stem + (f"-p{subject.page}" if subject.page else ""))
            async with self._decoding:
                answered = await asyncio.to_thread(read_trace, example.problem, trace, start)
                if self._folder:
                    await asyncio.to_thread(keep_sights, self._folder, example.problem, trace, answered)
            self.answers[key] = answered
            if self._folder and answered.is_final:
                self._folder.remember(name, answered)

        def failed(error: InputError) -> None:
            self.answers[key] = Answered(status="error", error=storable(str(error)))

        return Job(self._strategies, open, keep, failed=failed)
