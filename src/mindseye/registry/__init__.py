"""From the names that users type to models, strategies and tools."""

from mindseye.registry.models import DEFAULT_MODEL, ModelOptions, load_model
from mindseye.registry.strategies import load_strategies

__all__ = ["DEFAULT_MODEL", "ModelOptions", "load_model", "load_strategies"]
