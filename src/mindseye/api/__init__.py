"""The public names, which the top of the package loads on first use."""

from mindseye.api.asking import Result, ask, ask_async
from mindseye.api.evaluation import estimate, evaluate, evaluate_async
from mindseye.api.grading import grade
from mindseye.api.loading import load_data, load_model
from mindseye.api.predicting import predict
from mindseye.api.run import Run, open_run
from mindseye.api.studying import estimate_study, study
from mindseye.api.teaching import teach
from mindseye.checks import Check, Claim
from mindseye.controls import Control
from mindseye.core.cells import Cell, Finding
from mindseye.core.fields import FieldSpec
from mindseye.core.image import Box, Image
from mindseye.core.model import Message, Model, Reply, Request, Traits
from mindseye.core.problem import Example, Problem
from mindseye.core.tool import ToolResult
from mindseye.core.trace import Answer, Thought, Trace
from mindseye.core.usage import Usage
from mindseye.documents import Document
from mindseye.errors import InputError, MindseyeError, ModelError, RunStopped, ToolError
from mindseye.grading import Scored, Scorer, normal_form
from mindseye.session import Needs, Session, Strategy

__all__ = [
    "Answer",
    "Box",
    "Cell",
    "Check",
    "Claim",
    "Control",
    "Document",
    "Example",
    "FieldSpec",
    "Finding",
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
    "Run",
    "RunStopped",
    "Scored",
    "Scorer",
    "Session",
    "Strategy",
    "Thought",
    "ToolError",
    "ToolResult",
    "Trace",
    "Traits",
    "Usage",
    "ask",
    "ask_async",
    "estimate",
    "estimate_study",
    "evaluate",
    "evaluate_async",
    "grade",
    "load_data",
    "load_model",
    "normal_form",
    "open_run",
    "predict",
    "study",
    "teach",
]
