"""From a row to an example, all but the reading of its gold answer, which takes the whole file."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from mindseye.core.field_reading import asking_for
from mindseye.core.fields import FieldSpec
from mindseye.core.image import Image
from mindseye.core.options import AnswerFormat
from mindseye.core.problem import Corners, Example, Problem
from mindseye.datasets.answers import Gold
from mindseye.datasets.boxes import BOX_FORM, read_boxes
from mindseye.datasets.cells import as_list, unflatten
from mindseye.datasets.choices import choices_of
from mindseye.datasets.columns import IMAGE_LABELS, columns_by_field, numbered_images
from mindseye.datasets.marks import numbered_marks, without_marks
from mindseye.datasets.pictures import Pictures, names_an_image
from mindseye.datasets.table import Table
from mindseye.errors import InputError
from mindseye.io.pages import MAX_PAGES, split_pages
from mindseye.io.tables import Row, cell_text

MAX_TEXT_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Item:
    row: Row
    table: Table
    answer_format: AnswerFormat = "auto"
    structure: dict[str, Any] | None = None
    id_prefix: str = ""
    instruction: str = ""
    scorer: str = "auto"
    warn: Callable[[str, str], None] = lambda message, place: None
    specs: Sequence[FieldSpec] = ()
    may_be_gone: bool = False
    """A sheet keeps the corrections of files that are no longer there."""

    def columns(self, field: str) -> tuple[str, ...]:
        return columns_by_field(tuple(self.row.values))[field]

    def text(self, field: str) -> str | None:
        return next((self.row.text(name) for name in self.columns(field)), None)

    @property
    def category(self) -> str | None:
        return self.text("category") or self.table.part or None

    def gold(self) -> Gold:
        if isinstance(ready := self.row.values.get("example"), Example):
            return Gold(ready.answer, ready.problem.choices, self.row.where, "letter")
        choices, answers = choices_of(self.row), self._answers()
        if choices and len(answers) > 1:
            raise self.row.error(
                "there are several answers, but one option is to be chosen. Give one, and list the letters "
                "of others that are also right in a column also_accepted."
            )
        return Gold(next(iter(answers), None), choices, self.row.where, self.answer_format)

    def example(self, gold: Gold, position: int, pictures: Pictures) -> Example:
        """The example with its answer as written."""
        if isinstance(ready := self.row.values.get("example"), Example):
            return ready
        question = self._question()
        answer = cell_text(gold.answer)
        with self.row.located():
            images = self._images(pictures)
            question, *choices = numbered_marks([question, *gold.choices], len(images))
            problem = Problem(
                question=without_marks(question, len(images)),
                images=tuple(images),
                choices=tuple(without_marks(choice, len(images)) for choice in choices),
                given=tuple(self._given(pictures)),
                structure=self.structure or {},
                instruction=self.instruction,
                **asking_for(self.specs),
            )
            listed = [cell_text(entry) for entry in as_list(self.row.get("also_accepted"))]
        others = [*self._answers()[1:], *filter(None, listed)]
        group, written = self.text("group"), self._written_answers()
        return Example(
            id=self.id_prefix + (self.text("id") or str(position)),
            problem=problem,
            answer=answer,
            also_accepted=tuple(other for other in dict.fromkeys(others) if other != answer),
            votes=tuple(written) if len(set(written)) < len(written) and not gold.choices else (),
            precision=self._precision(),
            unit=self.text("unit"),
            category=self.category,
            group=group and self.id_prefix + group,
            files=tuple(map(self._name, pictures.names_of(images))),
            evidence_pages=self._evidence_pages(),
            boxes=self._boxes(images),
        )

    def _name(self, name: str) -> str:
        return (
            name.removeprefix(f"{self.table.path.parent.absolute()}{os.sep}")
            .encode(errors="replace")
            .decode()
        )

    def _evidence_pages(self) -> tuple[int, ...]:
        pages: list[int] = []
        for entry in as_list(self.row.get("evidence_pages")):
            for part in re.split(r"[,;]\s*|(?<=\d)\s+(?=\d)", str(entry)):
                numbers = split_pages(f"-#page={part.removesuffix('.0').replace(' ', '')}")[1]
                if not numbers or numbers[0] < 1 or numbers[-1] > MAX_PAGES:
                    self.warn("Evidence pages are left out where they are no numbers from 1.", self.row.where)
                    return ()
                pages += numbers
        return tuple(dict.fromkeys(pages))

    def _boxes(self, images: Sequence[Image]) -> tuple[Corners, ...]:
        """A column of this name may be meant for something else, so it never stops a run."""
        try:
            return read_boxes(self.row.get("boxes"), images)
        except ValueError as error:
            self.warn(f"Boxes are left out where {error}. {BOX_FORM}", self.row.where)
            return ()

    def _question(self) -> str:
        if not self.columns("question"):
            raise self.row.error(
                f"there is no column for the question among: {', '.join(self.row.values)}. "
                "Name it with --columns question=NAME, or give one question for all rows with -q."
            )
        question = self.row.required(self.columns("question")[0])
        if context := self.text("context"):
            question = f"{context}\n{question}"
        if len(question) > MAX_TEXT_CHARACTERS:
            raise self.row.error(f"the question is over the limit of {MAX_TEXT_CHARACTERS:,} characters.")
        return question

    def _answers(self) -> list[str]:
        """A list with repeats is annotators' votes: the commonest comes first, and a lone one is left out."""
        written = self._written_answers()
        counts = Counter(written).most_common()
        return [answer for answer, votes in counts if votes > 1] or written

    def _written_answers(self) -> list[str]:
        if not (columns := self.columns("answer")):
            return []
        cell = self.row.get(columns[0])
        # A single answer may well look like a list: the interval [1, 2].
        if columns[0] == "answers" or not isinstance(cell, str) or re.match(r"\[['\"]", cell):
            cell = unflatten(cell)
        if isinstance(cell, dict):
            try:
                return [json.dumps(cell, ensure_ascii=False, allow_nan=False, default=str)]
            except ValueError as error:
                raise self.row.error("a number in the answer is too large to be held.") from error
        if not isinstance(cell, list):
            return [text] if (text := self.row.text(columns[0])) else []
        with self.row.located():
            entries = (entry.get("answer", entry) if isinstance(entry, dict) else entry for entry in cell)
            texts = list(filter(None, map(cell_text, entries)))
        is_sequence = len(cell) > 1 and all(isinstance(entry, int | float) for entry in cell)
        return [f"[{', '.join(texts)}]"] if is_sequence and columns[0] != "answers" else texts

    def _images(self, pictures: Pictures) -> list[Image]:
        columns, numbered = self.columns("images"), numbered_images(tuple(self.row.values))
        direct = [name for name in columns if name not in IMAGE_LABELS]
        cells = (self.row.get(name) for name in direct or ([] if numbered else columns[:1]))
        first = next(filter(None, (pictures.read(cell, self.table) for cell in cells)), [])
        more = [image for name in numbered for image in pictures.read(self.row.get(name), self.table)]
        return more if more[: len(first)] == first else [*first, *more]

    def _given(self, pictures: Pictures) -> list[str | Image]:
        given: list[str | Image] = []
        for entry in as_list(self.row.get("thoughts")):
            if names_an_image(entry):
                given += pictures.read(entry, self.table)
            elif text := cell_text(entry):
                given.append(text)
        return given

    def _precision(self) -> int | None:
        text = self.text("precision")
        if text is not None and not re.fullmatch(r"\d{1,2}(?:\.0*)?", text):
            raise InputError(
                f"{self.row.where}: precision is {text!r}. Give a number of decimal places, such as 2, "
                "or ignore the column with --columns precision=."
            )
        return None if text is None else int(float(text))
