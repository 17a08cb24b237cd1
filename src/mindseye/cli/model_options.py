"""Flags that the commands which run a model share."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

# Written out here because importing the registry would slow `--help`; a test keeps the two equal.
DEFAULT_MODEL = "hf/HuggingFaceTB/SmolVLM-500M-Instruct"

ModelName = Annotated[str, typer.Option("--model", "-m", help="hf/ORG/NAME, hf/FOLDER or openai/NAME.")]
BaseUrl = Annotated[str | None, typer.Option(help="The server of an openai/ model, if not OpenAI's.")]
Concurrency = Annotated[int | None, typer.Option(help="Requests in flight, or rows in a local batch.")]
Timeout = Annotated[float, typer.Option(help="Seconds to wait for each reply from a server.")]
RequestsPerMinute = Annotated[float | None, typer.Option(help="The most requests a minute to a server.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")]
Dtype = Annotated[str, typer.Option(help="auto, float32, bfloat16 or float16.")]
CacheMb = Annotated[int | None, typer.Option(help="Memory for a local model's caches and batch, in MiB.")]

Seed = Annotated[int, typer.Option(help="Decides every random choice.")]
ImageSize = Annotated[
    int | None, typer.Option(metavar="PX", help="The longest edge shown to the model. Tools see all pixels.")
]
Enlarge = Annotated[bool, typer.Option("--enlarge", help="Scale smaller images up to --image-size.")]
Temperature = Annotated[float, typer.Option(help="0 is greedy.")]
MaxTokens = Annotated[
    int | None, typer.Option(help="The limit on each reply. By default it suits the model.")
]
AnswerBy = Annotated[
    str,
    typer.Option(help="auto: by likelihood or after a cue, where the model allows. text: parse the reply."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

STRATEGY_HELP = (
    "the strategies below, a route file or a Python file. Parameters and ablations: zoom(crops=2):blank."
)


class ListsStrategies(TyperCommand):
    """Asks the registry only when this command's help is shown, since importing it takes time."""

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        from mindseye.registry.strategies import strategy_names

        with formatter.section("Strategies"):
            formatter.write_text(", ".join(strategy_names()))


def given(arguments: Mapping[str, Any], *, without: Collection[str]) -> dict[str, Any]:
    """A command's arguments as keyword options of the Python call, which has the same names."""
    return {name: value for name, value in arguments.items() if value is not None and name not in without}
