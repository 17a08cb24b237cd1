"""From a source to checked examples."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, islice

from mindseye.core.options import AnswerFormat, DataOptions
from mindseye.core.problem import Example
from mindseye.datasets.answers import Gold, resolve_answers
from mindseye.datasets.asked_fields import with_fields
from mindseye.datasets.benchmarks import BENCHMARKS, Benchmark, benchmark_named, recognise
from mindseye.datasets.circular import rotations
from mindseye.datasets.columns import check_mapping, remap
from mindseye.datasets.corrections import is_predicted
from mindseye.datasets.items import Item
from mindseye.datasets.labels import Labels
from mindseye.datasets.layout import split_name
from mindseye.datasets.parts import Part
from mindseye.datasets.pictures import Pictures
from mindseye.datasets.sanity_checks import SanityChecks
from mindseye.datasets.sources import Opened, Unread, open_source
from mindseye.datasets.spelling import with_date_order
from mindseye.datasets.table import Table
from mindseye.errors import InputError, unknown_name
from mindseye.io.tables import Row

log = logging.getLogger(__name__)
_LOOK_AHEAD_ITEMS = 100_000
_FAULTS_SHOWN = 500
_DEFAULTS = DataOptions()


@dataclass(frozen=True)
class Dataset:
    name: str
    examples: Sequence[Example]
    synthetic: bool = False
    scorer: str = "auto"
    """The metric of the benchmark that it was recognised as."""
    places: Mapping[str, str] = field(default_factory=dict)
    """Where each item stands in its file."""
    whole: bool = True
    """False if a limit left items out."""
    faults: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By item, why some of its images are missing. Only data that is read to be answered can have any."""


Source = Unread | Dataset


def load(
    source: Source,
    options: DataOptions = _DEFAULTS,
    *,
    limit: int | None = None,
    seed: int = 0,
    graded: bool = True,
) -> Dataset:
    """Read and check the first `limit` items, with their images. Any fault raises `InputError`.

    `source` is a file, a folder, `demo`, a benchmark's name, a Hugging Face data set's id, or an iterable
    of dicts or examples. Only `demo` depends on `seed`. Data that is not to be `graded` needs no answers,
    and its bad image files raise nothing. A `Dataset` is given back as it is.
    """
    if isinstance(source, Dataset):
        return source
    if limit is not None and limit < 1:
        raise InputError(f"The limit is {limit}. Give 1 or more, or leave it out.")
    dataset = _load(source, options, limit, seed, graded)
    if dataset.faults and graded:
        raise InputError(_all_faults(dataset))
    if options.prompt == "official" and not all(example.problem.instruction for example in dataset.examples):
        known = ", ".join(benchmark.name for benchmark in BENCHMARKS if benchmark.instruction)
        raise InputError(f"--prompt official knows no instruction for {dataset.name}. It does for {known}.")
    if options.circular:
        if not any(example.problem.choices for example in dataset.examples):
            raise InputError(f"--circular rotates choices, and {dataset.name} has none.")
        return replace(dataset, examples=tuple(chain.from_iterable(map(rotations, dataset.examples))))
    return dataset


def _all_faults(dataset: Dataset) -> str:
    lines = [f"{dataset.places[item]}: {one}" for item, faults in dataset.faults.items() for one in faults]
    more = [f"and {len(lines) - _FAULTS_SHOWN:,} more."] if len(lines) > _FAULTS_SHOWN else []
    heading = [f"{len(lines):,} images cannot be used."] if len(lines) > 1 else []
    return "\n".join([*heading, *lines[:_FAULTS_SHOWN], *more])


def _load(source: Unread, options: DataOptions, limit: int | None, seed: int, graded: bool) -> Dataset:
    if isinstance(source, str) and source == "demo":
        from mindseye.datasets.demo import DEMO_SIZE, demo_examples

        if options.part is not None:
            raise InputError("demo is generated, and has no parts. Leave out --part.")
        made = tuple(islice(demo_examples(seed), limit or DEMO_SIZE))
        return Dataset("demo", made, synthetic=True, whole=len(made) >= DEMO_SIZE)
    part = Part(options.part)
    pictures = Pictures(options)
    opened = open_source(source, options)
    checks = SanityChecks(options)
    examples: list[Example] = []
    places: dict[str, str] = {}
    faults: dict[str, list[str]] = {}
    gone: list[str] = []
    scorers, whole = set(), True
    # The shards of one subset are one file as far as ids and the format of answers go.
    for _, tables in groupby(opened.tables, key=lambda table: table.part):
        every = (item for table in tables for item in _items(table, opened, options, checks, graded))
        drafts, golds, other_golds = [], [], list[Gold]()
        items = part.numbered(every, other_golds)
        for position, item in islice(items, limit and limit - len(examples)):
            scorers.add(item.scorer)
            gold = item.gold()
            draft = item.example(gold, position, pictures)
            found, pictures.faults = pictures.faults, []
            if found and item.may_be_gone:
                gone.append(f"{item.row.where}: {found[0]}")
                continue
            golds.append(gold)
            drafts.append(draft)
            _claim_id(draft.id, item.row, places)
            faults |= {draft.id: found} if found else {}
        later = _later_golds(item for _, item in items)
        # Looking into a further file could mean a download.
        in_last_file = bool(drafts) and item.table is opened.tables[-1]
        following = list(islice(later, int(in_last_file)))
        answers = resolve_answers(golds, options.answer_format, later=chain(following, later, other_golds))
        examples += map(_with_answer, drafts, golds, answers)
        if len(examples) == limit:
            whole = in_last_file and not following
            break
    if gone and not examples:
        raise InputError(gone[0])
    if gone:
        log.warning("Rows whose file is gone or broken are left out: %d. The first is %s", len(gone), gone[0])
    if not examples and options.part is not None:
        raise part.why_empty(opened.name)
    if not examples:
        raise InputError(
            f"{opened.tables[0].path} holds no questions. It needs a row, or a JSON object, for each."
        )
    if graded and not faults:
        checks.review(examples, places)
    scorer = scorers.pop() if len(scorers) == 1 else "auto"
    examples = with_date_order(with_fields(examples, options.fields), options.day_first)
    if scorer == "auto" and all(example.problem.fields for example in examples):
        scorer = "fields"
    name = f"{opened.name} ({part.value})" if part.value else opened.name
    return Dataset(name, tuple(examples), scorer=scorer, places=places, whole=whole, faults=faults)


def _items(
    table: Table, opened: Opened, options: DataOptions, checks: SanityChecks, graded: bool
) -> Iterator[Item]:
    mapping = check_mapping(options.columns)
    rows = table.rows()
    if (first := next(rows, None)) is None:
        return
    benchmark = _benchmark(remap(first, mapping), table, opened, options)
    prefix = f"{table.part}/" if table.part and not (benchmark and benchmark.unique_ids) else ""
    shared = benchmark.split if benchmark and benchmark.file_of_all_splits == table.path.name else None
    in_split = map(checks.saw, _in_split(chain([first], rows), table, options.split or shared))
    if benchmark is None:
        labels = Labels(table, first, options, graded=graded)
        for row in labels.complete(in_split):
            checks.check_row(row)
            form: AnswerFormat = "text" if labels.asked.choices and is_predicted(first) else "auto"
            yield Item(
                row,
                table,
                form,
                id_prefix=prefix,
                instruction=labels.asked.instruction,
                warn=checks.warn_once,
                specs=labels.asked.specs,
                may_be_gone=graded and is_predicted(first),
            )
        return
    if options.question or options.choices or (options.fields and graded):
        raise InputError(
            f"{table.path} has the format of {benchmark.name}, with its own questions. Add --benchmark none."
        )
    convert = benchmark.converter(table)
    for raw in in_split:
        row = remap(raw, mapping)
        with row.located():
            fields = convert(row)
        structure = fields.pop("structure", None)
        kept = {name: row.values[name] for name in mapping if name in ("id", "category", "group")}
        yield Item(
            replace(row, values=row.values | fields | kept),
            table,
            benchmark.answer_format,
            structure,
            prefix,
            benchmark.instruction if options.prompt == "official" else "",
            benchmark.scorer,
        )


def _benchmark(first: Row, table: Table, opened: Opened, options: DataOptions) -> Benchmark | None:
    if options.benchmark is None:
        named = opened.benchmark
        return named if named and named.matches(first, table) else recognise(first, table)
    if options.benchmark == "none":
        return None
    if benchmark := benchmark_named(options.benchmark):
        return benchmark
    raise unknown_name("benchmark", options.benchmark, [*(known.name for known in BENCHMARKS), "none"])


def _in_split(rows: Iterable[Row], table: Table, split: str | None) -> Iterator[Row]:
    if split is None or table.split == split_name(split):
        yield from rows
        return
    seen: set[str] = set()
    for row in rows:
        if "split" not in row.values:
            raise row.error(f"there is no column 'split' to find {split!r} in. Leave out --split.")
        seen.add(own := split_name(row.text("split") or ""))
        if own == split_name(split):
            yield row
    if split_name(split) not in seen:
        raise InputError(f"{table.path}: {unknown_name('split', split, sorted(filter(None, seen)))}")


def _claim_id(name: str, row: Row, places: dict[str, str]) -> None:
    if name in places:
        raise row.error(
            f"duplicate id {name!r}, first used at {places[name]}. "
            "Give each item its own id, or number them all with --columns id=."
        )
    places[name] = row.where


def _later_golds(items: Iterator[Item]) -> Iterator[Gold]:
    # A broken row past the limit is reported by the run that reaches it.
    with suppress(InputError):
        for item in islice(items, _LOOK_AHEAD_ITEMS):
            yield item.gold()


def _with_answer(draft: Example, gold: Gold, answer: str | None) -> Example:
    others = draft.also_accepted
    if gold.choices and answer:
        listed = resolve_answers([Gold(other, gold.choices, gold.where, "letter") for other in others])
        # An answer that is given as text fits every option with that text.
        pairs = zip(draft.problem.letters, gold.choices, strict=True)
        twins = [
            letter for letter, text in pairs if text == draft.answer == gold.choices[ord(answer) - ord("A")]
        ]
        others = tuple(other for other in dict.fromkeys([*listed, *twins]) if other and other != answer)
    if (answer, others) == (draft.answer, draft.also_accepted):
        return draft
    return draft.model_copy(update={"answer": answer, "also_accepted": others})
