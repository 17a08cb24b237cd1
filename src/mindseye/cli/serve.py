"""`mindseye serve`."""

import socket
from typing import Annotated

import typer

from mindseye.cli import model_options as flag
from mindseye.cli import tool_options as tool_flag
from mindseye.cli.output import tell
from mindseye.core.errors import InputError

SHUTDOWN_SECONDS = 3


def serve(
    model: flag.ModelName = flag.DEFAULT_MODEL,
    strategies: Annotated[
        list[str] | None,
        typer.Option("--strategies", "-s", metavar="A,B", help="By default every built-in one that can run."),
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    api_key: Annotated[
        str | None, typer.Option(envvar="MINDSEYE_API_KEY", help="The key that clients must send.")
    ] = None,
    max_body_mb: Annotated[int, typer.Option(min=1, help="The largest request, in MiB.")] = 64,
    max_queue: Annotated[int, typer.Option(min=1, help="The most requests under way or waiting.")] = 128,
    allow_urls: Annotated[
        bool, typer.Option("--allow-urls", help="Fetch the images that requests name by http or https.")
    ] = False,
    image_size: flag.ImageSize = None,
    enlarge: flag.Enlarge = False,
    temperature: flag.Temperature = 0.0,
    max_tokens: flag.MaxTokens = None,
    answer_by: flag.AnswerBy = "auto",
    base_url: flag.BaseUrl = None,
    concurrency: flag.Concurrency = None,
    timeout: flag.Timeout = 120,
    requests_per_minute: flag.RequestsPerMinute = None,
    device: flag.Device = "auto",
    dtype: flag.Dtype = "auto",
    cache_mb: flag.CacheMb = None,
    detector: tool_flag.Detector = None,
    segmenter: tool_flag.Segmenter = None,
    depth_model: tool_flag.DepthModel = None,
    generator: tool_flag.Generator = None,
    generator_base_url: tool_flag.GeneratorBaseUrl = None,
    tools: tool_flag.ToolFiles = None,
) -> None:
    """Serve a chat endpoint like OpenAI's, whose models are strategies, and a page to try them on."""
    options = flag.given(locals(), without=("host", "port", "api_key", "max_body_mb", "max_queue"))
    import asyncio

    import uvicorn

    from mindseye.integrations.server.app import make_app
    from mindseye.integrations.server.gate import Limits, is_loopback
    from mindseye.integrations.server.service import Service

    if api_key is not None and not api_key.strip():
        raise InputError("--api-key is empty. Give a key, or leave the flag out.")
    with _bind(host, port) as listener:
        address, port = listener.getsockname()[:2]
        limits = Limits(api_key, max_body_mb, max_queue, local_only=is_loopback(address))
        app = make_app(asyncio.run(Service.load(**options)), limits)
        if not (limits.local_only or api_key):
            tell("Warning: anyone who can reach this address can use the model. Set --api-key.")
        listener.listen()
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        tell(f"Serving {model}. The page is at {url}/ and the endpoint at {url}/v1")
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=SHUTDOWN_SECONDS)
        uvicorn.Server(config).run([listener])


def _bind(host: str, port: int) -> socket.socket:
    """Before the model loads, so that a port in use is reported at once."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except (OSError, TypeError) as error:
        listener.close()
        raise InputError(
            f"Cannot listen on {host}:{port}: {error}. Give another --host or --port."
        ) from error
    return listener
