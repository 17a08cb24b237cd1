"""Loading a model's processor for images alone."""

from typing import Any

from transformers import PROCESSOR_MAPPING, AutoProcessor
from transformers.utils import is_torchvision_available

VIDEO = "video_processor"


def without_video(kind: Any) -> Any:
    """A processor class that neither loads nor asks for its video part, which needs torchvision."""
    parts = [name for name in kind.get_attributes() if name != VIDEO]
    return type(kind.__name__, (kind,), {"get_attributes": classmethod(lambda _: list(parts))})


def load_processor(source: str, config: Any, **options: Any) -> Any:
    kind = PROCESSOR_MAPPING.get(type(config), None)
    if (
        is_torchvision_available()
        or not hasattr(kind, "get_attributes")
        or VIDEO not in kind.get_attributes()
    ):
        return AutoProcessor.from_pretrained(source, **options)
    return without_video(kind).from_pretrained(source, **options)
