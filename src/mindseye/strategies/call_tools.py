"""Tools offered through the model's own tool calling, for models that were trained to zoom by themselves."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import Field

from mindseye.core.model import FunctionCall, Message, Reply, Request
from mindseye.core.problem import Problem
from mindseye.core.trace import Answer, Thought
from mindseye.errors import ToolsRefused
from mindseye.io.json_text import json_values
from mindseye.session import Session
from mindseye.session.answering import read_answer
from mindseye.session.prompts import answer_instruction
from mindseye.session.session import UNCUED_TOKENS
from mindseye.strategies._acting.actions import actions_in, function_spec
from mindseye.strategies._acting.workbench import ToolUser, Workbench

INVITATION = "Call a tool whenever it would help you to see the answer."
IN_WORDS = (
    "The tools: {tools}\nTo call one, write "
    '<tool_call>{{"name": NAME, "arguments": {{ARGUMENT: VALUE}}}}</tool_call> and stop.'
)
LAST_ROUND = "Call no more tools, and give your answer now."
CALLS_A_ROUND = 8

# A server that strips special tokens leaves Gemma 4's call bare.
_CALL = re.compile(
    r"(?:<\|?tool_call>|\b(?=call:[\w.-]{1,100}\{))(.*?)(?:</tool_call>|<tool_call\|>|$)", re.DOTALL
)
_GEMMA_CALL = re.compile(r"\s*call:([\w.-]{1,100})(.*)", re.DOTALL)
_GEMMA_TEXT = re.compile(r'<\|"\|>(.*?)<\|"\|>', re.DOTALL)
_FUNCTION = re.compile(r"<function=([^>]{1,100})>")
_PARAMETER = re.compile(r"<parameter=([^>]{1,100})>([^<]*)</parameter>")


@dataclass(frozen=True)
class CallTools(ToolUser):
    """Let the model call tools in its own way, until it answers or a cap is reached."""

    rounds: Annotated[int, Field(ge=1, le=64)] = 4

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        if session.can("tools"):
            try:
                return await self._converse(problem, replace(session, saves_refusals=True), native=True)
            except ToolsRefused:
                session.explain("The server takes no tools, so they are offered in words.")
        return await self._converse(problem, session, native=False)

    async def _converse(self, problem: Problem, session: Session, *, native: bool) -> Answer:
        bench = Workbench(self, problem, session)
        specs = tuple(function_spec(tool, bench.boxes) for tool in bench.menu)
        form = answer_instruction(
            problem, reason="freely", has_thoughts=False, own=session.settings.instruction
        )
        offer = [INVITATION, *([] if native else [IN_WORDS.format(tools=json.dumps(specs))])] if specs else []
        messages = [session.compose(problem, " ".join([*offer, bench.sizes() + form]))]
        for done in range(self.rounds + 1):
            reply = await session.generate(
                messages,
                tools=specs if native else (),
                max_tokens=self.max_tokens or session.settings.max_tokens or UNCUED_TOKENS,
                want_confidence=session.can("confidence"),
            )
            calls = reply.tool_calls or tuple(_written_calls(reply.text, done))
            if not calls and session.rewrite is None:
                return read_answer(problem, Request(messages=()), reply)
            if not calls or done == self.rounds:
                break
            messages += await _carry_out(calls[:CALLS_A_ROUND], reply, bench, native)
            if done + 1 == self.rounds:
                messages[-1] = messages[-1].model_copy(update={"parts": (*messages[-1].parts, LAST_ROUND)})
        # Here an ablation alters what the model is shown, and a model that never stops has no tools.
        return await session.answer(problem, bench.findings)


async def _carry_out(
    calls: Sequence[FunctionCall], reply: Reply, bench: Workbench, native: bool
) -> list[Message]:
    """A tool's message can hold only text, so its pictures follow in one from the user."""
    if words := _CALL.sub("", reply.text).strip():
        bench.remember(Thought(kind="reasoning", text=words, usage=reply.usage))
    first, results = bench.image_count + 1, []
    for call in calls:
        await bench.perform({**call.values, "tool": call.name})
        results.append(bench.history[-1])
    pictures = [image for result in results for image in result.images]
    label = f"From image {first} on, these are the results. {bench.sizes(first)}".strip()
    shown = (*pictures, label) if pictures else ()
    if not native:
        texts = "\n".join(f"<tool_response>{result.text}</tool_response>" for result in results)
        return [Message(role="assistant", parts=(reply.text,)), Message(parts=(*shown, texts))]
    return [
        Message(role="assistant", parts=(words,), tool_calls=tuple(calls)),
        *(
            Message(role="tool", parts=(one.text,), call_id=call.id)
            for call, one in zip(calls, results, strict=True)
        ),
        *([Message(parts=shown)] if shown else []),
    ]


def _written_calls(text: str, round_number: int) -> Iterator[FunctionCall]:
    """As JSON, or in the tags of Qwen3.5 or Gemma 4."""
    for number, body in enumerate(_CALL.findall(text)[:CALLS_A_ROUND]):
        if function := _FUNCTION.search(body):
            action = {name: _value(value.strip()) for name, value in _PARAMETER.findall(body)} | {
                "tool": function[1]
            }
        elif gemma := _GEMMA_CALL.match(body):
            arguments = _GEMMA_TEXT.sub(lambda text: json.dumps(text[1]), gemma[2])
            action = FunctionCall(id="", name="", arguments=arguments).values | {"tool": gemma[1]}
        else:
            action = next(iter(actions_in(list(json_values(body)))), {"tool": "(unreadable)"})
        name = action.pop("tool")
        yield FunctionCall(id=f"call{round_number:03}{number:02}", name=name, arguments=json.dumps(action))


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
