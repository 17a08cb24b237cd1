"""A cascade's second model: loaded with options of its own, and unable to stop a run."""

import logging
import math
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from mindseye.core.forwarding import Forwarding
from mindseye.core.model import Model, Reply, Request, traits_of
from mindseye.core.options import FallbackOptions, ModelOptions, Settings, names_in, pick
from mindseye.core.trace import Trace
from mindseye.core.usage import Prices
from mindseye.errors import InputError, ModelError, RunStopped
from mindseye.run.loading import SHARED_WITH_FALLBACK, model_from

log = logging.getLogger(__name__)

_FREE = Prices(input=0, output=0)
_OWN_FLAGS = re.compile(
    r"--(base-url|api-key-env|image-size|concurrency|timeout|requests-per-minute|extra-body)\b"
)


@dataclass(frozen=True)
class Fallback:
    model: Model
    settings: Settings = field(default_factory=Settings)
    review_below: float | None = None
    """As the user gave it. A lesson's threshold is for the first model alone."""
    prices: Prices | None = None
    image_size: int | None = None
    is_guessed: Callable[[Trace], bool] = lambda _: False
    """In a dry run, whether a stand-in gave the first answer. All of such an answer is passed on."""

    @property
    def name(self) -> str:
        return str(self.model.settings["model"])

    @property
    def setup(self) -> dict[str, Any]:
        """All that makes its results its own."""
        return {**self.model.settings, **self.settings.model_dump(mode="json")}

    def asked_with(self, settings: Settings) -> "Fallback":
        """With a command's settings, but for those that describe the first model."""
        own = {
            "box_format": None,
            "image_size": self.image_size or settings.image_size,
            "thinking": settings.thinking if traits_of(self.model).can_think else None,
        }
        return replace(self, settings=settings.model_copy(update=own))


async def fallback_from(options: Mapping[str, Any], *, pause: float = math.inf) -> Fallback | None:
    """`options` have been through `share_key`. One that is down is tried again after `pause` seconds."""
    own = pick(FallbackOptions, options)
    if own.fallback is None:
        return None
    loading = {
        name: value
        for name in names_in(ModelOptions)
        if (value := getattr(own, f"fallback_{name}", None)) is not None
    }
    if isinstance(own.fallback, str):
        loading = {name: options[name] for name in SHARED_WITH_FALLBACK if name in options} | loading
    try:
        model = await model_from(own.fallback, loading)
    except InputError as error:
        raise InputError(f"--fallback: {_with_own_flags(error)}") from error
    fallback = Fallback(
        _Dispensable(model, pause),
        review_below=own.review_below,
        prices=own.fallback_prices(),
        image_size=own.fallback_image_size,
    )
    return fallback.asked_with(pick(Settings, options))


def prices_with(fallback: Fallback, first: Model, prices: Prices | None) -> Prices | None:
    """Of both models. Beside one that has prices, a local model is free."""
    if prices is None and fallback.prices is None:
        return None
    if prices is None and not str(first.settings["model"]).startswith("hf/"):
        log.warning(
            "%s has no --price-input and --price-output, so it counts as free.", first.settings["model"]
        )
    second = fallback.prices or (_FREE if fallback.name.startswith("hf/") else None)
    return (prices or _FREE).model_copy(update={"fallback": second})


def _with_own_flags(error: Exception) -> str:
    return _OWN_FLAGS.sub(r"--fallback-\1", str(error))


class _Dispensable(Forwarding):
    """What would stop a run fails only this call, and the next ones at once, without a wait for each."""

    def __init__(self, model: Model, pause: float) -> None:
        super().__init__(model)
        self._pause, self._down, self._until = pause, "", -math.inf

    async def generate(self, request: Request) -> Reply:
        if self._down:
            if time.monotonic() < self._until:
                raise ModelError(self._down)
            # This call alone finds out whether it is back.
            self._until = time.monotonic() + self._pause
        try:
            reply: Reply = await self._wrapped.generate(request)
        except RunStopped as stop:
            if not self._down:
                log.warning("The fallback is down, so the first model's answers stay, marked for review.")
            self._down, self._until = _with_own_flags(stop), time.monotonic() + self._pause
            raise ModelError(self._down) from None
        except ModelError as error:
            error.args = (_with_own_flags(error),)
            raise
        self._down = ""
        return reply
