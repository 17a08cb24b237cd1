"""From the names that users type to models, strategies and tools."""

from mindseye.registry.models import DEFAULT_MODEL, ModelOptions, load_model
from mindseye.registry.strategies import load_strategies, strategy_settings
from mindseye.registry.tools import ToolOptions, prepare_tools

__all__ = [
    "DEFAULT_MODEL",
    "ModelOptions",
    "ToolOptions",
    "load_model",
    "load_strategies",
    "prepare_tools",
    "strategy_settings",
]
