"""Run folders with chosen results, for tests of what reads them."""

from mindseye.core.outcome import Grade
from mindseye.core.problem import Example, Problem
from mindseye.core.tool import ToolResult
from mindseye.core.trace import Answer, ToolCall, Trace
from mindseye.core.usage import Usage
from mindseye.store import Facts, RunFolder


def item(name, *, question=None, images=(), answer="A", **labels):
    problem = Problem(
        question=question or f"Which is {name}?", images=tuple(images), choices=("one", "two", "three")
    )
    return Example(id=str(name), problem=problem, answer=answer, **labels)


def tokens(read, written=0):
    return Usage(calls=1, input_tokens=read, output_tokens=written, flops=None)


def save(folder, strategy, replies, *, read=100, written=0, cost=None, thoughts=(), text=None, **marks):
    """One character an item: its letter, ? for unparsed, ~ for truncated, ! for an error, space for not run.

    A repeat of the trace pays only for what is `written`.
    """
    usage = cost or tokens(read, written)
    shared = {"prompt": tokens(read)}
    calls = (ToolCall(tool="work", result=ToolResult(usage=usage, shared=shared)),)
    results = []
    for example, reply in zip(list(folder.examples()), replies, strict=False):
        if reply == "!":
            trace, grade = Trace(error="it broke"), Grade(status="error", error=text or "it broke")
        else:
            status = {"?": "unparsed", "~": "truncated"}.get(reply, "ok")
            trace = Trace(
                answer=Answer(text=text or reply), cost=usage, calls=calls, thoughts=tuple(thoughts)
            )
            correct = None if example.answer is None else reply == example.answer
            grade = Grade(
                status=status, prediction=reply if status == "ok" else None, correct=correct, **marks
            )
        if reply != " ":
            results.append((example.id, strategy, trace, grade))
    folder.pin_strategy(strategy, {})
    folder.save_results(results, "test")


def new_run(path, items, **facts):
    """A writable folder. `items` is a list of examples, or their number."""
    folder = RunFolder(path, writable=True)
    folder.pin_examples([item(number) for number in range(items)] if isinstance(items, int) else items)
    folder.record(Facts(**facts))
    return folder
