"""From the names that users type to models, strategies and tools."""

from mindseye.registry.models import load_model
from mindseye.registry.strategies import load_strategies, strategy_settings
from mindseye.registry.tools import prepare_tools

__all__ = [
    "load_model",
    "load_strategies",
    "prepare_tools",
    "strategy_settings",
]
