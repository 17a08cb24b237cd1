"""Flags that choose the tools, shared by `ask` and `eval`. Each defaults to None."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from mindseye.registry.tools import ToolOptions

Detector = Annotated[
    str | None, typer.Option(metavar="NAME", help="An OWL-ViT, OWLv2 or Grounding DINO model, for detect.")
]
Segmenter = Annotated[str | None, typer.Option(metavar="NAME", help="A SAM model, for segment.")]
DepthModel = Annotated[
    str | None,
    typer.Option("--depth-model", metavar="NAME", help="A Depth Anything or DPT model, for depth."),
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


def tool_options(
    *,
    detector: str | None = None,
    segmenter: str | None = None,
    depth: str | None = None,
    generator: str | None = None,
    generator_base_url: str | None = None,
    files: list[Path] | None = None,
    device: str = "auto",
) -> "ToolOptions":
    from mindseye.registry.tools import ToolOptions

    defaults = ToolOptions()
    return ToolOptions(
        detector=detector or defaults.detector,
        segmenter=segmenter or defaults.segmenter,
        depth=depth or defaults.depth,
        generator=generator,
        generator_base_url=generator_base_url,
        files=tuple(files or ()),
        device=device,
    )
