"""A run folder: settings, items, calls, traces and grades in SQLite, and images in files named by digest."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self, TypeVar

from filelock import FileLock, Timeout

from mindseye.core.image import Image
from mindseye.core.outcome import Grade, Outcome
from mindseye.core.problem import Example
from mindseye.core.record import Record
from mindseye.core.tool import ToolResult
from mindseye.core.trace import Trace
from mindseye.errors import InputError
from mindseye.io.files import DATABASE_NAME
from mindseye.store.database import Database
from mindseye.store.facts import Facts
from mindseye.store.images import StoredImages

Stored = TypeVar("Stored", bound=Record)
_CHANGES = {"@code": "its code changed", "@state": "what it holds, or the code that it calls, changed"}


class RunFolder:
    """Any number of processes may read a folder while one writes it."""

    def __init__(self, path: Path, *, writable: bool = False) -> None:
        self.path, self._images = path, StoredImages(path / "images")
        with ExitStack() as opened:
            if writable:
                opened.callback(_claim(path).release)
            elif not (path / DATABASE_NAME).is_file():
                raise InputError(f"{path} is not a run folder. Give the --out folder of `eval` or `grade`.")
            self._database = Database(path / DATABASE_NAME, writable=writable)
            opened.callback(self._database.close)
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    @property
    def facts(self) -> Facts:
        stored = {name: json.loads(value) for name, value in self._database.read("SELECT * FROM facts")}
        return Facts.model_validate({name: value for name, value in stored.items() if value is not None})

    def record(self, facts: Facts) -> None:
        """Replace the facts that were given to `facts`, and keep the others."""
        given = facts.model_dump(include=facts.model_fields_set)
        rows = [(name, json.dumps(value)) for name, value in given.items()]
        self._database.write(("REPLACE INTO facts VALUES (?, ?)", rows))

    def pin_settings(self, settings: Mapping[str, object]) -> None:
        """Record the settings that all results here share, or refuse if the results have others."""
        if self._database.read_one("SELECT 1 FROM calls UNION ALL SELECT 1 FROM traces WHERE NOT failed"):
            self._refuse_changes("other settings", self.facts.settings, settings)
        self.record(Facts(settings=dict(settings)))

    def pin_strategy(self, name: str, settings: Mapping[str, object]) -> None:
        """A setting that the folder has never held is no change in itself, unless it is a new tool."""
        stored = self.strategies().get(name)
        if stored is not None and self.finished(name):
            known = {key: one for key, one in settings.items() if key in stored or key.startswith("tool ")}
            self._refuse_changes(f"{name!r} with other settings", stored, known)
        statement = (
            "INSERT INTO strategies (name, settings) VALUES (?, ?) "
            "ON CONFLICT (name) DO UPDATE SET settings = excluded.settings"
        )
        self._database.write((statement, [(name, json.dumps(settings))]))

    def strategies(self) -> dict[str, dict[str, Any]]:
        rows = self._database.read("SELECT name, settings FROM strategies ORDER BY position")
        return {name: json.loads(settings) for name, settings in rows}

    def pin_examples(self, examples: Sequence[Example]) -> None:
        """Record the items. A changed problem is refused; a changed label only drops the item's grades."""
        stored = {item_id for (item_id,) in self._database.read("SELECT id FROM items")}
        has_results = "SELECT 1 FROM traces WHERE id = ? AND NOT failed"
        relabelled = []
        for example in examples:
            if example.id not in stored:
                continue
            old = self.example(example.id)
            if old.problem != example.problem and self._database.read_one(has_results, example.id):
                parts = [name for name, value in old.problem if getattr(example.problem, name) != value]
                raise self.mismatch(f"item {example.id!r} from before a change to its {' and '.join(parts)}")
            if old != example:
                relabelled.append((example.id,))
        for example in examples:
            self._images.save(example.problem.images)
            self._images.save(part for part in example.problem.given if isinstance(part, Image))
        statement = (
            "INSERT INTO items (id, example) VALUES (?, ?) "
            "ON CONFLICT (id) DO UPDATE SET example = excluded.example"
        )
        self._database.write(
            (statement, ((item.id, _dump(item)) for item in examples)),
            ("DELETE FROM outcomes WHERE id = ?", relabelled),
        )

    def example(self, item_id: str) -> Example:
        return self._load(Example, self._database.read_one("SELECT example FROM items WHERE id = ?", item_id))

    def examples(self) -> Iterator[Example]:
        for (text,) in self._database.read("SELECT example FROM items ORDER BY position"):
            yield self._load(Example, text)

    def recall(self, key: str, kind: type[Stored]) -> Stored | None:
        text = self._database.read_one("SELECT result FROM calls WHERE key = ?", key)
        return None if text is None else self._load(kind, text)

    def remember(self, key: str, result: Record, images: Iterable[Image] = ()) -> None:
        self._images.save(result.images if isinstance(result, ToolResult) else images)
        self._database.write(("REPLACE INTO calls VALUES (?, ?)", [(key, _dump(result))]))

    def trace(self, item_id: str, strategy: str) -> Trace | None:
        query = "SELECT trace FROM traces WHERE id = ? AND strategy = ?"
        text = self._database.read_one(query, item_id, strategy)
        return None if text is None else self._load(Trace, text)

    def finished(self, strategy: str) -> set[str]:
        """The items on which `strategy` has a trace that did not end in an error."""
        query = "SELECT id FROM traces WHERE strategy = ? AND NOT failed"
        return {item_id for (item_id,) in self._database.read(query, strategy)}

    def graded(self, strategy: str, grader: str) -> set[str]:
        """The items on which `strategy` has a grade by `grader`, and no error, not even a fallback's."""
        query = (
            "SELECT id FROM outcomes WHERE strategy = ? AND grader = ? "
            "AND json_extract(outcome, '$.grade.status') != 'error' "
            "AND json_extract(outcome, '$.handover.error') IS NULL"
        )
        return {item_id for (item_id,) in self._database.read(query, strategy, grader)}

    def not_graded_by(self, grader: str) -> list[tuple[str, str]]:
        """The item and strategy of each trace whose grade was dropped, or is another grader's."""
        query = (
            "SELECT id, strategy FROM traces LEFT JOIN outcomes USING (id, strategy) WHERE grader IS NOT ?"
        )
        return list(self._database.read(query, grader))

    def judges(self) -> list[str]:
        """The settings of each judge that the stored grades rest on."""
        names = self._database.read("SELECT DISTINCT grader FROM outcomes")
        return sorted({name.partition(", judge ")[2] for (name,) in names} - {""})

    def save_results(self, results: Iterable[tuple[str, str, Trace, Grade]], grader: str) -> None:
        """Save (item id, strategy, trace, grade) rows. `grader` names the rules and the judge."""
        traces, outcomes = [], []
        for item_id, strategy, trace, grade in results:
            self._images.save(trace.images())
            outcome = Outcome(
                id=item_id,
                strategy=strategy,
                grade=grade,
                method=trace.answer.method if trace.answer else None,
                confidence=trace.answer.confidence if trace.answer else None,
                cells=trace.answer.cells if trace.answer else {},
                cost=trace.cost,
                repeat_cost=trace.repeat_cost if trace.calls else trace.cost,
                handover=trace.handover,
            )
            traces.append((item_id, strategy, not trace.is_final, _dump(trace)))
            outcomes.append((item_id, strategy, grader, _dump(outcome)))
        self._database.write(
            ("REPLACE INTO traces VALUES (?, ?, ?, ?)", traces),
            ("REPLACE INTO outcomes VALUES (?, ?, ?, ?)", outcomes),
        )

    def forget(self, strategy: str, items: Iterable[str]) -> None:
        """Drop these results. Their calls stay."""
        rows = [(item_id, strategy) for item_id in items]
        self._database.write(
            ("DELETE FROM traces WHERE id = ? AND strategy = ?", rows),
            ("DELETE FROM outcomes WHERE id = ? AND strategy = ?", rows),
        )

    def drop_strategies(self, names: Iterable[str]) -> None:
        """With all their results. Their calls stay."""
        rows = [(name,) for name in names]
        self._database.write(
            ("DELETE FROM traces WHERE strategy = ?", rows),
            ("DELETE FROM outcomes WHERE strategy = ?", rows),
            ("DELETE FROM strategies WHERE name = ?", rows),
        )

    def outcomes(self, strategy: str) -> Iterator[Outcome]:
        """One strategy's graded results, in the order of the items."""
        query = "SELECT outcome FROM items JOIN outcomes USING (id) WHERE strategy = ? ORDER BY position"
        for (text,) in self._database.read(query, strategy):
            yield Outcome.model_validate_json(text)

    def image_path(self, digest: str) -> Path:
        return self._images.path(digest)

    def mismatch(self, what: str) -> InputError:
        return InputError(
            f"{self.path} holds results for {what}. Old and new results are never mixed: "
            "use a new --out folder, or undo the change."
        )

    def _refuse_changes(self, what: str, old: Mapping[str, object], new: Mapping[str, object]) -> None:
        new = json.loads(json.dumps(new))
        changes = [
            _CHANGES.get(name)
            or f"{name} was {json.dumps(old.get(name))} and is now {json.dumps(new.get(name))}"
            for name in {**old, **new}
            # NaN differs from itself.
            if old.get(name) != new.get(name) and json.dumps(old.get(name)) != json.dumps(new.get(name))
        ]
        if changes:
            raise self.mismatch(f"{what} ({'; '.join(changes)})")

    def _load(self, kind: type[Stored], text: str) -> Stored:
        return kind.model_validate_json(text, context={"image_path": self.image_path})


def _dump(record: Record) -> str:
    return record.model_dump_json(exclude_defaults=True)


def _claim(path: Path) -> FileLock:
    """The operating system drops this lock when its process dies, so kill -9 leaves nothing stale."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path / "run.lock", timeout=0, thread_local=False)
        lock.acquire()
    except Timeout as error:
        raise InputError(f"Another process is writing {path}. Wait for it, or use another --out.") from error
    except OSError as error:
        raise InputError(f"Cannot use {path} as a run folder: {error.strerror}.") from error
    return lock
