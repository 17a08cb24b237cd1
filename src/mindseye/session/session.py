"""A strategy's effects go through its session, which seeds, records, counts and replays them."""

import traceback
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol
from uuid import uuid4

from pydantic import JsonValue

from mindseye.core.image import Image
from mindseye.core.model import Ability, Message, Model, Reply, Request, traits_of
from mindseye.core.options import Settings
from mindseye.core.problem import Problem
from mindseye.core.record import digest_of
from mindseye.core.tool import Tool, ToolResult
from mindseye.core.trace import Answer, Call, ModelCall, Thought, ToolCall, Trace, charge
from mindseye.core.usage import Usage
from mindseye.errors import MindseyeError, ModelError, ToolError, ToolsRefused
from mindseye.session import prompts
from mindseye.session.answering import (
    belief_in_choices,
    believable,
    closing_for,
    read_answer,
    room_for,
    schema_for,
)
from mindseye.session.journal import Journal
from mindseye.session.needs import Needs
from mindseye.session.paging import say_pages_left_out, with_pages_that_fit
from mindseye.session.requests import request_for, with_shared_prompt

# A model that can be cued still answers when its reasoning is cut short, so its limit can be tight.
CUED_TOKENS = 128
# Any other must finish by itself, and a reasoning model spends its hidden tokens from the same limit.
UNCUED_TOKENS = 4096

Rewrite = Callable[[Problem, Sequence[Thought]], Awaitable[tuple[Problem, Sequence[Thought]]]]
Hint = Callable[[Problem, "Session"], Awaitable[Sequence[Thought]]]


class Strategy(Protocol):
    """A frozen dataclass with one coroutine, and perhaps `needs`. Its fields may hold other strategies."""

    async def __call__(self, problem: Problem, session: "Session") -> Answer: ...


@dataclass(frozen=True)
class Session:
    """One strategy's work on one problem. Copies made by `branch` and `replace` write to the same trace."""

    model: Model
    settings: Settings = field(default_factory=Settings)
    tools: Mapping[str, Tool] = field(default_factory=dict)
    journal: Journal = field(default_factory=Journal)
    path: tuple[str, ...] = ()
    """The branch. With the run's seed and the prompt, it decides the seed of each sample."""
    donor: Problem | None = None
    """An unrelated problem of the same set, for the ablation that borrows another item's thought."""
    rewrite: Rewrite | None = None
    """Changes what `answer` shows the model. Ablations set it."""
    hints: tuple[Hint, ...] = ()
    """Each adds thoughts to every answer, trials included. What a strategy has learned arrives here."""
    withholds: bool = False
    """Whether an ablation keeps the thoughts' content from the model, which a repair must not bring back."""
    saves_refusals: bool = False
    """Whether a server's refusal of tools is replayed as a reply is, for a strategy that has another way."""
    history: tuple[Message, ...] = ()
    """The earlier turns of a conversation, which go before every prompt."""
    on_thought: Callable[[Thought], None] | None = None
    thoughts: list[Thought] = field(default_factory=list)
    made: dict[str, Call] = field(default_factory=dict)
    """The calls by their keys, so that one which is repeated is charged once."""

    async def run(self, strategy: Strategy, problem: Problem) -> Trace:
        """A failed call, or a fault in the strategy, ends the trace in an error, which is never an answer."""
        answer, failure = None, None
        try:
            answer = believable(Answer.model_validate(await strategy(self.fitted(problem, strategy), self)))
        except (ModelError, ToolError) as error:
            failure = str(error)
        except MindseyeError:
            raise
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            failure = f"{type(error).__name__} in {Path(place.filename).name}, line {place.lineno}: {error}"
        return Trace(
            thoughts=tuple(self.thoughts),
            calls=tuple(self.calls),
            answer=answer,
            error=failure,
            cost=self.spent,
        )

    async def attempt(self, strategy: Strategy, problem: Problem) -> Trace:
        """As `run`, in a trace of its own, so that `fit` can try many problems. Its calls count here too."""
        apart = replace(self.aside(), made={})
        trace = await apart.run(strategy, problem)
        self.made.update(apart.made)
        return trace

    def fitted(self, problem: Problem, strategy: Strategy) -> Problem:
        """With the pages that fit in a prompt, unless the strategy chooses among them itself."""
        if Needs.of(strategy).all_pages:
            return problem
        fitted = with_pages_that_fit(problem, self.model, self.settings.image_size)
        if fitted is not problem:
            self.explain(say_pages_left_out(len(fitted.images), len(problem.images)))
        return fitted

    def branch(self, name: str, **settings: Any) -> "Session":
        """A session with its own random seeds and, if given, other `Settings`."""
        return replace(self, path=(*self.path, name), settings=self.settings.model_copy(update=settings))

    def without_thinking(self) -> "Session":
        """A session with hidden reasoning off, if the run turned it on."""
        off = self.settings.model_copy(update={"thinking": "off"})
        return replace(self, settings=off) if self.settings.thinking else self

    def aside(self, rewrite: Rewrite | None = None) -> "Session":
        """A session whose calls count, but whose thoughts stay out of the trace."""
        return replace(self, rewrite=rewrite, thoughts=[], on_thought=None)

    def can(self, ability: Ability) -> bool:
        return ability in self.model.abilities

    def has(self, tool: str) -> bool:
        return tool in self.tools and not self.tools[tool].failure

    @property
    def image_size(self) -> int | None:
        """The longest edge that the model is shown: the run's, or else what suits the model."""
        return self.settings.image_size or traits_of(self.model).edge

    @property
    def calls(self) -> list[Call]:
        return list(self.made.values())

    @property
    def spent(self) -> Usage:
        return charge(self.calls)

    def note(self, thought: Thought) -> Thought:
        """Put a thought in the trace."""
        self.thoughts.append(thought)
        if self.on_thought is not None:
            self.on_thought(thought)
        return thought

    def explain(self, text: str) -> None:
        """A note for the reader of the trace. The model is not shown it."""
        self.note(Thought(kind="note", text=text))

    def positions(self, thoughts: Sequence[Thought]) -> tuple[int, ...]:
        """Where these thoughts are in the trace, for `Thought.parents`. A copy stands for its last equal."""
        places = {id(noted): place for place, noted in enumerate(self.thoughts)}
        copies = {noted: place for place, noted in enumerate(self.thoughts)}
        found = {places.get(id(thought), copies.get(thought)) for thought in thoughts}
        return tuple(sorted(place for place in found if place is not None))

    def compose(
        self,
        problem: Problem,
        instruction: str,
        thoughts: Sequence[Thought] = (),
        *,
        with_question: bool = True,
    ) -> Message:
        """The prompt that `think` and `answer` send, for `generate`."""
        problem = with_pages_that_fit(problem, self.model, self.settings.image_size)
        return prompts.compose(problem, instruction, thoughts, with_question=with_question)

    async def generate(self, messages: Sequence[Message], **options: Any) -> Reply:
        """One model call, with the run's settings. `options` are fields of `Request`."""
        return await self._send(self._request(messages, **options))

    async def think(
        self,
        problem: Problem,
        instruction: str,
        *,
        kind: str = "thought",
        max_tokens: int | None = None,
        thoughts: Sequence[Thought] = (),
        schema: dict[str, Any] | None = None,
        start: str = "",
        with_question: bool = True,
    ) -> Thought:
        """Ask for a written thought, and put it in the trace.

        `start` opens the reply where the model can be steered, which keeps small models on the task.
        `schema` is a guarantee only where the model has that ability.
        """
        start = start if self.can("steer") else ""
        message = self.compose(problem, instruction, thoughts, with_question=with_question)
        limit = max_tokens or self._token_limit(cued=self.can("steer"))
        reply = await self.generate([message], max_tokens=limit, json_schema=schema, start=start)
        parents = self.positions(thoughts)
        return self.note(
            Thought(kind=kind, text=(start + reply.text).strip(), parents=parents, usage=reply.usage)
        )

    async def use(self, tool: str, image: Image | None = None, /, **arguments: JsonValue) -> ToolResult:
        """Run a tool. A failure is recorded, then raised as a `ToolError` that names the tool."""
        one_call = Usage(tool_calls=1)

        async def call() -> ToolResult:
            result = await self.tools[tool](image, arguments)
            return result.model_copy(update={"usage": result.usage + one_call})

        try:
            if tool not in self.tools:
                raise ToolError(f"there is no such tool. The tools are: {', '.join(self.tools) or 'none'}.")
            key = digest_of([tool, dict(self.tools[tool].settings), image and image.digest, arguments])
            result = await self.journal.once(key, ToolResult, call)
        except ToolError as error:
            failed = ToolResult(usage=one_call)
            call_made = ToolCall(tool=tool, image=image, arguments=arguments, result=failed, error=str(error))
            self.made[uuid4().hex] = call_made
            raise ToolError(f"{tool}: {error}") from error
        self.made[key] = ToolCall(tool=tool, image=image, arguments=arguments, result=result)
        return result

    async def use_if_there(self, tool: str, image: Image) -> ToolResult | None:
        """As `use`, but None for an optional tool that is missing or cannot be loaded."""
        try:
            return await self.use(tool, image) if self.has(tool) else None
        except ToolError:
            if self.has(tool):
                raise
            return None

    async def answer(
        self,
        problem: Problem,
        thoughts: Sequence[Thought] = (),
        *,
        reason: prompts.Reason = True,
    ) -> Answer:
        """Ask for the final answer, given the thoughts: step by step, or at once if not `reason`.

        With no thoughts, the model is told not to describe the image, unless `reason` is "freely".
        """
        hinted = [thought for hint in self.hints for thought in await hint(problem, replace(self, hints=()))]
        thoughts = [*thoughts, *map(self.note, hinted)]
        if self.rewrite is not None:
            problem, thoughts = await self.rewrite(problem, thoughts)
        return await self._answer(problem, thoughts, reason)

    async def score(self, problem: Problem, thoughts: Sequence[Thought] = ()) -> dict[str, float]:
        """The probability of each choice, by its letter. No ablation alters what the model is shown here.

        On a server that gives no log-probabilities, the letter that the model writes has it all.
        """
        return belief_in_choices(problem, await self.choose(problem, thoughts))

    async def choose(self, problem: Problem, thoughts: Sequence[Thought] = ()) -> Answer:
        """The answer that `score` reads. It has `probabilities` only if the model gives them."""
        if not problem.choices:
            raise ValueError("`score` needs a problem with choices")
        greedy = self.branch("score", temperature=0, answer_by="auto", instruction=None)
        return await greedy.without_thinking()._answer(problem, thoughts, False)

    async def _answer(self, problem: Problem, thoughts: Sequence[Thought], reason: prompts.Reason) -> Answer:
        instruction = self._instruction(problem, thoughts, reason)
        if problem.fields and not problem.about:
            return await self._fill_in(problem, thoughts, reason)
        cued = self.can("steer") and self.settings.answer_by == "auto"
        request = self._request(
            [self.compose(problem, instruction, thoughts)],
            max_tokens=0 if cued and not reason else self._token_limit(cued=cued),
            start=prompts.REASONING_START if cued and reason else "",
            closing=closing_for(problem, after_text=bool(reason)) if cued else None,
            # A cued model reports confidence unasked; leaving the flag off keeps its cache key the same.
            want_confidence=not cued and self.can("confidence"),
        )
        return read_answer(problem, request, await self._send(request))

    async def _fill_in(self, problem: Problem, thoughts: Sequence[Thought], reason: prompts.Reason) -> Answer:
        """A schema leaves no room to reason, so a model that is held to one reasons in a call before."""
        instruction = self._instruction(problem, thoughts, reason)
        if reason and self.can("schema"):
            reasoning = await self.aside().think(
                problem, instruction, kind="reasoning", thoughts=thoughts, start=prompts.REASONING_START
            )
            answer = await self._fill_in(problem, [*thoughts, reasoning], False)
            return answer.model_copy(update={"reasoning": reasoning.text})
        room = room_for(problem) if self.can("schema") else UNCUED_TOKENS
        request = self._request(
            [self.compose(problem, instruction, thoughts)],
            max_tokens=self.settings.max_tokens or room,
            json_schema=None if reason else schema_for(problem),
            want_confidence=self.can("confidence"),
        )
        return read_answer(problem, request, await self._send(request))

    def _instruction(self, problem: Problem, thoughts: Sequence[Thought], reason: prompts.Reason) -> str:
        own = self.settings.instruction
        return prompts.answer_instruction(problem, reason=reason, has_thoughts=bool(thoughts), own=own)

    def _token_limit(self, *, cued: bool) -> int:
        return self.settings.max_tokens or (CUED_TOKENS if cued else UNCUED_TOKENS)

    def _request(self, messages: Sequence[Message], **options: Any) -> Request:
        return request_for([*self.history, *messages], self.settings, self.path, self.image_size, **options)

    async def _send(self, request: Request) -> Reply:
        async def call() -> Reply:
            try:
                return with_shared_prompt(request, await self.model.generate(request))
            except ToolsRefused as refusal:
                if not self.saves_refusals:
                    raise
                return Reply(text=str(refusal), tools_refused=True, usage=Usage())

        key = digest_of([dict(self.model.settings), request.fingerprint()])
        reply = await self.journal.once(key, Reply, call)
        if reply.tools_refused:
            raise ToolsRefused(reply.text)
        # A repeated one moves to the end, since the last model call of a trace is the one that answered.
        self.made.pop(key, None)
        self.made[key] = ModelCall(request=request, reply=reply)
        return reply
