"""The only way in which a strategy reaches a model or a tool."""

from mindseye.core.options import Settings
from mindseye.session.journal import Journal
from mindseye.session.needs import Needs
from mindseye.session.session import Session, Strategy

__all__ = ["Journal", "Needs", "Session", "Settings", "Strategy"]
