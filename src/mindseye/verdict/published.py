"""Figures from a paper, which a study shows beside its own."""

from fnmatch import fnmatchcase
from typing import Annotated, Self

from pydantic import Field, model_validator

from mindseye.core.record import Record

MEAN = "mean"


class PublishedModel(Record):
    name: str
    matches: tuple[str, ...] = ()
    """Other names of the same model, in which * stands for any text."""
    scores: dict[str, tuple[Annotated[float, Field(ge=0, le=100, strict=True)], ...]]
    """By strategy, in per cent, in the order of the columns."""

    def is_same(self, model: str) -> bool:
        last = model.rpartition("/")[2].casefold()
        return any(fnmatchcase(last, pattern.casefold()) for pattern in (self.name, *self.matches))


class Published(Record):
    source: str = Field(min_length=1)
    notes: tuple[str, ...] = ()
    columns: tuple[str, ...]
    """Names of the study's data sets, and `mean` for the mean of them all."""
    model: tuple[PublishedModel, ...]

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        for model in self.model:
            for strategy, row in model.scores.items():
                if len(row) != len(self.columns):
                    raise ValueError(
                        f"{strategy} of {model.name} has {len(row)} scores for {len(self.columns)} columns"
                    )
        return self

    def same_as(self, model: str) -> PublishedModel | None:
        return next((one for one in self.model if one.is_same(model)), None)

    def row(self, model: PublishedModel, strategy: str, data: list[str]) -> dict[str, float]:
        """Shares by column. The mean is left out where it is that of other data sets."""
        wanted = [*data, MEAN] if {*data, MEAN} == set(self.columns) else data
        scores = zip(self.columns, model.scores.get(strategy, ()), strict=False)
        return {column: round(score / 100, 10) for column, score in scores if column in wanted}
