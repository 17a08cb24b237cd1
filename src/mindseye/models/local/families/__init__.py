"""The architectures that the engine runs. To add one, write its `Family` and list it here."""

from typing import Any

from mindseye.models.local.families.family import Family
from mindseye.models.local.families.gemma import Gemma3, Gemma4
from mindseye.models.local.families.internvl import InternVL
from mindseye.models.local.families.llava import Llava, LlavaOnevision
from mindseye.models.local.families.qwen import Qwen2VL, Qwen3VL, Qwen25VL, Qwen35
from mindseye.models.local.families.smolvlm import SmolVLM

__all__ = ["Family", "family_of", "has_fast_path"]

FAMILIES = (SmolVLM, Llava, LlavaOnevision, InternVL, Qwen2VL, Qwen25VL, Qwen3VL, Qwen35, Gemma3, Gemma4)


def family_of(config: Any) -> type[Family]:
    return next((family for family in FAMILIES if config.model_type in family.model_types), Family)


def has_fast_path(network: Any) -> bool:
    """Quantised layers cannot be joined or packed, and run as transformers runs them."""
    family, text = family_of(network.config), network.config.get_text_config()
    if text.model_type not in family.decoders or getattr(network.config, "quantization_config", None):
        return False
    return family.has_windows or not getattr(text, "sliding_window", None)
