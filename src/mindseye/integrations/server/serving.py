"""Starting the server."""

import sys
from collections.abc import Sequence
from typing import Unpack

from mindseye.api.blocking import wait_for
from mindseye.api.keywords import ServeKeywords
from mindseye.core.model import Model
from mindseye.core.options import (
    DEFAULT_MODEL,
    FallbackOptions,
    ModelOptions,
    ServerOptions,
    Settings,
    ToolOptions,
    pick,
    refuse_unknown,
)
from mindseye.errors import InputError
from mindseye.integrations.server.app import make_app
from mindseye.integrations.server.gate import Limits, is_loopback
from mindseye.integrations.server.listening import bound, run
from mindseye.integrations.server.service import Service
from mindseye.io.text import printable
from mindseye.run.loading import UserTool
from mindseye.session import Strategy


def serve(
    model: str | Model = DEFAULT_MODEL,
    *,
    strategies: str | Sequence[str | Strategy] = (),
    tools: Sequence[UserTool] = (),
    api_key: str | None = None,
    **options: Unpack[ServeKeywords],
) -> None:
    """Serve a chat endpoint like OpenAI's, whose models are strategies, until the process is interrupted."""
    refuse_unknown(options, ServerOptions, Settings, ModelOptions, ToolOptions, FallbackOptions)
    server = pick(ServerOptions, options)
    if api_key is not None and not api_key.strip():
        raise InputError("--api-key is empty. Give a key, or leave the flag out.")
    # The port is taken before the model loads, so that one in use is reported at once.
    with bound(server.host, server.port) as listener:
        address, port = listener.getsockname()[:2]
        limits = Limits(**dict(server), api_key=api_key, local_only=is_loopback(address))
        service = wait_for(Service.load(model, strategies, tools, **options))
        if not (limits.local_only or api_key):
            print(
                "Warning: anyone who can reach this address can use the model. Set --api-key.",
                file=sys.stderr,
            )
        listener.listen()
        url = f"http://[{server.host}]:{port}" if ":" in server.host else f"http://{server.host}:{port}"
        name = f"{service.model.settings['model']}" + (
            f", then {service.fallback.name}" if service.fallback else ""
        )
        print(
            printable(f"Serving {name}. The page is at {url}/ and the endpoint at {url}/v1"), file=sys.stderr
        )
        run(make_app(service, limits), listener)
