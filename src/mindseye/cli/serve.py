"""`mindseye serve`."""

from typing import Annotated, Any

import typer

from mindseye.cli import flags
from mindseye.core.options import (
    DEFAULT_MODEL,
    FallbackOptions,
    ModelOptions,
    ServerOptions,
    Settings,
    ToolOptions,
)


@flags.with_options(ServerOptions, Settings, ModelOptions, FallbackOptions, ToolOptions, without=["seed"])
def serve(
    model: flags.ModelName = DEFAULT_MODEL,
    strategies: Annotated[
        list[str] | None,
        typer.Option("--strategies", "-s", metavar="A,B", help="By default every built-in one that can run."),
    ] = None,
    api_key: Annotated[
        str | None, typer.Option(envvar="MINDSEYE_API_KEY", help="The key that clients must send.")
    ] = None,
    tools: flags.ToolFiles = None,
    **options: Any,
) -> None:
    """Serve a chat endpoint like OpenAI's, whose models are strategies, and a page to try them on."""
    from mindseye.integrations.server import serving

    serving.serve(model, strategies=strategies or (), tools=tools or (), api_key=api_key, **options)
