"""A tool made from a typed function, so that its menu line and its checks cannot drift from its code."""

import asyncio
import inspect
import json
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import PIL.Image
from pydantic import AfterValidator, ConfigDict, JsonValue, ValidationError, create_model
from pydantic.errors import PydanticUserError

from mindseye.core.image import Image
from mindseye.core.tool import ToolResult
from mindseye.errors import InputError, RunStopped, ToolError
from mindseye.tools.arguments import Picture

# What a function receives for each way of asking for a picture.
_PICTURE_TYPES: dict[Any, Callable[[Image], Any]] = {
    Image: lambda image: image,
    PIL.Image.Image: Image.pixels,
}
_RESERVED_NAMES = ("tool", "image")


class FunctionTool:
    """The function's first picture parameter receives the image; the others come from the model.

    It returns a text, a picture, a list of these, or a `ToolResult`, and may be a coroutine.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        settings: Mapping[str, JsonValue] | None = None,
        *,
        from_user: bool = False,
    ) -> None:
        self.name: str = getattr(function, "__name__", "")
        self.settings = dict(settings or {})
        self.from_user = from_user
        self.description = " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())
        if not self.name.isidentifier() or not self.description:
            raise InputError(
                f"The tool {self.name or function!r} must be a named function with a docstring, "
                "which tells the model what it does."
            )
        self._function = function
        self._image: inspect.Parameter | None = None
        try:
            self._arguments = create_model(
                self.name, __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **self._read_fields()
            )
            self.parameters = self._arguments.model_json_schema()
        except (NameError, PydanticUserError) as error:
            raise InputError(
                f"The tool {self.name!r} has a parameter that a model cannot write as JSON. "
                f"Use texts, numbers, lists and pictures. The cause: {str(error).splitlines()[0]}"
            ) from error

    @property
    def takes_image(self) -> bool:
        return self._image is not None

    @property
    def failure(self) -> str | None:
        """Why the tool has left the menu, if it has."""
        return None

    async def prepare(self) -> None:
        """A plain function has nothing to load."""

    async def __call__(self, image: Image | None, arguments: Mapping[str, JsonValue]) -> ToolResult:
        try:
            values = dict(self._arguments.model_validate(arguments))
        except ValidationError as error:
            faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
            raise ToolError(f"bad arguments ({'; '.join(faults[:3])}).") from error
        if self._image is not None:
            if image is None:
                raise ToolError("it needs an image.")
            values[self._image.name] = _PICTURE_TYPES[self._image.annotation](image)
        try:
            if inspect.iscoroutinefunction(self._function):
                returned = await self._function(**values)
            else:
                returned = await asyncio.to_thread(self._function, **values)
            return await asyncio.to_thread(_as_result, returned)
        except (ToolError, RunStopped):
            raise
        # The model chose the arguments, so whatever they provoke must cost one action and not the run.
        except Exception as error:
            raise ToolError(f"{type(error).__name__}: {str(error)[:300]}") from error

    def _read_fields(self) -> dict[str, Any]:
        fields = {}
        for parameter in inspect.signature(self._function, eval_str=True).parameters.values():
            hint = parameter.annotation
            is_picture = any(hint is kind for kind in _PICTURE_TYPES)
            by_name = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
            where = f"The parameter {parameter.name!r} of the tool {self.name!r}"
            if hint is parameter.empty or not by_name:
                raise InputError(f"{where} must be a plain named one with a type, such as `size: int`.")
            if is_picture and self._image is None:
                self._image = parameter
                continue
            if parameter.name in _RESERVED_NAMES:
                raise InputError(
                    f"{where} needs another name, or the type PIL.Image.Image if it is a picture."
                )
            if is_picture:
                hint = Annotated[Picture, AfterValidator(_PICTURE_TYPES[hint])]
            fields[parameter.name] = (
                hint,
                ... if parameter.default is parameter.empty else parameter.default,
            )
        return fields


def _as_result(returned: object) -> ToolResult:
    if isinstance(returned, ToolResult):
        return returned
    parts = returned if isinstance(returned, list | tuple) else [returned]
    images = tuple(Image.open(part) for part in parts if isinstance(part, Image | PIL.Image.Image))
    rest = [part for part in parts if not isinstance(part, Image | PIL.Image.Image | None)]
    texts = [part if isinstance(part, str) else json.dumps(part, default=str) for part in rest]
    return ToolResult(text=", ".join(texts), images=images)
