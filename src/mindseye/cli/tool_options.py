"""Flags that choose the tools. Each defaults to None."""

from pathlib import Path
from typing import Annotated

import typer

Detector = Annotated[
    str | None, typer.Option(metavar="NAME", help="An OWL-ViT, OWLv2 or Grounding DINO model, for detect.")
]
Segmenter = Annotated[str | None, typer.Option(metavar="NAME", help="A SAM model, for segment.")]
DepthModel = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A Depth Anything or DPT model, for depth."),
]
Generator = Annotated[
    str | None, typer.Option(metavar="SPEC", help="For imagine: openai/NAME, or hf/NAME for diffusers.")
]
GeneratorBaseUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="The server of an openai/ generator, if not OpenAI's.")
]
ToolFiles = Annotated[
    list[Path] | None,
    typer.Option("--tools", metavar="FILE", help="A Python file whose public functions become tools."),
]
