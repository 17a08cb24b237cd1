"""Ways to answer a problem: each a frozen dataclass with one coroutine. They may be put inside your own."""

from mindseye.strategies.adaptive import Adaptive
from mindseye.strategies.attend import Attend
from mindseye.strategies.auto import Auto
from mindseye.strategies.baselines import ChainOfThought, Direct, Think
from mindseye.strategies.call_tools import CallTools
from mindseye.strategies.caption import Caption
from mindseye.strategies.checkpoint import Checkpoint
from mindseye.strategies.diagnostics import Blind, CaptionOnly, Given
from mindseye.strategies.edit import Edit
from mindseye.strategies.imagine import Imagine
from mindseye.strategies.interleave import Interleave
from mindseye.strategies.look import Look
from mindseye.strategies.read import Read
from mindseye.strategies.scene_graph import SceneGraph
from mindseye.strategies.search import Search
from mindseye.strategies.sketch import Sketch
from mindseye.strategies.zoom import Zoom

BUILT_IN = {
    "direct": Direct,
    "cot": ChainOfThought,
    "think": Think,
    "auto": Auto,
    "adaptive": Adaptive,
    "attend": Attend,
    "call-tools": CallTools,
    "caption": Caption,
    "checkpoint": Checkpoint,
    "edit": Edit,
    "imagine": Imagine,
    "interleave": Interleave,
    "look": Look,
    "read": Read,
    "blind": Blind,
    "caption-only": CaptionOnly,
    "given": Given,
    "scene-graph": SceneGraph,
    "search": Search,
    "sketch": Sketch,
    "zoom": Zoom,
}
"""By the names that `-s` takes."""

__all__ = [
    "Adaptive",
    "Attend",
    "Auto",
    "Blind",
    "CallTools",
    "Caption",
    "CaptionOnly",
    "ChainOfThought",
    "Checkpoint",
    "Direct",
    "Edit",
    "Given",
    "Imagine",
    "Interleave",
    "Look",
    "Read",
    "SceneGraph",
    "Search",
    "Sketch",
    "Think",
    "Zoom",
]
