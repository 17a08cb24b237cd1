"""The body of a chat completion request."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from mindseye.core.dataurl import data_in
from mindseye.core.image import Image
from mindseye.core.model import Message
from mindseye.core.problem import MAX_CHOICES
from mindseye.datasets.download import download
from mindseye.errors import InputError
from mindseye.integrations.server.errors import Refusal
from mindseye.io.decoding import pixel_count

MAX_MESSAGES = 1000
MAX_IMAGES = 64
MAX_PIXELS = 400_000_000
MAX_CHARACTERS = 2_000_000

_ROLES: dict[str, Any] = {"developer": "system", "tool": "user"}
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
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: Annotated[
        list[Annotated[_Text | _Picture, Field(discriminator="type")]], BeforeValidator(_as_parts)
    ] = []


class _StreamOptions(BaseModel):
    include_usage: bool | None = None


class _Schema(BaseModel):
    definition: dict[str, Any] = Field(alias="schema")


class _Format(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: _Schema | None = None


class ChatRequest(BaseModel):
    """Fields that are not named here, such as `tools` and `top_p`, are ignored."""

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
        unsupported = {"n": chat.n not in (None, 1), "logprobs": chat.logprobs}
        for name, wanted in unsupported.items():
            if wanted:
                raise Refusal(400, "unsupported_parameter", f"`{name}` is not supported. Leave it out.", name)
        return chat

    @property
    def token_limit(self) -> int | None:
        return self.max_completion_tokens or self.max_tokens

    @property
    def json_schema(self) -> dict[str, Any] | None:
        if self.response_format is None or self.response_format.type == "text":
            return None
        given = self.response_format.json_schema
        return given.definition if given else {"type": "object"}

    def pictures(self, *, allow_urls: bool) -> dict[str, "_File"]:
        """Each distinct image, measured but not decoded. Keep it off the event loop."""
        parts = [part for turn in self.messages for part in turn.content]
        urls = [part.image_url.url for part in parts if isinstance(part, _Picture)]
        if len(urls) > MAX_IMAGES:
            raise InputError(f"The request has {len(urls)} images, and the limit is {MAX_IMAGES}.")
        texts = [*self.choices, *(part.text for part in parts if isinstance(part, _Text))]
        if sum(map(len, texts)) > MAX_CHARACTERS:
            raise InputError(f"The request's text is over the limit of {MAX_CHARACTERS:,} characters.")
        files: dict[str, _File] = {}
        for url in dict.fromkeys(urls):
            files[url] = _measure(url, allow_urls)
            if sum(file.pixels for file in files.values()) > MAX_PIXELS:
                raise InputError(f"The request's images are over the limit of {MAX_PIXELS:,} pixels in all.")
        return files

    def conversation(self, files: dict[str, "_File"]) -> list[Message]:
        """It decodes images, so keep it off the event loop."""
        images = {url: Image.open(file.fetched or data_in(url)) for url, file in files.items()}
        return [
            Message(
                role=_ROLES.get(turn.role, turn.role),
                parts=tuple(
                    part.text if isinstance(part, _Text) else images[part.image_url.url]
                    for part in turn.content
                ),
            )
            for turn in self.messages
        ]


class _File(NamedTuple):
    pixels: int
    fetched: bytes | None = None
    """A data URL's bytes are not kept while the request waits, since it holds them already."""


def _measure(url: str, allow_urls: bool) -> _File:
    scheme = url[:6].partition(":")[0].lower()
    if scheme == "data":
        return _File(pixel_count(data_in(url)))
    if scheme not in ("http", "https"):
        raise InputError("The server reads no files. Send each image as a data URL.")
    if not allow_urls:
        raise InputError("Send each image as a data URL, or start the server with --allow-urls.")
    return _File(pixel_count(fetched := download(url)), fetched)
