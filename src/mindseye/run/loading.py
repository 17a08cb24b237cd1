"""From names and keyword options to models, tools and data."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from os import PathLike
from typing import Any

from mindseye import datasets, registry
from mindseye.core.model import Model
from mindseye.core.options import (
    DataOptions,
    ModelOptions,
    Settings,
    ToolOptions,
    names_in,
    pick,
)
from mindseye.core.tool import Tool
from mindseye.errors import InputError
from mindseye.models.neural.worker import compute
from mindseye.registry.tools import prepare_tools
from mindseye.session import Needs

UserTool = Callable[..., Any] | str | PathLike[str]
"""A typed function, or a Python file of them."""
SHARED_WITH_FALLBACK = ("device", "dtype", "cache_mb", "timeout")


def dataset_from(data: datasets.Source, options: Mapping[str, Any]) -> datasets.Dataset:
    reading = pick(DataOptions, options)
    return datasets.load(data, reading, limit=reading.limit, seed=pick(Settings, options).seed)


async def model_from(model: str | Model, options: Mapping[str, Any]) -> Model:
    if isinstance(model, str):
        return await compute(partial(registry.load_model, model, pick(ModelOptions, options)))
    used = {
        *names_in(ToolOptions),
        *(SHARED_WITH_FALLBACK if isinstance(options.get("fallback"), str) else ()),
    }
    if ignored := sorted((set(options) & set(names_in(ModelOptions))) - used):
        raise InputError(f"The model is already loaded. Give {', '.join(ignored)} to `load_model` instead.")
    return model


async def tools_from(
    needs: Needs, tools: Sequence[UserTool], options: Mapping[str, Any]
) -> tuple[dict[str, Tool], dict[str, str]]:
    files = [tool for tool in tools if not callable(tool)]
    functions = [tool for tool in tools if callable(tool)]
    return await prepare_tools(needs, pick(ToolOptions, {**options, "files": files}), functions)
