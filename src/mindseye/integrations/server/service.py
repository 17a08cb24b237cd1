"""The model, tools and strategies behind the endpoint."""

import asyncio
import random
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

from mindseye.api.asking import Result, one_strategy, solve
from mindseye.core.forwarding import Forwarding
from mindseye.core.model import TEXT_LISTENER, Message, Model, Reply, Request
from mindseye.core.options import FallbackOptions, pick
from mindseye.core.problem import Problem
from mindseye.core.tool import Tool
from mindseye.core.trace import Answer, ModelCall, Thought, Trace
from mindseye.errors import InputError, ModelError, PromptTooLong, unknown_name
from mindseye.integrations.conversation import as_problem, card_of
from mindseye.integrations.server.chat_request import ChatRequest
from mindseye.integrations.server.errors import Refusal
from mindseye.integrations.server.files import held_pixels, measure_all
from mindseye.learners.lesson import Card
from mindseye.registry.keys import share_key
from mindseye.registry.specs import parse_spec
from mindseye.registry.strategies import STRATEGIES, load_strategies, names_no_file
from mindseye.run.experiment import Experiment
from mindseye.run.fallback import Fallback, fallback_from
from mindseye.run.loading import UserTool, model_from, tools_from
from mindseye.session import Needs, Settings, Strategy
from mindseye.strategies.taught import Taught

PLAIN = "plain"
PLAIN_TOKENS = 4096
FALLBACK_PAUSE = 30.0
"""The seconds for which a fallback that is down is not asked."""
# A chat request has nowhere to put given thoughts, or labels to learn from.
NEEDS_DATA = ("given", "taught")

Listener = Callable[[Thought | str], None]
"""Told of each thought as it is made, and for `plain` of the reply's text so far."""
Work = Callable[[Listener | None], Awaitable[Result]]


@dataclass(frozen=True)
class Service:
    model: Model
    settings: Settings
    tools: Mapping[str, Tool]
    strategies: Mapping[str, Strategy]
    allow_urls: bool = False
    fallback: Fallback | None = None

    @classmethod
    async def load(
        cls,
        model: str | Model,
        strategies: str | Sequence[str | Strategy] = (),
        tools: Sequence[UserTool] = (),
        allow_urls: bool = False,
        **options: Any,
    ) -> "Service":
        """With no `strategies`, every built-in one that this model and these tools can run."""
        settings = pick(Settings, options)
        pick(FallbackOptions, options).check_fallback()
        wanted = load_strategies(strategies or [name for name in STRATEGIES if name not in NEEDS_DATA])
        if any(isinstance(each, Taught) for each in wanted.values()):
            raise InputError("`taught` needs labels. Run `mindseye teach`, and give its folder to -s.")
        readers = {name: value for each in wanted.values() for name, value in card_of(each).reader.items()}
        (options,) = share_key({**readers, **options, "model": model})
        loaded = await model_from(model, options)
        needs = Needs.of(*wanted.values())
        if strategies:
            Experiment([], wanted, loaded, settings).check()
        else:
            # As optional tools they load when a request first needs them, and one that cannot is left out.
            needs = Needs(optional_tools=(*needs.tools, *needs.optional_tools))
            needs = needs.without_tools([] if options.get("generator") else ["generate"])
        found, _ = await tools_from(needs, tools, options)
        usable = {
            name: each
            for name, each in wanted.items()
            if found.keys() >= {*Needs.of(each).tools} and loaded.abilities >= {*Needs.of(each).abilities}
        }
        fallback = await fallback_from(options, pause=FALLBACK_PAUSE)
        return cls(loaded, settings, found, usable, allow_urls, fallback)

    @property
    def names(self) -> list[str]:
        return [PLAIN, *self.strategies]

    def description(self, name: str) -> str:
        if name == PLAIN:
            return "Pass the messages straight to the model."
        own = self.strategies.get(name)
        lines = (getattr(own, "__doc__", None) or "").strip().splitlines()
        return (
            re.sub(r" \([^()]*[A-Z]{2}\)", "", lines[0])
            if lines and own and not lines[0].endswith(")")
            else ""
        )

    def strategy(self, name: str) -> dict[str, Strategy]:
        """A served strategy, perhaps with parameters and ablations, under its name."""
        if name in self.strategies:
            return {name: self.strategies[name]}
        if re.split(r"[(:]", name)[0] not in self.strategies.keys() & STRATEGIES:
            raise Refusal(404, "model_not_found", str(unknown_name("model", name[:200], self.names)), "model")
        if not names_no_file(parse_spec(name)):
            raise InputError("A request cannot name a file. Give this strategy to the server, with -s.")
        return one_strategy(name)

    async def prepare(self, chat: ChatRequest, make_room: Callable[[list[int]], Awaitable[None]]) -> Work:
        """Refuses a bad request now, while its status can still be set. Gives the work as a function."""
        strategy = None if chat.model == PLAIN else self.strategy(chat.model)
        plain = strategy is None
        files = await asyncio.to_thread(
            measure_all, chat.urls(), allow_urls=self.allow_urls, all_at_once=plain
        )
        await make_room(held_pixels(files, plain))
        messages = await asyncio.to_thread(chat.conversation, files)
        card = card_of(*strategy.values()) if strategy else Card()
        settings = self._settings(chat, card.settings)
        if strategy is None:
            if chat.fields:
                raise Refusal(400, "unsupported_parameter", "`fields` needs a strategy.", "fields")
            messages[-1] = _with_choices(messages[-1], chat.choices)
            return lambda listener: self._pass_through(chat, messages, settings, listener)
        for name, wanted in {"response_format": chat.json_schema, "ignore_eos": chat.ignore_eos}.items():
            if wanted:
                raise Refusal(400, "unsupported_parameter", f"`{name}` needs the model `{PLAIN}`.", name)
        Experiment([], strategy, self.model).check()
        problem, history = as_problem(messages, card, chat.choices, chat.fields)
        fallback = self.fallback and self.fallback.asked_with(
            self._settings(chat, card.settings.for_any_model())
        )
        return lambda listener: self._think(problem, history, strategy, settings, fallback, listener)

    def _settings(self, chat: ChatRequest, taught: Settings) -> Settings:
        given = {
            # A strategy's thoughts are not the client's reply, so its limit is not theirs.
            "max_tokens": chat.token_limit if chat.model == PLAIN else None,
            "temperature": chat.temperature,
            "image_size": chat.image_size,
            # As on any chat server, two requests with no seed are two samples.
            "seed": random.randrange(2**31) if chat.seed is None else chat.seed,
        }
        own = self.settings.model_dump(exclude_unset=True)
        return taught.model_copy(
            update=own | {name: each for name, each in given.items() if each is not None}
        )

    async def _think(
        self,
        problem: Problem,
        history: tuple[Message, ...],
        strategy: dict[str, Strategy],
        settings: Settings,
        fallback: Fallback | None,
        listener: Listener | None,
    ) -> Result:
        model = _Strict(self.model)
        result = await solve(
            problem, strategy, model, settings, self.tools, fallback, history=history, on_thought=listener
        )
        if result.trace.error is not None:
            raise ModelError(result.trace.error)
        return result

    async def _pass_through(
        self, chat: ChatRequest, messages: Sequence[Message], settings: Settings, listener: Listener | None
    ) -> Result:
        request = Request(
            messages=(
                *([Message(role="system", parts=(settings.system,))] if settings.system else []),
                *messages,
            ),
            max_tokens=settings.max_tokens or PLAIN_TOKENS,
            seed=settings.seed if settings.temperature else None,
            json_schema=chat.json_schema,
            ignore_eos=chat.ignore_eos,
            **settings.model_dump(include={"temperature", "image_size", "enlarge", "thinking"}),
        )
        # Text that is sent cannot be taken back, and both of these may alter what is already written.
        TEXT_LISTENER.set(None if chat.stop or chat.json_schema else listener)
        reply = await self.model.generate(request)
        answer = Answer(text=reply.text, reasoning=reply.reasoning or "", truncated=reply.stop == "length")
        trace = Trace(calls=(ModelCall(request=request, reply=reply),), answer=answer, cost=reply.usage)
        return Result(Problem(question=""), trace)


class _Strict(Forwarding):
    """A prompt that is too long is the client's fault, so it must not end up as a trace's error."""

    async def generate(self, request: Request) -> Reply:
        try:
            reply: Reply = await self._wrapped.generate(request)
            return reply
        except PromptTooLong as error:
            raise Refusal.of(error) from error


def _with_choices(message: Message, choices: Sequence[str]) -> Message:
    lettered = "".join(f"\n{letter}. {text}" for letter, text in zip(ascii_uppercase, choices, strict=False))
    return message.model_copy(update={"parts": (*message.parts, lettered)}) if choices else message
