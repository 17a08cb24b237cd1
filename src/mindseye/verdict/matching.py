"""Which items of several runs are the same, and which runs are on one data set."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple

from mindseye.core.problem import Example
from mindseye.core.record import digest_of

# Two files of one set may differ in a few mended labels. Two sets that both count from 1 differ in more.
_MOST_CLASHES = 0.2


class Items(NamedTuple):
    examples: Iterable[Example]
    imported: bool


class _Known(NamedTuple):
    key: str
    answer: str | None
    question: str
    files: frozenset[str]

    def fits(self, other: "_Known") -> bool:
        """A file of replies may leave out the question or the images, or add words to the question."""
        shorter, longer = sorted((self.question, other.question), key=len)
        other_files = self.files and other.files and self.files.isdisjoint(other.files)
        return self.answer == other.answer and shorter in longer and not other_files


def item_keys(runs: Sequence[Items]) -> list[list[str]]:
    """A key for each item of each run. Items are the same if their problem and gold answer are.

    Replies made elsewhere seldom hold the whole problem. They go by id, beside a run whose ids fit theirs.
    """
    known: dict[int, dict[str, _Known]] = {}
    for number in sorted(range(len(runs)), key=lambda number: runs[number].imported):
        own = _by_content(runs[number], number)
        for other in known.values() if runs[number].imported else ():
            own |= {item: own[item]._replace(key=other[item].key) for item in _same_ids(own, other)}
        known[number] = own
    return [[one.key for one in known[number].values()] for number in range(len(runs))]


def _by_content(run: Items, number: int) -> dict[str, _Known]:
    found, seen, problems = {}, Counter[str](), set()
    for example in run.examples:
        problem = example.problem
        asked = digest_of(problem.model_dump(mode="json", include={"question", "choices", "images"}))
        problems.add(asked)
        content = digest_of([asked, example.answer])
        seen[content] += 1
        question = " ".join(problem.question.casefold().split())
        files = frozenset(PureWindowsPath(name).stem.casefold() for name in example.files)
        found[example.id] = _Known(f"{content} {seen[content]}", example.answer, question, files)
    if run.imported and (len(problems) < len(found) or not all(one.question for one in found.values())):
        return {item: one._replace(key=f"{number} {item}") for item, one in found.items()}
    return found


def _same_ids(own: Mapping[str, _Known], other: Mapping[str, _Known]) -> list[str]:
    shared = [item for item in own if item in other]
    fitting = [item for item in shared if own[item].fits(other[item])]
    return fitting if len(shared) - len(fitting) <= _MOST_CLASHES * len(shared) else []


def data_sets(items: Sequence[set[int]]) -> list[int]:
    """For each run, the largest run that holds most of its items. A trial so joins the whole run."""
    largest: list[int] = []
    found = {}
    for number in sorted(range(len(items)), key=lambda number: -len(items[number])):
        own = items[number]
        found[number] = next((one for one in largest if 2 * len(own & items[one]) > len(own)), number)
        if found[number] == number:
            largest.append(number)
    return [found[number] for number in range(len(items))]
