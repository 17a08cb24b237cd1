"""`mindseye data`: show how data is understood, before any model is paid for."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mindseye.cli import data_options as flags

if TYPE_CHECKING:
    from mindseye.core.image import Image
    from mindseye.core.problem import Example


def data(
    source: flags.DataArgument,
    limit: flags.LimitOption = None,
    columns: flags.ColumnsOption = None,
    images: flags.ImagesOption = None,
    split: flags.SplitOption = None,
    subset: flags.SubsetOption = None,
    benchmark: flags.BenchmarkOption = None,
    answer_format: flags.AnswerFormatOption = "auto",
    allow_urls: flags.AllowUrlsOption = False,
    seed: Annotated[int, typer.Option(help="The seed of the demo set.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="The output is JSON Lines either way.")] = False,
) -> None:
    """Check data and print each item as it is understood, in JSON Lines."""
    from mindseye.datasets import load

    options = flags.data_options(
        columns=columns,
        images=images,
        split=split,
        subset=subset,
        benchmark=benchmark,
        answer_format=answer_format,
        allow_urls=allow_urls,
    )
    for example in load(source, options, limit=limit, seed=seed).examples:
        print(json.dumps(_describe(example)))


def _describe(example: "Example") -> dict[str, Any]:
    problem = example.problem
    thoughts = [thought if isinstance(thought, str) else _name(thought) for thought in problem.given]
    return {
        "id": example.id,
        "question": problem.question,
        "choices": problem.choices,
        "answer": example.answer,
        "images": [_name(image) for image in problem.images],
        **example.model_dump(exclude={"id", "problem", "answer"}, exclude_defaults=True),
        **({"thoughts": thoughts} if thoughts else {}),
    }


def _name(image: "Image") -> str:
    if isinstance(image.source, Path):
        return str(image.source)
    return f"embedded {image.width}x{image.height} {image.digest}"
