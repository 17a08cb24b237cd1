"""Models behind an OpenAI-compatible server."""

from mindseye.models.remote.model import RemoteModel

__all__ = ["RemoteModel"]
