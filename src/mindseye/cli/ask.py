"""`mindseye ask`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mindseye.cli import flags
from mindseye.cli.output import tell
from mindseye.cli.parsing import ListsStrategies
from mindseye.core.options import DEFAULT_MODEL, FallbackOptions, ModelOptions, Settings, ToolOptions
from mindseye.errors import InputError
from mindseye.io.text import printable

if TYPE_CHECKING:
    from mindseye.api import Image, Result, Usage

Command = ListsStrategies


@flags.with_options(Settings, ModelOptions, FallbackOptions, ToolOptions)
def ask(
    images: Annotated[
        list[Path] | None,
        typer.Argument(metavar="IMAGE...", help="Pictures or documents: none, one or several."),
    ] = None,
    *,
    question: Annotated[str | None, typer.Option("--question", "-q", help="What to ask.")] = None,
    fields: Annotated[
        str | None, typer.Option(metavar="A,B", help="Fields to ask for: shop,total:money.")
    ] = None,
    choices: flags.Choices = None,
    model: flags.ModelName = DEFAULT_MODEL,
    strategy: Annotated[str, typer.Option("--strategy", "-s", help=f"One of {flags.STRATEGY_HELP}")] = "auto",
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the thoughts' pictures and the evidence here.")
    ] = None,
    as_json: flags.AsJson = False,
    tools: flags.ToolFiles = None,
    **options: Any,
) -> None:
    """Answer one question about some images, and show the thoughts on the way."""
    from mindseye import api

    result = api.ask(
        images or [],
        question,
        choices=choices or (),
        fields=fields,
        model=model,
        strategy=strategy,
        tools=tools or (),
        **options,
    )
    saved = _save_pictures(result, out) if out else {}
    print(
        json.dumps(_as_json(result, saved), indent=2) if as_json else _as_text(result, choices or [], saved)
    )
    if (handover := result.trace.handover) and handover.error:
        tell(f"The fallback failed: {handover.error}")
    if result.status == "error":
        tell(f"Error: {result.trace.error}")
        raise typer.Exit(1)


def _save_pictures(result: "Result", out: Path) -> dict["Image", Path]:
    pictures = [image for thought in result.thoughts for image in thought.images]
    saved = {image: out / f"thought-{number}.png" for number, image in enumerate(pictures, 1)}
    saved |= {image: out / f"evidence-{number}.png" for number, image in enumerate(result.evidence(), 1)}
    try:
        out.mkdir(parents=True, exist_ok=True)
        for image, path in saved.items():
            image.pixels().save(path)
    except OSError as error:
        raise InputError(f"Cannot save pictures in {out}: {error.strerror}. Use another --out.") from error
    return saved


def _as_json(result: "Result", saved: dict["Image", Path]) -> dict[str, Any]:
    from mindseye.api.asking import describe

    described = describe(result)
    for thought, shown in zip(result.thoughts, described["thoughts"], strict=True):
        shown["files"] = [str(saved[image]) for image in thought.images if image in saved]
    return described | {"evidence": _evidence(saved)}


def _evidence(saved: dict["Image", Path]) -> list[str]:
    return [str(path) for path in saved.values() if path.name.startswith("evidence")]


def _as_text(result: "Result", choices: list[str], saved: dict["Image", Path]) -> str:
    from mindseye.verdict import wording

    lines = []
    for thought in result.thoughts:
        pictures = [
            f"[{saved.get(image, f'picture, {image.width} x {image.height}')}]" for image in thought.images
        ]
        lines.append(" ".join([f"{thought.kind}:", thought.text, *pictures]))
    if answer := result.trace.answer:
        if answer.reasoning:
            lines.append(f"reasoning: {answer.reasoning}")
        if answer.text.strip() != result.answer and not (result.problem.fields and result.answer):
            lines.append(f"reply: {answer.text}")
        shown = result.answer or f"none, {result.status}"
        if choices and result.answer:
            shown += f". {choices[ord(result.answer) - ord('A')]}"
        lines.append(f"answer: {shown} ({wording.METHOD_NAMES[answer.method]})")
        if result.answered_by:
            lines.append(f"answered by: {result.answered_by}")
    for name, reason in result.reasons.items():
        lines.append(f"review: {name + ': ' if result.problem.fields else ''}{reason}")
    lines += [f"evidence: {path}" for path in _evidence(saved)]
    lines.append(f"cost: {_amounts(result.cost, None)}")
    if second := result.cost.fallback:
        lines.append(f"of that, the fallback's: {_amounts(second, second.money(result.prices))}")
    return "\n".join(printable(line) for text in lines for line in text.split("\n"))


def _amounts(cost: "Usage", money: float | None) -> str:
    from mindseye.verdict import wording

    flops = [wording.amount(cost.flops, "flops")] if cost.flops else []
    paid = [] if money is None else [wording.amount(money, "money")]
    return ", ".join(
        [wording.amount(cost.tokens, "tokens"), *flops, f"{wording.number(cost.seconds)} s", *paid]
    )
