"""The names and types of `core.options`, in the only form that editors complete. A test keeps them equal."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypedDict

from mindseye.core.field_reading import Fields
from mindseye.core.model import Model
from mindseye.core.options import AnswerFormat, BoxFormat
from mindseye.registry.controls import OwnControl


class ModelKeywords(TypedDict, total=False):
    device: str
    dtype: str
    cache_mb: int | None
    concurrency: int | None
    base_url: str | None
    api_key_env: str | None
    timeout: float
    requests_per_minute: float | None
    extra_body: dict[str, Any] | str | None


class _ReadingKeywords(TypedDict, total=False):
    limit: int | None
    columns: Mapping[str, str]
    images: str | PathLike[str] | None
    choices: Sequence[str]
    fields: Fields
    date_order: Literal["dmy", "mdy"] | None
    split: str | None
    subset: str | None
    part: str | None
    benchmark: str | None
    answer_format: AnswerFormat
    prompt: Literal["own", "official"]
    circular: bool
    allow_urls: bool


class DataKeywords(_ReadingKeywords, total=False):
    question: str | None


class AnswerKeywords(ModelKeywords, total=False):
    seed: int
    image_size: int | None
    enlarge: bool
    temperature: float
    max_tokens: int | None
    answer_by: Literal["auto", "text"]
    system: str | None
    instruction: str | None
    thinking: Literal["off", "on", "minimal", "low", "medium", "high", "xhigh"] | None
    box_format: BoxFormat | None
    detector: str
    segmenter: str
    depth_model: str
    generator: str | None
    generator_base_url: str | None
    generator_api_key_env: str | None
    ocr: str
    language: str | None


class FallbackKeywords(TypedDict, total=False):
    fallback: str | Model | None
    review_below: float | None
    fallback_base_url: str | None
    fallback_api_key_env: str | None
    fallback_image_size: int | None
    fallback_concurrency: int | None
    fallback_timeout: float | None
    fallback_requests_per_minute: float | None
    fallback_extra_body: dict[str, Any] | str | None
    fallback_price_input: float | None
    fallback_price_cached: float | None
    fallback_price_output: float | None


class AskKeywords(AnswerKeywords, FallbackKeywords, total=False):
    pass


class LoopKeywords(TypedDict, total=False):
    price_input: float | None
    price_cached: float | None
    price_output: float | None
    price_picture: float | None
    max_cost: float | None
    ray: bool | str
    ray_workers: int | None
    progress: bool


class PredictKeywords(AskKeywords, _ReadingKeywords, LoopKeywords, total=False):
    each_page: bool


class EvalKeywords(AskKeywords, DataKeywords, LoopKeywords, total=False):
    controls: bool | Sequence[OwnControl]
    score_by: Literal["item", "group"] | None
    max_samples: int
    until_verdict: bool
    min_lift: float
    judge_base_url: str | None
    judge_api_key_env: str | None
    judge_price_input: float | None
    judge_price_output: float | None
    target: float | None
    against: str | PathLike[str] | None


class ServeKeywords(AskKeywords, total=False):
    host: str
    port: int
    max_body_mb: int
    max_queue: int
    max_megapixels: int
    allow_urls: bool
