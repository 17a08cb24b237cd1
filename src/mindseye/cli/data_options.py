"""The flags that say how to read data, shared by every command that takes some."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from mindseye.core.errors import InputError

if TYPE_CHECKING:
    from mindseye.datasets import AnswerFormat, DataOptions

DataArgument = Annotated[
    str,
    typer.Argument(
        metavar="DATA", help="A data file or folder, 'demo', a benchmark's name, or a Hugging Face data set."
    ),
]
LimitOption = Annotated[
    int | None, typer.Option("--limit", min=1, metavar="N", help="Take the first N items.")
]
ColumnsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--columns", metavar="FIELD=COLUMN,...", help="Your names for columns: question=prompt,images=photo."
    ),
]
ImagesOption = Annotated[
    Path | None, typer.Option("--images", metavar="FOLDER", help="The folder that holds the images.")
]
SplitOption = Annotated[str | None, typer.Option("--split", metavar="NAME", help="The split, such as test.")]
SubsetOption = Annotated[
    str | None,
    typer.Option("--subset", metavar="A,B", help="The files or configurations of a folder or hub data set."),
]
BenchmarkOption = Annotated[
    str | None,
    typer.Option(
        "--benchmark", metavar="NAME", help="Read the data in this benchmark's format, or in 'none'."
    ),
]
AnswerFormatOption = Annotated[
    str,
    typer.Option(
        "--answer-format",
        metavar="FORMAT",
        help="How answers name an option: auto, letter, text, index0 (counting from 0) or index1.",
    ),
]
AllowUrlsOption = Annotated[
    bool, typer.Option("--allow-urls", help="Download the images that the data names by URL.")
]


def data_options(
    *,
    columns: list[str] | None = None,
    images: Path | None = None,
    split: str | None = None,
    subset: str | None = None,
    benchmark: str | None = None,
    answer_format: str = "auto",
    allow_urls: bool = False,
) -> "DataOptions":
    from mindseye.datasets import DataOptions

    mapping: dict[str, str] = {}
    for pair in filter(str.strip, ",".join(columns or ()).split(",")):
        field, equals, column = (part.strip() for part in pair.partition("="))
        if not equals or field in mapping:
            raise InputError(
                f"--columns: cannot use {pair!r}. Give each field once, as in question=prompt,images=photo."
            )
        mapping[field] = column
    return DataOptions(
        columns=mapping,
        images=images,
        split=split,
        subset=subset,
        benchmark=benchmark,
        answer_format=cast("AnswerFormat", answer_format),
        allow_urls=allow_urls,
    )
