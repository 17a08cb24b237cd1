"""Which of a command's servers gets OPENAI_API_KEY."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from mindseye.errors import InputError

# What may be on a server, with the start of the names of its options.
_ROLES = {"model": "", "judge": "judge_", "generator": "generator_", "fallback": "fallback_"}
_FALLBACK_KEY = "fallback_api_key_env"


class _Client(NamedTuple):
    run: int
    option: str | None
    """The one that names its key's variable. None for a model that is already loaded, with its key."""
    url: str
    variable: str | None


def share_key(*runs: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The options of a command's runs, `model` and `judge` among them, with the key left to one server.

    Each other server that names no variable is given the empty name, which stands for no key.
    A fallback on the first model's server shares its key.
    """
    shared = [dict(run) for run in runs]
    uses = [(number, role) for number, run in enumerate(runs) for role in _ROLES if _is_remote(run.get(role))]
    if len(uses) > 1 or any(role == "fallback" for _, role in uses):
        clients = [_client(number, runs[number], role) for number, role in uses]
        for number, role in uses:
            if role == "fallback":
                _refuse_unnamed_server(runs[number])
        holder = _holder(clients)
        for client in clients:
            if client.option and client.variable is None and client.url != holder:
                shared[client.run][client.option] = ""
        firsts = {(one.run, one.url): one for one in clients if one.option == "api_key_env"}
        for client in clients:
            first = firsts.get((client.run, client.url))
            if client.option == _FALLBACK_KEY and client.variable is None and first and first.variable:
                shared[client.run][_FALLBACK_KEY] = first.variable
    return shared


def _refuse_unnamed_server(run: Mapping[str, Any]) -> None:
    """Beside a model on another server, a fallback may be meant for that one, and would go to OpenAI."""
    from mindseye.models.remote.endpoint import OPENAI_URL, address_of

    is_unnamed = isinstance(run["fallback"], str) and run.get("fallback_base_url") is None
    if is_unnamed and not run.get(_FALLBACK_KEY) and _is_remote(run.get("model")):
        first = _client(0, run, "model").url
        if first != OPENAI_URL == address_of(None):
            raise InputError(
                f"Say where the fallback is: --fallback-base-url {first} for the first model's server, "
                f"{OPENAI_URL} for OpenAI's, or another."
            )


def _is_remote(model: Any) -> bool:
    if isinstance(model, str):
        return model.startswith("openai/")
    return model is not None and "base_url" in model.settings


def _client(number: int, run: Mapping[str, Any], role: str) -> _Client:
    # It brings the SDK, whose import takes half a second.
    from mindseye.models.remote.endpoint import address_of

    if not isinstance(run[role], str):
        return _Client(number, None, run[role].settings["base_url"], None)
    address, option = f"{_ROLES[role]}base_url", f"{_ROLES[role]}api_key_env"
    try:
        return _Client(number, option, address_of(run.get(address)), run.get(option))
    except InputError as error:
        raise InputError(str(error).replace("base-url", address.replace("_", "-"))) from None


def _holder(clients: list[_Client]) -> str:
    """The server that asks for the key by name, else OpenAI or OPENAI_BASE_URL, else the first.

    A fallback gets it by default only at the default address, so that adding one sends it nowhere new.
    """
    from mindseye.models.remote.endpoint import KEY_VARIABLE, OPENAI_URL, address_of

    clients = [
        one for one in clients if one.option != _FALLBACK_KEY or one.variable or one.url == address_of(None)
    ]
    asking = [client.url for client in clients if client.variable == KEY_VARIABLE]
    unnamed = [client.url for client in clients if client.variable is None]
    homes = [url for url in (OPENAI_URL, address_of(None)) if any(client.url == url for client in clients)]
    return [*asking, *(url for url in homes if url in unnamed), *homes, *unnamed, ""][0]
