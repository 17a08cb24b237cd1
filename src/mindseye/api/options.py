"""Keyword options, which have the names of the command line's flags."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from functools import partial
from os import PathLike
from typing import Any, TypeVar

from pydantic import Field, ValidationError

from mindseye import registry
from mindseye.core.errors import InputError, unknown_name
from mindseye.core.model import Model
from mindseye.core.record import Record
from mindseye.core.tool import Tool
from mindseye.core.usage import Prices
from mindseye.datasets import DataOptions
from mindseye.neural.worker import compute
from mindseye.registry import DEFAULT_MODEL, ModelOptions
from mindseye.registry.tools import ToolOptions, prepare_tools
from mindseye.session import Needs

UserTool = Callable[..., Any] | str | PathLike[str]
"""A typed function, or a Python file of them."""
Group = TypeVar("Group", bound=Record)
_PRICE: Any = Field(default=None, ge=0, allow_inf_nan=False)


class RunOptions(Record):
    limit: int | None = Field(default=None, ge=1)
    controls: bool = False
    max_samples: int = Field(default=32, ge=2, le=1024)
    judge_base_url: str | None = None
    price_input: float | None = _PRICE
    price_output: float | None = _PRICE
    price_picture: float | None = _PRICE
    max_cost: float | None = _PRICE
    progress: bool = True
    ray: bool | str = False
    ray_workers: int | None = Field(default=None, ge=1, le=1024)

    def prices(self) -> Prices | None:
        if self.price_input is not None and self.price_output is not None:
            return Prices(input=self.price_input, output=self.price_output, picture=self.price_picture)
        if {self.price_input, self.price_output, self.price_picture, self.max_cost} != {None}:
            raise InputError(
                "Counting money needs both --price-input and --price-output, for a million tokens."
            )
        return None


def refuse_unknown(options: Mapping[str, Any], *groups: type) -> None:
    known = dict.fromkeys(name for group in groups for name in _names(group))
    for name in options:
        if name not in known:
            raise unknown_name("option", name, known)


def pick(group: type[Group], options: Mapping[str, Any]) -> Group:
    """The options that belong to `group`, checked."""
    try:
        return group.model_validate({name: options[name] for name in group.model_fields if name in options})
    except ValidationError as error:
        fault = error.errors()[0]
        flag = "".join(f"--{name}".replace("_", "-") for name in fault["loc"][:1])
        raise InputError(f"Bad value for {flag}: {fault['input']!r}. {fault['msg']}.") from error


def data_options_from(options: Mapping[str, Any]) -> DataOptions:
    return DataOptions(**{name: options[name] for name in _names(DataOptions) if name in options})


def load_model(name: str = DEFAULT_MODEL, **options: Any) -> Model:
    """Load a model once, to pass to many calls. `options` are flags, such as `base_url` and `device`."""
    refuse_unknown(options, ModelOptions)
    return registry.load_model(name, pick(ModelOptions, options))


async def model_from(model: str | Model, options: Mapping[str, Any]) -> Model:
    if isinstance(model, str):
        return await compute(partial(registry.load_model, model, pick(ModelOptions, options)))
    if ignored := sorted((set(options) & set(_names(ModelOptions))) - set(_names(ToolOptions))):
        raise InputError(f"The model is already loaded. Give {', '.join(ignored)} to `load_model` instead.")
    return model


async def tools_from(
    needs: Needs, tools: Sequence[UserTool], options: Mapping[str, Any]
) -> tuple[dict[str, Tool], dict[str, str]]:
    files = [tool for tool in tools if not callable(tool)]
    functions = [tool for tool in tools if callable(tool)]
    return await prepare_tools(needs, pick(ToolOptions, {**options, "files": files}), functions)


def _names(group: Any) -> list[str]:
    names = group.model_fields if issubclass(group, Record) else [field.name for field in fields(group)]
    # Tool files arrive among `tools`.
    return [name for name in names if name != "files"]
