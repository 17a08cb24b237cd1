"""Any transformers image-text model, in this process."""

from mindseye.models.local.model import LocalModel

__all__ = ["LocalModel"]
