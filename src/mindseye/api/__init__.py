"""The public names, which the top of the package loads on first use."""

from mindseye.api.asking import Result, ask, ask_async
from mindseye.api.evaluation import Results, evaluate, evaluate_async
from mindseye.api.options import load_model
from mindseye.core.errors import InputError, MindseyeError, ModelError, RunStopped, ToolError
from mindseye.core.image import Box, Image
from mindseye.core.model import Message, Model, Reply, Request
from mindseye.core.problem import Example, Problem
from mindseye.core.tool import ToolResult
from mindseye.core.trace import Answer, Thought, Trace
from mindseye.core.usage import Usage
from mindseye.grading import normal_form
from mindseye.session import Needs, Session, Strategy

__all__ = [
    "Answer",
    "Box",
    "Example",
    "Image",
    "InputError",
    "Message",
    "MindseyeError",
    "Model",
    "ModelError",
    "Needs",
    "Problem",
    "Reply",
    "Request",
    "Result",
    "Results",
    "RunStopped",
    "Session",
    "Strategy",
    "Thought",
    "ToolError",
    "ToolResult",
    "Trace",
    "Usage",
    "ask",
    "ask_async",
    "evaluate",
    "evaluate_async",
    "load_model",
    "normal_form",
]
