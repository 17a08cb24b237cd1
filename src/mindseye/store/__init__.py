"""The run folder."""

from mindseye.store.facts import Facts
from mindseye.store.folder import RunFolder

__all__ = ["Facts", "RunFolder"]
