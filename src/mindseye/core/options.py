"""Every option, with its default, its limits and its help. Flags and keywords both come from here."""

import json
from collections.abc import Mapping
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, Field, JsonValue, ValidationError

from mindseye.core.field_reading import read_fields
from mindseye.core.fields import FieldSpec
from mindseye.core.record import Record
from mindseye.core.usage import Prices
from mindseye.errors import InputError, unknown_name

DEFAULT_MODEL = "hf/HuggingFaceTB/SmolVLM-500M-Instruct"
BoxFormat = Literal["unit", "pixels", "1000", "yx1000"]
AnswerFormat = Literal["auto", "letter", "text", "index0", "index1"]
Points = Annotated[
    float, BeforeValidator(lambda one: one / 100 if isinstance(one, Real) and one >= 1 else one)
]
"""A share. From 1 on, a number is taken for points."""
Share = Annotated[float, BeforeValidator(lambda one: one / 100 if isinstance(one, Real) and one > 1 else one)]
"""Above 1, a number is taken for per cent."""
JsonObject = Annotated[
    dict[str, JsonValue] | None, BeforeValidator(lambda one: json.loads(one) if isinstance(one, str) else one)
]
Group = TypeVar("Group", bound=Record)


def option(help: str, metavar: str | None = None, **limits: Any) -> Any:
    return Field(description=help, title=metavar, **limits)


def _money(help: str) -> Any:
    return option(help, default=None, ge=0, allow_inf_nan=False)


def _key_variable(whose: str) -> Any:
    return option(f"The environment variable that holds {whose} key.", "NAME", default=None)


def _prices(options: Record, whose: str = "") -> Prices | None:
    """`whose` starts the names of the options, as in `judge_price_input`."""
    given = {
        name: price
        for name in Prices.model_fields
        if (price := getattr(options, f"{whose}price_{name}", None)) is not None
    }
    if given and not given.keys() >= {"input", "output"}:
        flag = f"--{whose}price".replace("_", "-")
        raise InputError(f"Counting money needs both {flag}-input and {flag}-output, for a million tokens.")
    return Prices(**given) if given else None


class Settings(Record):
    """What every strategy of a run shares."""

    seed: int = option("Decides every random choice.", default=0)
    image_size: int | None = option(
        "The longest edge shown to the model. Tools see all pixels.", "PX", default=None, ge=16, le=16384
    )
    enlarge: bool = option("Scale smaller images up to --image-size.", default=False)
    temperature: float = option("0 is greedy.", default=0.0, ge=0, le=2)
    max_tokens: int | None = option(
        "The limit on each reply. By default it suits the model.", default=None, ge=1, le=1_000_000
    )
    answer_by: Literal["auto", "text"] = option(
        "auto: begin the model's reply with 'Answer:', where it allows that. text: parse its whole reply.",
        default="auto",
    )
    system: str | None = option("A system message for every call.", "TEXT", default=None)
    instruction: str | None = option(
        "Your words on the answer's form, in place of ours.", "TEXT", default=None
    )

    thinking: Annotated[
        Literal["off", "on", "minimal", "low", "medium", "high", "xhigh"] | None,
        BeforeValidator(lambda one: ("on" if one else "off") if isinstance(one, bool) else one),
    ] = option("Hidden reasoning: off, on, or an effort such as low or high.", "EFFORT", default=None)
    box_format: Annotated[BoxFormat | None, BeforeValidator(lambda one: "1000" if one == 1000 else one)] = (
        option("How the model writes boxes: unit, pixels, 1000 or yx1000.", "FORMAT", default=None)
    )

    def for_any_model(self) -> "Settings":
        """Those that say what the task is, and were not chosen to suit a model."""
        return Settings(system=self.system, instruction=self.instruction)


class _OnDevice(Record):
    device: str = option("auto, cpu, cuda, cuda:N or mps.", default="auto")


class ModelOptions(_OnDevice):
    """How to reach or run a model."""

    dtype: str = option(
        "auto, float32, bfloat16, float16, or int8 for a quicker run on a CPU.", default="auto"
    )
    cache_mb: int | None = option("Memory for a local model's caches and batch, in MiB.", default=None, ge=1)
    concurrency: int | None = option(
        "Requests in flight, or rows in a local batch.", default=None, ge=1, le=1024
    )
    base_url: str | None = option("The server of an openai/ model, if not OpenAI's.", "URL", default=None)
    api_key_env: str | None = _key_variable("the model's")
    timeout: float = option("Seconds to wait for each reply from a server.", default=120, gt=0, le=86_400)
    requests_per_minute: float | None = option(
        "The most requests a minute to a server.", default=None, gt=0, allow_inf_nan=False
    )
    extra_body: JsonObject = option("Further fields for every request to a server.", "JSON", default=None)


def _name_or_model(given: Any) -> Any:
    if not (isinstance(given, str | None) or hasattr(given, "generate")):
        raise ValueError("it takes a model's name, such as openai/NAME")
    return given


class FallbackOptions(Record):
    """A second model, for what the first would leave to a person. `fallback_x` is its own `x`."""

    fallback: Annotated[Any, BeforeValidator(_name_or_model)] = option(
        "A second model, which gets only what would have gone to review.", "MODEL", default=None
    )
    review_below: Share | None = option(
        "Cells whose confidence is below this go to review, or first to the fallback.",
        "P",
        default=None,
        ge=0,
        le=1,
    )
    fallback_base_url: str | None = option("The fallback's server, if not OpenAI's.", "URL", default=None)
    fallback_api_key_env: str | None = _key_variable("the fallback's")
    fallback_image_size: int | None = option(
        "The longest edge shown to the fallback. By default --image-size.",
        "PX",
        default=None,
        ge=16,
        le=16384,
    )
    fallback_concurrency: int | None = option(
        "The fallback's requests in flight.", default=None, ge=1, le=1024
    )
    fallback_timeout: float | None = option(
        "Seconds to wait for the fallback. By default --timeout.", default=None, gt=0, le=86_400
    )
    fallback_requests_per_minute: float | None = option(
        "The most requests a minute to the fallback.", default=None, gt=0, allow_inf_nan=False
    )
    fallback_extra_body: JsonObject = option(
        "Further fields for every request to the fallback.", "JSON", default=None
    )
    fallback_price_input: float | None = _money("The fallback's price of a million tokens read.")
    fallback_price_cached: float | None = _money("The fallback's price of a million tokens from its cache.")
    fallback_price_output: float | None = _money("The fallback's price of a million tokens written.")

    def fallback_prices(self) -> Prices | None:
        return _prices(self, "fallback_")

    def check_fallback(self, *, marks_cells: bool = False) -> None:
        """`marks_cells` says that the command has a use for --review-below alone."""
        self.fallback_prices()
        for name in FallbackOptions.model_fields if self.fallback is None else ():
            if getattr(self, name) is not None and not (marks_cells and name == "review_below"):
                raise InputError(f"--{name.replace('_', '-')} needs --fallback MODEL.")


class ToolOptions(_OnDevice):
    """Networks are named as on the Hugging Face hub, or by a folder."""

    detector: str = option(
        "An OWL-ViT, OWLv2 or Grounding DINO model, for detect.", "NAME", default="google/owlvit-base-patch32"
    )
    segmenter: str = option("A SAM model, for segment.", "NAME", default="facebook/sam-vit-base")
    depth_model: str = option(
        "A Depth Anything or DPT model, for depth.",
        "NAME",
        default="depth-anything/Depth-Anything-V2-Small-hf",
    )
    generator: str | None = option(
        "For imagine: openai/NAME, or hf/NAME for diffusers.", "SPEC", default=None
    )
    generator_base_url: str | None = option(
        "The server of an openai/ generator, if not OpenAI's.", "URL", default=None
    )
    generator_api_key_env: str | None = _key_variable("the generator's")
    ocr: str = option(
        "The reader of text: rapidocr, tesseract or FILE.py:function.", "NAME", default="rapidocr"
    )
    language: str | None = option("Tesseract's languages, such as rus or ara+eng.", "CODES", default=None)
    files: tuple[Path, ...] = ()
    """Python files whose public functions are tools. They arrive among `tools`."""


class DataOptions(Record):
    """How to read a user's data."""

    limit: int | None = option("Take the first N items.", "N", default=None, ge=1)
    columns: Mapping[str, str] = option(
        "Your names for columns: question=prompt,images=photo.", "FIELD=COLUMN,...", default_factory=dict
    )
    images: str | PathLike[str] | None = option("The folder that holds the images.", "FOLDER", default=None)
    question: str | None = option("One question for every row.", "TEXT", default=None, pattern=r"\S")
    choices: tuple[str, ...] = option(
        "An option for every row. Repeat for each.", "TEXT", default=(), serialization_alias="choice"
    )
    fields: Annotated[tuple[FieldSpec, ...], BeforeValidator(read_fields)] = option(
        "Ask for these fields: shop,date:date,total:money, or a file of them, or a JSON Schema.",
        "FIELDS",
        default=(),
    )
    date_order: Literal["dmy", "mdy"] | None = option(
        "How to read 3/5/2024: dmy or mdy. By default, as the other rows show.", "ORDER", default=None
    )
    split: str | None = option("The split, such as test.", "NAME", default=None)
    subset: str | None = option(
        "The files or configurations of a folder or hub data set.", "A,B", default=None
    )
    part: str | None = option(
        "Only the items of this category, or the rows with this value: topic=algebra.",
        "[COLUMN=]VALUE",
        default=None,
    )
    benchmark: str | None = option(
        "Read the data in this benchmark's format, or in 'none'.", "NAME", default=None
    )
    answer_format: AnswerFormat = option(
        "How the gold answers name an option: auto, letter, text, index0 (counting from 0) or index1.",
        "FORMAT",
        default="auto",
    )
    prompt: Literal["own", "official"] = option(
        "official: a benchmark's published instruction for the answer's form.", default="own"
    )
    circular: bool = option(
        "Ask each question with its choices in every rotation, as one group.", default=False
    )
    allow_urls: bool = option("Download the images that the data names by URL.", default=False)

    @property
    def day_first(self) -> bool | None:
        return None if self.date_order is None else self.date_order == "dmy"


class ScoreOptions(Record):
    score_by: Literal["item", "group"] | None = option(
        "group: test whole groups, each right only if all its items are. The default with --circular.",
        default=None,
    )


class PriceOptions(Record):
    price_input: float | None = _money("The price of a million tokens read.")
    price_cached: float | None = _money("The price of a million tokens that a server read from its cache.")
    price_output: float | None = _money("The price of a million tokens written.")
    price_picture: float | None = _money("The price of one generated picture.")
    max_cost: float | None = _money("Stop when this command has spent so much.")

    def prices(self) -> Prices | None:
        return _prices(self)


class LoopOptions(PriceOptions):
    """For every command that answers many items."""

    ray: bool | str = option(
        "Hold the model on Ray workers: HOST:PORT, or by default here.", "[ADDRESS]", default=False
    )
    ray_workers: int | None = option(
        "By default one a GPU, or else one a machine.", default=None, ge=1, le=1024
    )
    progress: bool = option("Show a progress bar.", default=True)


class PredictOptions(LoopOptions, FallbackOptions):
    each_page: bool = option("Give each page of a PDF or TIFF a row of its own.", default=False)


class RunOptions(ScoreOptions, LoopOptions, FallbackOptions):
    controls: bool = option("Also spend each strategy's compute on votes and on resolution.", default=False)
    max_samples: int = option("The most samples an item for the controls.", default=32, ge=2, le=1024)
    until_verdict: bool = option(
        "Take items in a random order, and stop once the verdict is known.", default=False
    )
    min_lift: Points = option(
        "The smallest lift that matters: 0.05 or 5 for five points.", default=0.05, gt=0, lt=1
    )
    judge_base_url: str | None = option("The judge's server, if not OpenAI's.", "URL", default=None)
    judge_api_key_env: str | None = _key_variable("the judge's")
    judge_price_input: float | None = _money("The price of a million tokens that the judge reads.")
    judge_price_output: float | None = _money("The price of a million tokens that the judge writes.")
    target: Share | None = option("The score that is good enough: 0.9 or 90.", default=None, gt=0, le=1)
    against: str | PathLike[str] | None = option(
        "Exit 3 if a strategy is shown to be worse than in this run.", "RUN", default=None
    )

    def judge_prices(self) -> Prices | None:
        return _prices(self, "judge_")


class ServerOptions(Record):
    host: str = option("The address to listen on.", default="127.0.0.1")
    port: int = option("0 picks a free one.", default=8000, ge=0, le=65535)
    max_body_mb: int = option("The largest request, in MiB.", default=64, ge=1)
    max_queue: int = option("The most requests under way or waiting.", default=128, ge=1)
    max_megapixels: int = option("The most pixels that requests under way may hold.", default=110, ge=1)
    allow_urls: bool = option("Fetch the images that requests name by http or https.", default=False)


def names_in(*groups: type[Record] | str) -> list[str]:
    """A text stands for the option of that name."""
    names: list[str] = []
    for group in groups:
        names += (
            [group]
            if isinstance(group, str)
            else [n for n, one in group.model_fields.items() if one.description]
        )
    return list(dict.fromkeys(names))


def refuse_unknown(options: Mapping[str, Any], *groups: type[Record] | str) -> None:
    known = names_in(*groups)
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
        shown = "" if flag.endswith("-extra-body") else f": {fault['input']!r}"
        raise InputError(f"Bad value for {flag}{shown}. {fault['msg']}.") from None
