"""Loading a model's processor for images alone."""

from types import SimpleNamespace
from typing import Any

from transformers import PROCESSOR_MAPPING, AutoProcessor, ProcessorMixin

VIDEO = "video_processor"


class _DropsVideo(ProcessorMixin):  # type: ignore[misc]
    # SmolVLM2 reads these for every prompt.
    video_processor = SimpleNamespace(num_frames=None, fps=None)

    def __init__(self, *parts: Any, **options: Any) -> None:
        options.pop(VIDEO, None)
        super().__init__(*(part for part in parts if part is not None), **options)


def without_video(kind: Any) -> Any:
    """A processor class that neither loads nor asks for its video part, which needs torchvision."""
    names = kind.get_attributes()

    def make(cls: Any, /, settings: dict[str, Any], **options: Any) -> Any:
        return kind.from_dict.__func__(cls, settings | {VIDEO: None}, **options)

    members = {
        "get_attributes": classmethod(lambda _: [name for name in names if name != VIDEO]),
        "from_dict": classmethod(make),
    }
    return type(kind.__name__, (kind, _DropsVideo), members)


def load_processor(source: str, config: Any, **options: Any) -> Any:
    kind = PROCESSOR_MAPPING.get(type(config), None)
    if not hasattr(kind, "get_attributes") or VIDEO not in kind.get_attributes():
        return AutoProcessor.from_pretrained(source, **options)
    return without_video(kind).from_pretrained(source, **options)
