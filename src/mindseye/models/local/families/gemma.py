"""Gemma 3: one square whose tokens all see each other, and a decoder with sliding windows."""

from mindseye.models.local.families.family import Family


class Gemma3(Family):
    model_types = ("gemma3",)
    decoders = ("gemma3_text",)
    box_format = "yx1000"
    margin = "\n\n"
    has_own_norms = True
    has_windows = True
    sees_whole_image = True


class Gemma4(Family):
    """Its layers share keys and have inputs of their own, so it takes the plain path."""

    model_types = ("gemma4",)
    box_format = "yx1000"
