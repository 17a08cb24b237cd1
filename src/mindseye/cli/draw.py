"""`mindseye draw`: show a figure."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mindseye.cli.model_options import AsJson
from mindseye.core.errors import InputError

if TYPE_CHECKING:
    from mindseye.drawing import Figure


def draw(
    spec: Annotated[
        str,
        typer.Argument(
            metavar="SPEC",
            help="A JSON figure, formula, edge list, matrix, FEN or logic form: in a file, or typed here.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="PNG", help="Where to write the picture.")] = Path(
        "figure.png"
    ),
    as_json: AsJson = False,
) -> None:
    """Draw a figure, and say what the exact checker makes of it."""
    from mindseye.core.text import printable
    from mindseye.drawing import check, render
    from mindseye.simulation.files import writing

    if out.suffix.lower() != ".png":
        raise InputError(f"The picture is a PNG. Give an --out that ends in .png, not {out.name!r}.")
    figure = _figure(spec)
    picture = render(figure)
    with writing(out):
        picture.pixels().save(out, "PNG")
    verdict = check(figure)
    if as_json:
        print(json.dumps({"out": str(out), "kind": figure.kind, **verdict.model_dump()}, indent=2))
    else:
        for line in (f"Wrote {out}. Exact check: {verdict.status.replace('-', ' ')}.", *verdict.findings):
            print(printable(line))


def _figure(spec: str) -> "Figure":
    from mindseye.core.problem import Problem
    from mindseye.drawing import figures_in, parse_figure

    text = _text_of(spec)
    if text.lstrip().startswith("{") or "kind" in text:
        return parse_figure(text)
    figures = figures_in(Problem(question=text))
    if len(figures) != 1:
        raise InputError(
            f"{spec[:60]!r} holds {len(figures) or 'no'} figures that can be drawn. Give one: JSON such as "
            '{"kind": "plot", "curves": [{"formula": "x^2"}]}, text such as "y = x^2" or "edges A-B, B-C", '
            "or a file that holds either."
        )
    return figures[0]


def _text_of(spec: str) -> str:
    from mindseye.drawing.specs import MAX_SPEC_LENGTH

    try:
        with Path(spec).open(encoding="utf-8-sig") as file:
            return file.read(MAX_SPEC_LENGTH + 1)
    except UnicodeDecodeError as error:
        raise InputError(f"{spec} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        if isinstance(error, PermissionError | IsADirectoryError) or spec.endswith((".json", ".txt")):
            raise InputError(f"Cannot read {spec}: {error.strerror}.") from error
        return spec
