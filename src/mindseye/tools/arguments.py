"""Kinds of argument that a strategy, not the model alone, helps to fill in."""

from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, WithJsonSchema

from mindseye.core.image import Image

KIND = "x-kind"
"""The key that marks these arguments in a tool's schema."""

FOR_STRATEGIES = Field(json_schema_extra={KIND: "hidden"})
"""Keeps an argument off the model's menu."""

ImageSize = Annotated[int | None, FOR_STRATEGIES]
"""Under the name `image_size`, it receives the longest edge that the model is shown."""

Corners = Annotated[tuple[float, float, float, float], WithJsonSchema({"type": "array", KIND: "box"})]
"""Left, top, right and bottom, from 0 to 1. A model may give the number of a region instead."""


class PictureArgument(str):
    """A further picture among JSON arguments: traces and cache keys see its digest, the tool its pixels."""

    image: Image

    @classmethod
    def of(cls, image: Image) -> Self:
        argument = cls(image.digest)
        argument.image = image
        return argument


def _unwrap(value: Any) -> Image:
    if not isinstance(value, PictureArgument):
        raise ValueError("give the number of an image")
    return value.image


Picture = Annotated[Image, PlainValidator(_unwrap), WithJsonSchema({"type": "integer", KIND: "picture"})]
