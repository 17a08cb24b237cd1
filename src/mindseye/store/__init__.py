"""The run folder."""

from mindseye.store.folder import RunFolder

__all__ = ["RunFolder"]
