"""The body of a chat completion request."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from mindseye.core.dataurl import from_data_url
from mindseye.core.image import Image
from mindseye.core.model import Message
from mindseye.core.problem import MAX_CHOICES
from mindseye.datasets.download import download
from mindseye.errors import InputError
from mindseye.integrations.server.errors import Refusal

MAX_MESSAGES = 1000
MAX_IMAGES = 64
MAX_PIXELS = 400_000_000
MAX_CHARACTERS = 2_000_000

_Tokens = Annotated[int | None, Field(ge=1, le=1_000_000)]


class _ImageUrl(BaseModel):
    url: str


class _Text(BaseModel):
    type: Literal["text"]
    text: str


class _Picture(BaseModel):
    type: Literal["image_url"]
    image_url: Annotated[
        _ImageUrl, BeforeValidator(lambda url: {"url": url} if isinstance(url, str) else url)
    ]


def _as_parts(content: object) -> object:
    return [{"type": "text", "text": content or ""}] if isinstance(content, str | None) else content


class _Turn(BaseModel):
    role: Literal["system", "developer", "user", "assistant"]
    content: Annotated[
        list[Annotated[_Text | _Picture, Field(discriminator="type")]], BeforeValidator(_as_parts)
    ]


class _StreamOptions(BaseModel):
    include_usage: bool | None = None


class _Schema(BaseModel):
    definition: dict[str, Any] = Field(alias="schema")


class _Format(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: _Schema | None = None


class ChatRequest(BaseModel):
    """Fields that are not named here, such as `top_p` and `user`, are ignored."""

    model: str = Field(max_length=1000)
    messages: list[_Turn] = Field(min_length=1, max_length=MAX_MESSAGES)
    max_tokens: _Tokens = None
    max_completion_tokens: _Tokens = None
    temperature: float | None = Field(default=None, ge=0, le=2)
    seed: int | None = None
    stop: Annotated[
        Annotated[list[str], Field(max_length=16)] | None,
        BeforeValidator(lambda stop: [stop] if isinstance(stop, str) else stop),
    ] = None
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    response_format: _Format | None = None
    n: int | None = None
    logprobs: bool | None = None
    tools: list[Any] | None = None
    ignore_eos: bool = False
    choices: list[str] = Field(default=[], max_length=MAX_CHOICES)
    image_size: int | None = Field(default=None, ge=16, le=16384)
    trace: bool = False

    @classmethod
    def parse(cls, body: bytes) -> "ChatRequest":
        try:
            chat = cls.model_validate_json(body)
        except ValidationError as error:
            fault = error.errors()[0]
            param = ".".join(map(str, fault["loc"])) or None
            message = f"Cannot read {param or 'the request'}: {fault['msg'][:300]}."
            raise Refusal(400, "invalid_request", message, param) from error
        unsupported = {"n": chat.n not in (None, 1), "logprobs": chat.logprobs, "tools": chat.tools}
        for name, wanted in unsupported.items():
            if wanted:
                raise Refusal(400, "unsupported_parameter", f"`{name}` is not supported. Leave it out.", name)
        return chat

    @property
    def json_schema(self) -> dict[str, Any] | None:
        if self.response_format is None or self.response_format.type == "text":
            return None
        given = self.response_format.json_schema
        return given.definition if given else {"type": "object"}

    def conversation(self, *, allow_urls: bool) -> list[Message]:
        """It decodes images, so keep it off the event loop."""
        parts = [part for turn in self.messages for part in turn.content]
        urls = [part.image_url.url for part in parts if isinstance(part, _Picture)]
        if len(urls) > MAX_IMAGES:
            raise InputError(f"The request has {len(urls)} images, and the limit is {MAX_IMAGES}.")
        texts = [*self.choices, *(part.text for part in parts if isinstance(part, _Text))]
        if sum(map(len, texts)) > MAX_CHARACTERS:
            raise InputError(f"The request's text is over the limit of {MAX_CHARACTERS:,} characters.")
        images: dict[str, Image] = {}
        for url in urls:
            images[url] = images.get(url) or _open(url, allow_urls)
            if sum(image.width * image.height for image in images.values()) > MAX_PIXELS:
                raise InputError(f"The request's images are over the limit of {MAX_PIXELS:,} pixels in all.")
        return [
            Message(
                role="system" if turn.role == "developer" else turn.role,
                parts=tuple(
                    part.text if isinstance(part, _Text) else images[part.image_url.url]
                    for part in turn.content
                ),
            )
            for turn in self.messages
        ]


def _open(url: str, allow_urls: bool) -> Image:
    scheme = url[:6].partition(":")[0].lower()
    if scheme == "data":
        return from_data_url(url)
    if scheme not in ("http", "https"):
        raise InputError("The server reads no files. Send each image as a data URL.")
    if not allow_urls:
        raise InputError("Send each image as a data URL, or start the server with --allow-urls.")
    return Image.open(download(url))
